//! Which rank is which process on which host, gathered from any line that ties two of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use super::prefix::{Line, Who, host_name, number, number_after};

/// Larger numbers are no ranks.
pub const MOST_RANKS: u32 = 1 << 20;

/// Words of the lines that [`Roster::learn`] reads.
pub const WORDS: [&str; 9] = [
    " nranks ",
    "Bootstrap : Using",
    "Bootstrap: Using",
    "NET/Socket : Using",
    "MCW rank ",
    " closing signal ",
    " peer ranks",
    "(local_rank: ",
    "reported by process",
];

/// A value that is forgotten once two lines disagree on it.
struct Unique<K, V>(HashMap<K, Option<V>>);

impl<K, V> Default for Unique<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, V: PartialEq + Clone> Unique<K, V> {
    fn tell(&mut self, key: K, value: V) {
        self.0.entry(key).or_insert_with(|| Some(value.clone())).take_if(|known| *known != value);
    }

    fn get(&self, key: &K) -> Option<V> {
        self.0.get(key)?.clone()
    }
}

/// A process's place in the largest group that it is known to be in.
#[derive(Clone, Copy)]
struct Member {
    rank: u32,
    /// The size of the group. A launcher's word counts as [`MOST_RANKS`].
    among: u32,
    /// The PCI address of its GPU as NCCL prints it, without the function.
    bus: Option<u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Interface {
    pub host: String,
    pub name: String,
    pub address: String,
}

#[derive(Default)]
pub struct Roster {
    members: BTreeMap<(String, u32), Member>,
    hosts: BTreeSet<String>,
    host_of_rank: BTreeMap<u32, String>,
    host_of_task: Unique<u32, String>,
    host_of_pid: Unique<u32, String>,
    host_of_label: Unique<String, String>,
    host_of_address: Unique<String, String>,
    host_of_file: Unique<usize, String>,
    rank_of_pid: Unique<u32, u32>,
    /// Those on which NCCL listens.
    pub interfaces: BTreeSet<Interface>,
    /// The rank of each host's first worker, under torchrun.
    first_rank: BTreeMap<String, u32>,
    /// No host has fewer workers than this.
    workers: u32,
    /// The workers that each torchrun has told to end, or found dead.
    closed: HashMap<(Who, Option<u32>), BTreeSet<u32>>,
    /// srun or mpirun started launchers, so its tasks are not the ranks.
    pub nested: bool,
    /// The job has at least this many ranks, and tasks.
    ranks: u32,
    tasks: u32,
}

impl Roster {
    /// Notes what a line's prefixes say.
    pub fn meet(&mut self, line: &Line, file: usize) {
        if !line.of_system {
            let label = line.who.label.as_ref().filter(|_| line.label_is_host);
            if let Some(label) = label.filter(|label| !self.hosts.contains(*label)) {
                self.hosts.insert(label.clone());
            }
            self.tie(&line.who);
            if let Some(host) = line.who.host.as_ref().or(label) {
                self.host_of_file.tell(file, host.clone());
            }
        }
    }

    /// Notes that all of `who` is one process.
    pub fn tie(&mut self, who: &Who) {
        let count = |number: Option<u32>| number.filter(|&number| number < MOST_RANKS).map_or(0, |number| number + 1);
        (self.ranks, self.tasks) = (self.ranks.max(count(who.rank)), self.tasks.max(count(who.task)));
        self.workers = self.workers.max(count(who.local));
        self.nested |= who.local.is_some() || who.rank.zip(who.task).is_some_and(|(rank, task)| rank != task);
        if let Some((pid, rank)) = who.pid.zip(who.rank) {
            self.rank_of_pid.tell(pid, rank);
        }
        if let Some((rank, label)) = who.rank.zip(who.label.as_ref()).filter(|(_, label)| self.hosts.contains(*label)) {
            self.host_of_rank.entry(rank).or_insert_with(|| label.clone());
        }
        let Some(host) = &who.host else { return };
        if !self.hosts.contains(host) {
            self.hosts.insert(host.clone());
        }
        who.task.inspect(|&task| self.host_of_task.tell(task, host.clone()));
        who.pid.inspect(|&pid| self.host_of_pid.tell(pid, host.clone()));
        who.label.as_ref().inspect(|&label| self.host_of_label.tell(label.clone(), host.clone()));
        let Some(rank) = who.rank else { return };
        self.host_of_rank.insert(rank, host.clone());
        if let Some(first) = who.local.and_then(|local| rank.checked_sub(local)) {
            self.first_rank.insert(host.clone(), first);
        }
        if let Some(pid) = who.pid {
            let member = self.members.entry((host.clone(), pid)).or_insert(Member { rank, among: 0, bus: None });
            (member.rank, member.among) = (rank, MOST_RANKS);
        }
    }

