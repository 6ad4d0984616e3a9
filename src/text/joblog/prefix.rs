//! Who printed a line, by what launchers, libraries and syslog put in front of it.

use std::net::IpAddr;

/// All that one line tells of a process. [`Roster`](super::roster::Roster) fills in the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Who {
    pub rank: Option<u32>,
    /// The rank among those of its host.
    pub local: Option<u32>,
    /// The number that srun or mpirun gave it. Under a second launcher, such as torchrun, that is a whole host's.
    pub task: Option<u32>,
    /// A name or an address.
    pub host: Option<String>,
    pub pid: Option<u32>,
    /// A pod's name, or a word before a colon, which is a host's name if pdsh put it there.
    pub label: Option<String>,
}

impl Who {
    /// Takes from `other` what this does not have.
    pub fn or(self, other: &Self) -> Self {
        Self {
            rank: self.rank.or(other.rank),
            local: self.local.or(other.local),
            task: self.task.or(other.task),
            host: self.host.or_else(|| other.host.clone()),
            pid: self.pid.or(other.pid),
            label: self.label.or_else(|| other.label.clone()),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Line<'t> {
    pub who: Who,
    /// What follows the prefixes, with its indentation.
    pub body: &'t str,
    /// It is from a log of the host, and may have nothing to do with the job.
    pub of_system: bool,
    /// It has PyTorch's `[rankN]:`, which on a traceback means that nothing caught the exception.
    pub of_torch: bool,
    /// Something that only a launcher's prefix can stand before has followed the label.
    pub label_is_host: bool,
}

/// Each takes a prefix off the start of a text, or changes nothing.
type Reader = for<'t> fn(&mut Line<'t>, &'t str) -> Option<&'t str>;

const READERS: [Reader; 10] = [srun, bracketed, ray, nccl, syslog, kernel_level, time_stamp, cray, pals, label];

/// No line has more prefixes than this.
const MOST_PREFIXES: usize = 6;

/// Words that are the kernel's, however its log was saved.
const OF_THE_KERNEL: [&str; 2] = ["NVRM: ", "SXid ("];
const KERNELS_STARTS: [&str; 3] = ["Out of memory: Killed", "Memory cgroup out of memory", "mlx5_core 0000:"];

/// Words of DeepSpeed's launcher, of PALS and of nccl-tests, before which a label can only be a host.
const AFTER_A_HOST: [&str; 5] =
    ["[launch.py:", " exited with code ", " died from signal ", "Test CUDA failure", "Test NCCL failure"];

impl<'t> Line<'t> {
    pub fn parse(text: &'t str) -> Self {
        let mut line = Self { body: text, ..Self::default() };
        for _ in 0..MOST_PREFIXES {
            let body = line.body;
            let Some(rest) =
                READERS.iter().find_map(|read| read(&mut line, body)).or_else(|| buried_rank(&mut line, body))
            else {
                break;
            };
            line.body = rest.strip_prefix(' ').unwrap_or(rest);
        }
        line.of_system |= OF_THE_KERNEL.iter().any(|words| line.body.contains(words))
            || KERNELS_STARTS.iter().any(|start| line.body.starts_with(start));
        let is_known =
            line.of_torch || line.of_system || line.who.pid.is_some() || line.body.starts_with("Traceback (");
        let is_of_launcher = || AFTER_A_HOST.iter().any(|words| line.body.contains(words));
        line.label_is_host |= line.who.label.is_some() && (is_known || is_of_launcher());
        line
    }
}

/// A host's name without its domain, which some programs print and others do not.
pub fn host_name(text: &str) -> Option<String> {
    let is_address = text.parse::<IpAddr>().is_ok();
    let name = if is_address { text } else { text.split('.').next()? };
    (!["", "localhost"].contains(&name)).then(|| name.to_owned())
}

/// The number at the start of `text`, and what follows it.
pub fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// The number that follows the first `key` in `text`.
pub fn number_after(text: &str, key: &str) -> Option<u32> {
    Some(number(text.split_once(key)?.1.trim_start())?.0)
}

/// What could be a host's name at the start of `text`, and what follows it.
fn name(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte)).count();
    (length > 0).then(|| text.split_at(length))
}

