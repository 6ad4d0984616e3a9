//! Reads the files once, into findings and a roster. It keeps one finding for each process and fault.

use std::collections::{HashMap, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::clock::Time;
use super::faults::{Fault, Role, SIGNS};
use super::finding::{Finding, Place, Weight};
use super::hang::{self, Wait};
use super::prefix::{Line, Who, host_name, number, number_after};
use super::python::{self, Part, Tracebacks};
use super::roster::{self, MOST_RANKS, Roster};
use super::symptoms::{self, EXCEPTION, EXITED, GAVE_UP, TIMEOUT};
use super::tone::{self, Tone};
use super::{files, kernel};
use crate::error::{Result, bail};
use crate::hostlist;
use crate::input::{self, Blocks};
use crate::text::log::{Match, Quote, Sieve, excerpts, plain};
use crate::text::xid;

/// Lines that are read before and after one with a trigger word.
pub const CONTEXT: usize = 40;

/// With this many lines of progress after an error, the job has survived it. One may have been under way.
const SURVIVAL: u64 = 2;

/// The same for lines of any kind, after the last error of a file.
const QUIET: u64 = 1000;

/// The most complaints that are kept of a file: the last ones before its first failure, and the first ones after.
const COMPLAINTS: usize = 64;

/// The words for which a line is read. Rules with shorter words apply near other findings, and at a file's end.
pub fn trigger_words() -> impl Iterator<Item = &'static str> {
    let others = roster::WORDS.into_iter().chain(python::WORDS).chain(hang::WORDS).chain(kernel::WORDS);
    SIGNS.words().chain(others).filter(|words| words.len() >= Sieve::SHORTEST_WORD)
}

static TRIGGERS: LazyLock<Sieve> = LazyLock::new(|| Sieve::new(trigger_words()));

/// All that has been read.
#[derive(Default)]
pub struct Logs {
    pub files: Vec<File>,
    pub findings: Vec<Finding>,
    /// Lines that sound bad, and that no rule knows.
    pub complaints: Vec<(Who, Place)>,
    pub roster: Roster,
    blocks: Blocks,
}

pub struct File {
    pub path: PathBuf,
    /// It is a log of a host, and not the job's output.
    pub of_system: bool,
    /// The last time that the job's own lines show.
    pub last_time: Option<Time>,
}

impl Logs {
    /// Says whether the file has any text.
    pub fn read(&mut self, path: &Path, raw: Box<dyn Read + '_>) -> Result<bool> {
        let mut blocks = std::mem::take(&mut self.blocks);
        let (mut reader, mut is_binary) = (Reader::new(self, path), false);
        excerpts(&mut input::text(raw)?, &mut blocks, &TRIGGERS, CONTEXT, &mut |number, bytes, triggered| {
            is_binary = number == 1 && files::is_binary(bytes);
            if !is_binary {
                reader.take_bytes(number, bytes, triggered);
            }
            !is_binary
        })?;
        if is_binary {
            bail!("it is not text"; "give the job's output");
        }
        let has_text = reader.finish(path);
        self.blocks = blocks;
        Ok(has_text)
    }
}

/// What tells findings apart: the process, the fault, and a detail such as the peer.
type Key = (Who, &'static str, String);

/// The state of reading one file.
struct Reader<'a> {
    logs: &'a mut Logs,
    file: usize,
    owner: Who,
    findings: Vec<Finding>,
    known: HashMap<Key, usize>,
    complaints: VecDeque<(Who, Place)>,
    /// A line has said for good that the job failed.
    ended: bool,
    tracebacks: Tracebacks,
    /// What the lines of a launcher's report have said so far of the process that it is about.
    reports: HashMap<Who, Who>,
    progress: u64,
    /// The last line of the job that is not one of the many with which NCCL shuts down.
    last_line: u64,
    last_time: Option<Time>,
    job_lines: u64,
    system_lines: u64,
}