    /// Reads a line that has one of [`WORDS`].
    pub fn learn(&mut self, line: &Line) {
        let (who, text) = (&line.who, line.body);
        let failed_worker = || number_after(text.split_once("failed (exitcode")?.1, "(pid: ");
        if let Some(among) = number_after(text, " nranks ").filter(|&among| among < MOST_RANKS) {
            self.join(who, text, among);
        } else if let Some((_, choice)) = text.split_once(": Using ") {
            self.listen(who, choice);
        } else if let Some(rank) = number_after(text, "MCW rank ") {
            self.tie(&Who { rank: Some(rank), ..who.clone() });
        } else if let Some((_, name)) = text.split_once("reported by process [") {
            self.tie(&Who { rank: number_after(name, ","), ..who.clone() });
        } else if let Some(pid) = number_after(text, "Sending process ").or_else(failed_worker) {
            // glog puts the launcher's own pid after the time.
            let launcher = text.split_whitespace().nth(2).and_then(number).map(|(pid, _)| pid);
            let closed = self.closed.entry((who.clone(), launcher)).or_default();
            closed.insert(pid);
            self.nested = true;
            self.workers = self.workers.max(closed.len() as u32 * u32::from(launcher.is_some()));
        } else if let Some(peers) = number_after(text, "is connected to ").filter(|&peers| peers < MOST_RANKS) {
            self.ranks = self.ranks.max(peers + 1);
        }
    }

    /// torchrun has found a worker dead: those that it closes from now on are of another attempt.
    pub fn attempt_ended(&mut self) {
        self.closed.clear();
    }

    /// `comm 0x… rank 5 nranks 8 cudaDev 1 nvmlDev 1 busId 3b000`
    fn join(&mut self, who: &Who, text: &str, among: u32) {
        let (Some(host), Some(pid), Some(rank)) = (&who.host, who.pid, number_after(text, " rank ")) else { return };
        let bus =
            text.split_once(" busId ").and_then(|(_, rest)| u64::from_str_radix(rest.split(' ').next()?, 16).ok());
        let member = self.members.entry((host.clone(), pid)).or_insert(Member { rank, among, bus: None });
        member.bus = member.bus.or(bus.map(|bus| bus >> 4));
        if among > member.among {
            (member.rank, member.among) = (rank, among);
        }
        self.ranks = self.ranks.max(among);
    }

    /// `eth0:10.0.0.2<0>`, or a list such as `[0]eth0:10.0.0.2<0> [1]docker0:172.17.0.1<0>`
    fn listen(&mut self, who: &Who, choices: &str) {
        let Some(host) = &who.host else { return };
        for (choice, _) in choices.split(' ').filter_map(|word| word.rsplit(']').next()?.split_once('<')) {
            if let Some((name, address)) = choice.split_once(':') {
                self.host_of_address.tell(address.to_owned(), host.clone());
                self.interfaces.insert(Interface { host: host.clone(), name: name.into(), address: address.into() });
            }
        }
    }

