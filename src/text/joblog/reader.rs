//! Reads the files once, into findings and a roster. It keeps one finding for each process and fault.

use std::collections::{HashMap, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::clock::{self, Time};
use super::faults::{Fault, Role, SIGNS};
use super::finding::{Finding, Place, Weight};
use super::hang::{self, Wait};
use super::prefix::{Line, Who, host_name, number_after};
use super::python::{self, Exception, Part, Tracebacks};
use super::report::{self, Reports};
use super::roster::{self, MOST_RANKS, Roster};
use super::symptoms::{self, EXCEPTION, EXITED, GAVE_UP, PORT_DOWN, TIMEOUT};
use super::tone::{self, Tone};
use super::wording::{self, Wording};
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
    /// The same, at its last line of progress.
    pub last_progress: Option<Time>,
    /// It says that the job's work is done.
    pub has_farewell: bool,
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
    reports: Reports,
    /// The number and the text of a line whose sentence goes on in the next.
    wrapped: Option<(u64, String)>,
    progress: u64,
    /// That of the last line of progress, if it was a bar.
    last_count: String,
    /// The last line of the job that is not one of the many with which NCCL shuts down.
    last_line: u64,
    last_time: Option<Time>,
    last_progress: Option<Time>,
    has_farewell: bool,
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
            reports: Reports::default(),
            wrapped: None,
            progress: 0,
            last_count: String::new(),
            last_line: 0,
            last_time: None,
            last_progress: None,
            has_farewell: false,
            job_lines: 0,
            system_lines: 0,
        }
    }

    fn finish(mut self, path: &Path) -> bool {
        self.unwrap_sentence("");
        let last_failure =
            self.findings.iter().filter(|finding| !finding.of_system).map(|finding| finding.place.quote.line).max();
        let is_quiet = last_failure.is_some_and(|line| line + QUIET < self.last_line);
        for finding in &mut self.findings {
            let went_on = is_quiet && finding.weight < Weight::Death && !finding.of_system && !self.ended;
            let is_early = finding.fault.only_when_last && finding.place.quote.line < self.last_line;
            finding.inconclusive &= finding.place.quote.line < self.last_line || finding.role() == Role::Hardware;
            finding.inconclusive |= *finding.fault == PORT_DOWN;
            finding.outlived = went_on || is_early || is_outlived(finding, self.progress);
        }
        self.logs.findings.append(&mut self.findings);
        self.logs.complaints.extend(self.complaints);
        let of_system = self.system_lines > 4 * self.job_lines;
        let Self { last_time, last_progress, has_farewell, .. } = self;
        self.logs.files.push(File { path: path.to_owned(), of_system, last_time, last_progress, has_farewell });
        self.job_lines + self.system_lines > 0
    }

    fn take_bytes(&mut self, number: u64, bytes: &[u8], triggered: bool) {
        // A progress bar writes over itself. All its states count as one line of progress.
        let (text, progress) = (String::from_utf8_lossy(bytes), self.progress);
        for part in text.split(['\r', '\0']).filter(|part| !part.trim().is_empty()) {
            let triggered = triggered && (part.len() == text.len() || TRIGGERS.find(part.as_bytes()).is_some());
            self.take(number, plain(part).trim_end(), triggered);
        }
        if text.trim_end().contains('\r') {
            self.progress = self.progress.min(progress + 1);
        }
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
        self.unwrap_sentence(line.body);
        self.job_lines += 1;
        if !line.body.starts_with("NCCL ") {
            self.last_line = number;
        }
        self.last_time = Time::of(text).or(self.last_time);
        line.who = line.who.or(&self.owner);
        self.logs.roster.meet(&line, self.file);
        match self.tracebacks.take(number, &line) {
            Part::Stack => {}
            Part::Exception(exception) => self.exception(number, text, &line, &exception),
            // What `set -x` shows has not happened.
            Part::Other if line.body.starts_with("+ ") => {}
            Part::Other if triggered && report::is_wrapped(line.body) => self.wrapped = Some((number, text.to_owned())),
            Part::Other => self.other(number, text, &line, triggered),
        }
    }

    fn unwrap_sentence(&mut self, rest: &str) {
        if let Some((number, text)) = self.wrapped.take() {
            self.other(number, &text, &Line::parse(&format!("{text} {rest}")), true);
        }
    }

    fn take_of_system(&mut self, number: u64, text: &str, line: &Line) {
        let mut finding = if let Some(event) = xid::Event::parse(line.body) {
            let mut finding = self.finding(kernel::fault_of(&event), number, text, line);
            finding.who.pid = number_after(line.body, "pid=");
            Finding { xid: Some(event), ..finding }
        } else if let Some(found) = SIGNS.find(line.body).filter(|found| kernel::can_tell(found, line)) {
            self.described(&found, number, text, line)
        } else {
            return;
        };
        // A line without a time of its own does not share the job's.
        (finding.time, finding.uptime) = (Time::of(text), clock::uptime(text));
        self.keep(finding);
    }

    fn exception(&mut self, number: u64, text: &str, line: &Line, exception: &Exception) {
        let fits = |found: &Match<&Fault>| match found.meaning.role {
            Role::Victim => python::is_of_peers(exception.text),
            _ => !(found.meaning.drains && python::is_mistake(exception.text)),
        };
        let mut finding = match SIGNS.find(exception.text).filter(fits) {
            Some(found) => self.described(&found, number, text, line),
            None => {
                let what = Quote::new(number, exception.text).text;
                Finding { what, ..self.finding(&EXCEPTION, number, text, line) }
            }
        };
        if exception.in_report {
            finding.who = self.reports.subject(line);
        }
        finding.inconclusive = exception.is_logged;
        let least = if line.of_torch { Weight::Death } else { Weight::Raised };
        finding.weight = if exception.survived { Weight::Warning } else { finding.weight.max(least) };
        self.keep(finding);
    }

    fn other(&mut self, number: u64, text: &str, line: &Line, triggered: bool) {
        if self.reports.take(line) {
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
                let wording = wording::of(found.meaning, line, found.words);
                if wording == Wording::Mention {
                    return self.complain(number, text, line);
                }
                let mut finding = self.described(&found, number, text, line);
                if wording == Wording::Prose {
                    finding.weight = Weight::Warning;
                }
                finding.inconclusive =
                    wording == Wording::Bare && finding.role() <= Role::Reason && finding.weight == Weight::Error;
                self.keep_for_each(finding, &found);
                // It is also the message that goes with an abort or an exit.
                if *found.meaning == GAVE_UP && tone::of(line.body) == Tone::Complaint {
                    self.complain(number, text, line);
                }
            }
            None if triggered && hang::WORDS.iter().any(|words| text.contains(words)) => self.more_of_wait(line),
            None => match tone::of(line.body) {
                tone @ (Tone::Progress | Tone::Farewell | Tone::Success) => self.advance(tone, line),
                Tone::Complaint => self.complain(number, text, line),
                Tone::Neutral => {}
            },
        }
    }

    fn advance(&mut self, tone: Tone, line: &Line) {
        let count = tone::count_of_bar(line.body);
        // wandb sums up the steps so far, also of a run that has crashed.
        if line.who.label.as_deref() == Some("wandb") || count.is_some_and(|count| count == self.last_count) {
            return;
        }
        count.unwrap_or_default().clone_into(&mut self.last_count);
        self.progress += if tone == Tone::Success { SURVIVAL } else { 1 };
        self.last_progress = self.last_time;
        self.has_farewell = tone != Tone::Progress;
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
            inconclusive: false,
            uptime: None,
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
            finding.who = self.reports.ended(line, &finding.who);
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
        let key = (finding.who.clone(), finding.fault.name, finding.detail());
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
        earlier.inconclusive &= finding.inconclusive;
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