impl<'a> Reader<'a> {
    fn new(logs: &'a mut Logs, path: &Path) -> Self {
        Self {
            file: logs.files.len(),
            logs,
            owner: files::owner(path),
            findings: Vec::new(),
            known: HashMap::new(),
            complaints: VecDeque::new(),
            ended: false,
            tracebacks: Tracebacks::default(),
            reports: HashMap::new(),
            progress: 0,
            last_line: 0,
            last_time: None,
            job_lines: 0,
            system_lines: 0,
        }
    }

    fn finish(mut self, path: &Path) -> bool {
        let last_failure =
            self.findings.iter().filter(|finding| !finding.of_system).map(|finding| finding.place.quote.line).max();
        let is_quiet = last_failure.is_some_and(|line| line + QUIET < self.last_line);
        for finding in &mut self.findings {
            let went_on = is_quiet && finding.weight == Weight::Error && !finding.of_system && !self.ended;
            let is_early = finding.fault.only_when_last && finding.place.quote.line < self.last_line;
            finding.outlived = went_on || is_early || is_outlived(finding, self.progress);
        }
        self.logs.findings.append(&mut self.findings);
        self.logs.complaints.extend(self.complaints);
        let of_system = self.system_lines > 4 * self.job_lines;
        self.logs.files.push(File { path: path.to_owned(), of_system, last_time: self.last_time });
        self.job_lines + self.system_lines > 0
    }

    fn take_bytes(&mut self, number: u64, bytes: &[u8], triggered: bool) {
        // A progress bar writes over itself. All its states count as one line of progress.
        let (text, progress) = (String::from_utf8_lossy(bytes), self.progress);
        for part in text.split(['\r', '\0']).filter(|part| !part.trim().is_empty()) {
            let triggered = triggered && (part.len() == text.len() || TRIGGERS.find(part.as_bytes()).is_some());
            self.take(number, plain(part).trim_end(), triggered);
        }
        self.progress = self.progress.min(progress + 1);
    }

    fn take(&mut self, number: u64, text: &str, triggered: bool) {
        let mut line = Line::parse(text);
        if line.of_system {
            self.system_lines += 1;
            if triggered {
                self.take_of_system(number, text, &line);
            }
            return;
        }
        self.job_lines += 1;
        if !line.body.starts_with("NCCL ") {
            self.last_line = number;
        }
        self.last_time = Time::of(text).or(self.last_time);
        line.who = line.who.or(&self.owner);
        self.logs.roster.meet(&line, self.file);
        match self.tracebacks.take(number, &line) {
            Part::Stack => {}
            Part::Exception { text: exception, survived } => self.exception(number, text, &line, exception, survived),
            // What `set -x` shows has not happened.
            Part::Other if line.body.starts_with("+ ") => {}
            Part::Other => self.other(number, text, &line, triggered),
        }
    }

    fn take_of_system(&mut self, number: u64, text: &str, line: &Line) {
        let mut finding = if let Some(event) = xid::Event::parse(line.body) {
            let mut finding = self.finding(kernel::fault_of(&event), number, text, line);
            finding.who.pid = number_after(line.body, "pid=");
            Finding { xid: Some(event), ..finding }
        } else if let Some(found) = SIGNS.find(line.body).filter(|found| kernel::can_tell(found.meaning)) {
            self.described(&found, number, text, line)
        } else {
            return;
        };
        // A line without a time of its own does not share the job's.
        finding.time = Time::of(text);
        self.keep(finding);
    }

    fn exception(&mut self, number: u64, text: &str, line: &Line, exception: &str, survived: bool) {
        // A connection that another library loses, as to a store of data, was not to a rank.
        let is_of_peers = ["RuntimeError", "torch.", "ray.", "Dist"].iter().any(|start| exception.starts_with(start));
        let mut finding = match SIGNS.find(exception).filter(|found| is_of_peers || found.meaning.role != Role::Victim)
        {
            Some(found) => self.described(&found, number, text, line),
            None => {
                Finding { what: Quote::new(number, exception).text, ..self.finding(&EXCEPTION, number, text, line) }
            }
        };
        let least = if line.of_torch { Weight::Death } else { Weight::Error };
        finding.weight = if survived { Weight::Warning } else { finding.weight.max(least) };
        self.keep(finding);
    }