fn after_colon(text: &str) -> Option<&str> {
    text.strip_prefix(':').filter(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// ` 12: `
fn srun<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let (task, rest) = number(text.trim_start_matches(' ')).filter(|_| line.who == Who::default())?;
    let rest = after_colon(rest)?;
    line.who.task = Some(task);
    Some(rest)
}

fn bracketed<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let whole_number = |text: &str| text.trim_start_matches([':', ' ']).parse::<u32>().ok();
    let who = &mut line.who;
    if let Some(rank) = inside.strip_prefix("rank").and_then(whole_number) {
        (who.rank, line.of_torch) = (Some(rank), rest.starts_with(':'));
    } else if let Some(local) = inside.strip_prefix("default").and_then(whole_number) {
        // torchrun --tee
        who.local = Some(local);
    } else if let Some(pod) = inside.strip_prefix("pod/") {
        (who.label, line.label_is_host) = (pod.split('/').next().map(str::to_owned), true);
    } else if let Some(rest) = rest.strip_prefix("<stdout>:").or_else(|| rest.strip_prefix("<stderr>:")) {
        // mpirun --tag-output: `[1,5]<stdout>:`
        who.task = whole_number(inside.rsplit(',').next()?);
        return Some(rest);
    } else if let Some(task) = whole_number(inside).filter(|_| rest.starts_with(' ') && *who == Who::default()) {
        // mpiexec -prepend-rank
        who.task = Some(task);
    } else if is_kernel_time(inside) {
        line.of_system = true;
    } else if let Some(name) = rest.strip_prefix("[[") {
        // Open MPI: `[host][[51200,1],2]`
        let (rank, rest) = number(name.split_once("],")?.1)?;
        (who.host, who.task) = (host_name(inside), Some(rank));
        return rest.strip_prefix(']');
    } else if let Some((_, host)) = inside.strip_prefix("proxy:").and_then(|proxy| proxy.split_once('@')) {
        // Hydra's daemon: `[proxy:0:1@host]`
        who.host = host_name(host);
    } else if let Some((host, pid)) = host_and_pid(inside) {
        (who.host, who.pid) = (host_name(host), Some(pid));
    } else if !is_time(inside) {
        return None;
    }
    Some(rest.strip_prefix(':').unwrap_or(rest))
}

/// `host:4711` of Open MPI, or `host:4711 :0:4712` of UCX, but not `train.py:12`.
fn host_and_pid(inside: &str) -> Option<(&str, u32)> {
    let (host, rest) = name(inside)?;
    let (digits, (pid, _)) = (rest.strip_prefix(':')?, number(rest.strip_prefix(':')?)?);
    let is_source = [".py", ".c", ".cc", ".cpp", ".cu", ".h", ".go", ".rs"].iter().any(|end| host.ends_with(end));
    let is_padded = digits.bytes().take_while(u8::is_ascii_digit).count() >= 5 || digits.contains(':');
    (is_padded && !is_source && host.contains(char::is_alphabetic)).then_some((host, pid))
}

/// dmesg's `  512.345678` or `Thu Jan  2 05:33:41 2025`.
fn is_kernel_time(inside: &str) -> bool {
    let uptime = number(inside.trim_start()).and_then(|(_, rest)| rest.strip_prefix('.'));
    let is_weekday = ["Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "].iter().any(|day| inside.starts_with(day));
    let has_date = is_weekday && inside.len() == "Thu Jan  2 05:33:41 2025".len();
    // UCX's lines start with the seconds since 1970, which have ten digits.
    has_date || uptime.is_some_and(|micros| micros.len() == 6 && inside.trim_start().len() < 17)
}

fn is_time(text: &str) -> bool {
    text.len() >= 10 && text.bytes().all(|byte| byte.is_ascii_digit() || b"-:.,+TZ ".contains(&byte))
}

/// `(Worker pid=4711, ip=10.0.0.2) `
fn ray<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let (inside, rest) = text.strip_prefix('(')?.split_once(')')?;
    line.who.pid = Some(number_after(inside, "pid=")?);
    line.who.rank = number_after(inside, "rank=");
    line.who.host = inside.split_once("ip=").and_then(|(_, address)| name(address)).map(|(address, _)| address.into());
    Some(rest)
}

/// `host:pid:thread [device] `
fn nccl<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let (host, rest) = name(text)?;
    let (pid, rest) = number(rest.strip_prefix(':')?)?;
    let (_, rest) = number(rest.strip_prefix(':')?)?;
    let (_, rest) = rest.strip_prefix(" [")?.split_once(']').filter(|(_, rest)| rest.contains(" NCCL "))?;
    (line.who.host, line.who.pid) = (host_name(host), Some(pid));
    Some(rest)
}

/// `Jan  2 05:33:41 host kernel: ` or `2025-01-02T05:33:41+00:00 host slurmd[7]: `
fn syslog<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    const SHORT_TIME: usize = "Jan  2 05:33:41".len();
    let rest = match text.split_at_checked(SHORT_TIME) {
        Some((time, rest)) if super::clock::month(time).is_some() && is_time(&time[4..]) => rest,
        _ => text.split_once(' ').filter(|(time, _)| is_time(time) && time.contains('T'))?.1,
    };
    let (host, rest) =
        name(rest.trim_start_matches(|c: char| c.is_ascii_digit() && rest.starts_with('.') || c == '.').trim_start())?;
    let (program, rest) = rest.strip_prefix(' ')?.split_once(": ")?;
    let has_pid = program.ends_with(']') && name(program)?.1.starts_with('[');
    if !has_pid && !["kernel", "systemd"].contains(&program) {
        return None;
    }
    (line.who.host, line.of_system) = (host_name(host), true);
    Some(rest)
}