    /// Draws what follows from all the lines together.
    pub fn complete(&mut self) {
        // A rank in a smaller group, such as one of tensor parallelism, is not the job's. If two processes have the same
        // rank in the largest, that is not the whole job either.
        let mut claims: HashMap<u32, u32> = HashMap::new();
        let largest = self.members.values().filter(|member| member.among == self.ranks);
        largest.for_each(|member| *claims.entry(member.rank).or_default() += 1);
        let whole = claims.values().all(|&count| count == 1);
        for ((host, pid), member) in &mut self.members {
            if member.among == MOST_RANKS || whole && member.among == self.ranks {
                self.host_of_rank.entry(member.rank).or_insert_with(|| host.clone());
                self.rank_of_pid.tell(*pid, member.rank);
            } else {
                member.among = 0;
            }
        }
        for (host, &first) in &self.first_rank {
            for rank in first..first.saturating_add(self.workers).min(MOST_RANKS) {
                self.host_of_rank.entry(rank).or_insert_with(|| host.clone());
            }
        }
        let elsewhere = |(task, host): (&u32, &String)| self.host_of_task.get(task).is_some_and(|other| other != *host);
        self.nested |= self.host_of_rank.iter().any(elsewhere)
            || (self.ranks > self.tasks && self.tasks <= self.hosts.len() as u32);
        let last = self.host_of_rank.last_key_value().map_or(0, |(&rank, _)| rank.saturating_add(1).min(MOST_RANKS));
        self.ranks = self.ranks.max(last).max(if self.nested { 0 } else { self.tasks });
    }

    /// `who`, with all else that is known of that process. `file` is given if it can hold only one host's lines.
    pub fn identify(&self, who: &Who, file: Option<usize>) -> Who {
        let mut who = who.clone();
        let by_label = |label: &String| self.host_of_label.get(label).or_else(|| self.hosts.get(label).cloned());
        who.host = (who.host.as_deref().map(|host| self.name_of(host)))
            .or_else(|| by_label(who.label.as_ref()?))
            .or_else(|| self.host_of_task.get(&who.task?))
            .or_else(|| self.host_of_pid.get(&who.pid?));
        let by_pid = || match &who.host {
            Some(host) => match self.members.get(&(host.clone(), who.pid?)) {
                Some(member) => (member.among > 0).then_some(member.rank),
                None => {
                    self.rank_of_pid.get(&who.pid?).filter(|&rank| self.host_of(rank).is_none_or(|its| its == *host))
                }
            },
            None => self.rank_of_pid.get(&who.pid?),
        };
        let by_place = || self.first_rank.get(who.host.as_ref()?)?.checked_add(who.local?);
        who.rank = who.rank.or_else(by_pid).or_else(by_place).or(who.task.filter(|_| !self.nested));
        let alone = || self.host_of_file.get(&file?);
        who.host = who.host.or_else(|| self.host_of(who.rank?)).or_else(alone);
        who
    }

    pub fn host_of(&self, rank: u32) -> Option<String> {
        self.host_of_rank.get(&rank).cloned().or_else(|| self.host_of_task.get(&rank).filter(|_| !self.nested))
    }

    /// The rank that uses the GPU at a PCI address such as `0000:3b:00`.
    pub fn rank_on_gpu(&self, host: &str, address: &str) -> Option<u32> {
        let bus = u64::from_str_radix(&address.replace(':', ""), 16).ok()?;
        let mut users = self.members.iter().filter(|((its, _), member)| its == host && member.bus == Some(bus));
        let (_, member) = users.next().filter(|(_, member)| member.among > 0)?;
        users.next().is_none().then_some(member.rank)
    }

    /// The name of the host that a peer's address or full name stands for, if that is known.
    pub fn name_of(&self, peer: &str) -> String {
        self.host_of_address.get(&peer.to_owned()).or_else(|| host_name(peer)).unwrap_or_else(|| peer.to_owned())
    }

    pub fn has_host(&self, host: &str) -> bool {
        self.hosts.contains(host)
    }

    pub fn has_process(&self, host: Option<&str>, pid: u32) -> bool {
        let is_there = |its: String| host.is_none_or(|host| self.name_of(&its) == host);
        let is_member = host.is_some_and(|host| self.members.contains_key(&(host.to_owned(), pid)));
        is_member || self.host_of_pid.get(&pid).is_some_and(is_there)
    }

    /// The job's only host, if every rank is known to be there.
    pub fn only_host(&self) -> Option<String> {
        self.hosts.first().filter(|_| self.hosts.len() == 1 && self.knows_every_host()).cloned()
    }

    pub fn knows_every_host(&self) -> bool {
        self.ranks > 0 && (0..self.ranks).all(|rank| self.host_of(rank).is_some())
    }

    /// How many ranks the job has at least.
    pub fn ranks(&self) -> u32 {
        self.ranks
    }
}