    fn other(&mut self, number: u64, text: &str, line: &Line, triggered: bool) {
        if self.report(line) {
            return;
        }
        if triggered {
            self.logs.roster.learn(line);
        }
        // NCCL goes on after all that it only informs of.
        if line.body.starts_with("NCCL INFO") {
            return;
        }
        let may_have_sign = triggered || line.body.len() < Sieve::SHORTEST_WORD;
        match may_have_sign.then(|| SIGNS.find(line.body)).flatten() {
            Some(found) => {
                let finding = self.described(&found, number, text, line);
                self.keep_for_each(finding, &found);
                // It is also the message that goes with an abort or an exit.
                if *found.meaning == GAVE_UP && tone::of(line.body) == Tone::Complaint {
                    self.complain(number, text, line);
                }
            }
            None if triggered && hang::WORDS.iter().any(|words| text.contains(words)) => self.more_of_wait(line),
            None => match tone::of(line.body) {
                Tone::Progress => self.progress += 1,
                Tone::Complaint => self.complain(number, text, line),
                Tone::Neutral => {}
            },
        }
    }

    /// Takes a line that names the process of a report of torchrun, Open MPI or Hydra. Its status comes in a later one.
    fn report(&mut self, line: &Line) -> bool {
        let text = line.body.trim_start_matches([' ', '=']);

        let named = if let Some(name) = text.strip_prefix("host      : ") {
            Who { host: host_name(name.trim()), ..Who::default() }
        } else if let Some((rank, rest)) = text.strip_prefix("rank      : ").and_then(number) {
            let earlier = self.reports.remove(&line.who).unwrap_or_default();
            Who { rank: Some(rank), local: number_after(rest, "local_rank:"), ..earlier }
        } else if let Some(name) = text.strip_prefix("Process name: [") {
            Who { rank: number_after(name, "],").or_else(|| number_after(name, ",")), ..Who::default() }
        } else if let Some((process, name)) = text.split_once(" RUNNING AT ").filter(|_| line.body.starts_with('=')) {
            Who {
                rank: number_after(process, "RANK"),
                pid: number_after(process, "PID"),
                host: host_name(name.trim()),
                ..Who::default()
            }
        } else {
            return text.starts_with("traceback : ") || text.starts_with("error_file: ");
        };
        self.reports.insert(line.who.clone(), named);
        true
    }

    fn finding(&self, fault: &'static Fault, number: u64, text: &str, line: &Line) -> Finding {
        Finding {
            fault,
            who: line.who.clone(),
            place: Place { file: self.file, quote: Quote::new(number, text) },
            last_word: None,
            what: String::new(),
            peer: None,
            time: self.last_time,
            weight: tone::weight(fault, text, line.body),
            progress: self.progress,
            repeated: false,
            outlived: false,
            of_system: line.of_system,
            xid: None,
            wait: Wait::default(),
        }
    }

    /// The finding of a line that has a sign, with what the sign's groups say.
    fn described(&mut self, found: &Match<&'static Fault>, number: u64, text: &str, line: &Line) -> Finding {
        let mut finding = self.finding(found.meaning, number, text, line);
        let named = Who {
            rank: found.number("rank"),
            local: found.number("local"),
            pid: found.number("pid"),
            host: found.named("host").and_then(host_name),
            ..Who::default()
        };
        finding.who = named.or(&line.who);
        finding.peer = found.named("peer").map(str::to_owned);
        finding.what = Quote::new(number, found.named("what").unwrap_or_default()).text;
        if *found.meaning == EXITED {
            (finding.fault, finding.what) = symptoms::of_exit(&finding.what);
            let reported = self.reports.remove(&line.who).unwrap_or_default();
            finding.who = reported.or(&finding.who);
            if found.named("what").is_none() || line.body.contains("EXIT CODE") {
                // The signal is on a later line.
                self.reports.insert(line.who.clone(), finding.who.clone());
            }
            self.logs.roster.attempt_ended();
        } else if *found.meaning == TIMEOUT {
            finding.wait = Wait::of(line.body);
        } else if found.meaning.role == Role::Scheduler || text.contains("*** ") && finding.role() != Role::Crash {
            // Slurm's daemon speaks for the whole job, through whichever task it has.
            finding.who = Who::default();
        }
        finding
    }