/// kmsg's `3,812,512345678,-;`, `<3>` of `dmesg -r`, or `kern  :err   : ` of `dmesg -x`.
fn kernel_level<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let of_kmsg = || {
        let (fields, rest) = number(text).and_then(|_| text.split_once(",-;"))?;
        fields.split(',').all(|field| field.parse::<u64>().is_ok()).then_some(rest)
    };
    let raw = || number(text.strip_prefix('<')?)?.1.strip_prefix('>').filter(|rest| rest.starts_with('['));
    let decoded = || Some(text.strip_prefix("kern  :")?.split_once(": ")?.1);
    let rest = of_kmsg().or_else(raw).or_else(decoded)?;
    line.of_system = true;
    Some(rest)
}

/// `2025-01-02T05:33:41.123Z ` as from `kubectl logs --timestamps`, or `2025-01-02 05:33:41 `.
fn time_stamp<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    const DATE: usize = "2025-01-02 ".len();
    let (time, rest) = text.split_at(DATE + text.get(DATE..).filter(|_| text.as_bytes()[4] == b'-')?.find(' ')?);
    if !is_time(time) || !time.contains(':') || time.ends_with(':') {
        return None;
    }
    // That of `dmesg --time-format iso`.
    line.of_system |=
        time.contains('T') && time.contains(',') && time.len() == "2025-01-02T05:33:41,123456+00:00".len();
    // A container's runtime adds the stream.
    Some([" stdout F", " stderr F"].iter().find_map(|stream| rest.strip_prefix(stream)).unwrap_or(rest))
}

/// `MPICH ERROR [Rank 7] [job id 4.0] [Mon May 15 14:32:54 2023] [host] - `
fn cray<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let (rank, rest) =
        number(text.strip_prefix("MPICH ERROR [Rank ").or_else(|| text.strip_prefix("MPICH Notice [Rank "))?)?;
    let (fields, rest) = rest.split_once("] - ")?;
    (line.who.rank, line.who.host) = (Some(rank), host_name(fields.rsplit('[').next()?));
    Some(rest)
}

/// `host.cluster.org 5: `, from the `--label` of HPE's mpiexec.
fn pals<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let is_full_name = |host: &str| host.starts_with(char::is_alphabetic) && host.matches('.').count() >= 2;
    let (host, rest) = name(text).filter(|(host, _)| line.who == Who::default() && is_full_name(host))?;
    let (task, rest) = number(rest.strip_prefix(' ')?)?;
    let rest = after_colon(rest)?;
    (line.who.host, line.who.task) = (host_name(host), Some(task));
    Some(rest)
}

/// `host: ` of pdsh and clush, and `slurmstepd-host: `.
fn label<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    const NO_HOSTS: [&str; 10] =
        ["srun", "slurmstepd", "error", "warning", "kernel", "mpirun", "bash", "sh", "pdsh", "terminate"];
    let (word, rest) = name(text).filter(|_| line.who == Who::default())?;
    // A shell starts its messages with the name of its script.
    let rest = after_colon(rest).filter(|rest| !rest.starts_with(" line "))?;
    if let Some(host) = word.strip_prefix("slurmstepd-") {
        line.who.host = host_name(host);
        return Some(rest);
    }
    // The name of an exception has small letters and capitals.
    let is_mixed = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_plain = word.contains(|c: char| c.is_ascii_digit()) || !word.contains(char::is_uppercase);
    if is_mixed || !is_plain || NO_HOSTS.contains(&word) || word.starts_with("python") || word.starts_with("nvidia-") {
        return None;
    }
    line.who.label = host_name(word);
    Some(rest)
}

/// A rank's message behind a progress bar that left its line unfinished, or behind the tag of an unknown collector.
fn buried_rank<'t>(line: &mut Line<'t>, text: &'t str) -> Option<&'t str> {
    let (before, rest) = text.split_at(text.find("[rank").filter(|_| line.who.rank.is_none())?);
    // A tag is a few words, of which the first is numbered as a pod is. Other text may be quoting the message.
    let is_tag = before.ends_with(' ')
        && before.split_whitespace().count() <= 3
        && before.split(' ').next().is_some_and(|first| first.contains(|c: char| c.is_ascii_digit()))
        && !before.contains([':', '"', '\'']);
    (before.ends_with(']') || is_tag).then(|| bracketed(line, rest))?
}