    /// A line of Slurm's can be about several tasks, or several hosts.
    fn keep_for_each(&mut self, finding: Finding, found: &Match<&'static Fault>) {
        let with = |who: Who| Finding { who, ..finding.clone() };
        if let Some(list) = found.named("tasks") {
            let tasks = hostlist::expand(&format!("[{}]", list.trim_matches([',', '-']))).unwrap_or_default();
            for task in tasks.iter().filter_map(|task| task.parse().ok()).filter(|&task| task < MOST_RANKS) {
                self.keep(with(Who { task: Some(task), host: finding.who.host.clone(), ..Who::default() }));
            }
        } else if let Some(list) = found.named("host") {
            for host in hostlist::expand(list).unwrap_or_default() {
                self.keep(with(Who { host: host_name(&host), ..finding.who.clone() }));
            }
        } else {
            self.keep(finding);
        }
    }

    fn more_of_wait(&mut self, line: &Line) {
        if let Some(&index) = self.known.get(&(line.who.clone(), TIMEOUT.name, String::new())) {
            self.findings[index].wait.add(Wait::of(line.body));
        }
    }

    fn keep(&mut self, mut finding: Finding) {
        if !finding.of_system {
            self.logs.roster.tie(&finding.who);
            self.ended |= finding.weight == Weight::Final;
        }
        let key = (finding.who.clone(), finding.fault.name, detail(&finding));
        finding.who.rank = finding.who.rank.or(finding.wait.rank_in_world());
        let Some(earlier) = self.known.get(&key).map(|&index| &mut self.findings[index]) else {
            self.known.insert(key, self.findings.len());
            return self.findings.push(finding);
        };
        if is_outlived(earlier, self.progress) || earlier.weight == Weight::Warning && finding.weight > Weight::Warning
        {
            *earlier = finding;
            return;
        }
        earlier.weight = earlier.weight.max(finding.weight);
        earlier.repeated |= earlier.place.quote.text == finding.place.quote.text;
        earlier.wait.add(finding.wait);
        if finding.fault.role <= Role::Crash && finding.what != earlier.what {
            earlier.last_word = Some(finding.place);
        }
    }

    fn complain(&mut self, number: u64, text: &str, line: &Line) {
        if self.complaints.len() >= COMPLAINTS && !self.ended {
            self.complaints.pop_front();
        }
        if self.complaints.len() < 2 * COMPLAINTS {
            self.complaints.push_back((line.who.clone(), Place { file: self.file, quote: Quote::new(number, text) }));
        }
    }
}

fn is_outlived(finding: &Finding, progress: u64) -> bool {
    finding.weight < Weight::Final && progress >= finding.progress + SURVIVAL
}

/// What else makes a finding worth keeping beside an earlier one of its process and fault.
fn detail(finding: &Finding) -> String {
    match &finding.xid {
        Some(event) => format!("{} {:?} {:?}", event.code, event.address, finding.time.map(Time::hour)),
        None if finding.of_system => format!("{:?}", finding.time.map(Time::hour)),
        None if finding.wait.rank_in_world().is_some() && finding.who.rank.is_none() => {
            format!("{:?}", finding.wait.rank_in_world())
        }
        None => finding.peer.clone().unwrap_or_default(),
    }
}
