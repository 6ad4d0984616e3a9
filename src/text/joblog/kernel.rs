//! Weighs what the hosts' own logs say. They also hold what happened last week, and to other jobs.

use std::collections::HashMap;

use super::clock::{DAY, HOUR, MINUTE, Time};
use super::faults::{BAD_ADDRESS, ECC, Fault, HOST_MEMORY, Role, TIME_LIMIT, Topic, fault};
use super::finding::Finding;
use super::prefix::Line;
use super::reader::Logs;
use super::roster::Roster;
use super::symptoms::PORT_DOWN;
use super::verdict::Verdict;
use super::wording::{self, Wording};
use crate::text::log::Match;
use crate::text::xid::{Class, Event};

pub const WORDS: [&str; 3] = ["NVRM: Xid", "SXid (PCI", "fallen off the bus"];

/// A job may hang for this long after an event before its timeout ends it.
const LONGEST_TIMEOUT: i64 = 2 * HOUR + 10 * MINUTE;

/// A job that prints a line this long after an event has not been stopped by it, unless that line is an error.
const GRACE: i64 = 5 * MINUTE;

const CONTAINED_ECC: u32 = 94;

const FATAL_XID: Fault = fault(Role::Hardware, "gpu-xid", "{}", "", &[]).about(Topic::Gpu).draining();
const OTHER_XID: Fault = fault(Role::Victim, "gpu-notice", "{}", "", &[]).about(Topic::Gpu);

pub fn fault_of(event: &Event) -> &'static Fault {
    match event.diagnosis.class {
        Class::Fatal => &FATAL_XID,
        Class::Application => &BAD_ADDRESS,
        Class::Suspect if event.code == CONTAINED_ECC => &ECC,
        Class::Suspect | Class::Harmless => &OTHER_XID,
    }
}

/// Whether a host's log can show this of a job. Its other errors are those of its own daemons.
pub fn can_tell(found: &Match<&Fault>, line: &Line) -> bool {
    (found.meaning.drains || *found.meaning == HOST_MEMORY)
        && matches!(wording::of(found.meaning, line, found.words), Wording::Report | Wording::Bare)
}

/// How an event of a host bears on the job.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Bearing {
    None,
    /// It may have been on the job's hosts while that ran.
    Possible,
    /// It names a process of the job, or a rank on that host had the matching error.
    Tied,
}

pub struct Events<'a> {
    /// Each with its bearing on the job.
    events: Vec<(&'a Finding, Bearing)>,
    roster: &'a Roster,
    /// When the job failed, and when it last made progress.
    end: Option<Time>,
    last_progress: Option<Time>,
}

impl<'a> Events<'a> {
    /// `failures` are the job's own findings, and `end` is when it failed, or else its last time.
    pub fn new(logs: &'a Logs, failures: &[&Finding], end: Option<Time>) -> Self {
        let (all, roster, last_progress) = (&logs.findings, &logs.roster, logs.last_progress());
        let names_own_process =
            |event: &Finding| event.who.pid.is_some_and(|pid| roster.has_process(event.who.host.as_deref(), pid));
        // Where a log has only the time since the boot, an event of the job's own process tells when the job ran.
        let own_events = all.iter().filter(|event| event.of_system && names_own_process(event));
        let job_uptimes: HashMap<usize, i64> =
            own_events.filter_map(|own| Some((own.place.file, own.uptime?))).collect();
        let telling: Vec<_> = failures.iter().filter(|failure| failure.fault.topic != Topic::Other).collect();
        let knows_every_host = roster.knows_every_host();
        let bearing = |event: &Finding| {
            let by_uptime = || Some(job_uptimes.get(&event.place.file)? - event.uptime?);
            let age = end.zip(event.time).map(|(end, time)| end.since(time)).or_else(by_uptime);
            let is_survived =
                last_progress.zip(event.time).is_some_and(|(progress, time)| progress.since(time) > GRACE);
            let host = event.who.host.as_deref();
            let is_own_process = names_own_process(event);
            let has_matching_error = telling.iter().any(|failure| could_follow_from(failure, event));
            let is_at_other_time = age.is_some_and(|age| !(-GRACE..=LONGEST_TIMEOUT).contains(&age));
            let is_elsewhere = knows_every_host && host.is_some_and(|host| !roster.has_host(host));
            // Clocks may be set to different zones, but a process's number is not used again so soon.
            if is_own_process
                && age.is_none_or(|age| age.abs() < DAY)
                && (!(event.outlived || is_survived) || has_matching_error)
            {
                Bearing::Tied
            } else if is_at_other_time || is_elsewhere || is_survived {
                Bearing::None
            } else if has_matching_error {
                Bearing::Tied
            } else if event.outlived {
                Bearing::None
            } else {
                Bearing::Possible
            }
        };
        Self {
            events: all.iter().filter(|event| event.of_system).map(|event| (event, bearing(event))).collect(),
            roster,
            end,
            last_progress,
        }
    }

    fn at_least(&self, least: Bearing) -> impl Iterator<Item = &'a Finding> {
        self.events.iter().filter(move |(_, bearing)| *bearing >= least).map(|&(event, _)| event)
    }

    /// A verdict that is better than any from the job's own lines.
    pub fn overruling(&self, failures: &[&'a Finding]) -> Option<Verdict<'a>> {
        let tied = |fault: &Fault| self.at_least(Bearing::Tied).find(|event| event.fault == fault);
        let event = tied(&FATAL_XID).or_else(|| tied(&ECC)).or_else(|| tied(&HOST_MEMORY))?;
        Some(self.verdict(event, failures))
    }

    /// The fatal Xid that is likely behind a crash on its host at its time, or behind a stall until the time limit.
    /// Without one, `own` stands.
    pub fn behind(&self, own: Verdict<'a>) -> Verdict<'a> {
        let is_behind = |event: &&Finding| {
            let (Some(host), Some(time)) = (&event.who.host, event.time) else { return false };
            match own.fault.role {
                Role::Crash => own.host.as_ref() == Some(host) && self.end.is_some_and(|end| end.since(time) < GRACE),
                _ => *own.fault == TIME_LIMIT && self.roster.has_host(host) && self.last_progress.is_some(),
            }
        };
        let fatal = self.at_least(Bearing::Possible).filter(|event| *event.fault == FATAL_XID).find(is_behind);
        let Some(mut verdict) = fatal.map(|event| self.verdict(event, &[])) else { return own };
        verdict.evidence.extend(own.evidence);
        Verdict { certain: false, rank: verdict.rank.or(own.rank), ..verdict }
    }

    /// A verdict for a job whose own lines name no cause, or only one that a host's fault also gives.
    pub fn explaining(&self, failures: &[&'a Finding]) -> Option<Verdict<'a>> {
        let tied = self.at_least(Bearing::Tied).find(|event| *event.fault == BAD_ADDRESS);
        let has_network_error = failures.iter().any(|failure| matches!(failure.role(), Role::Network | Role::Wait));
        let can_kill = |event: &&Finding| match event.fault {
            // An unused port may be down for months, so only a time ties it to the job.
            fault if *fault == PORT_DOWN => has_network_error && event.time.is_some(),
            fault if *fault == ECC => false,
            fault => fault.drains,
        };
        let possible = self.at_least(Bearing::Possible).filter(can_kill).min_by_key(|event| event.role());
        let starved =
            || self.at_least(Bearing::Possible).find(|event| *event.fault == HOST_MEMORY && event.time.is_some());
        let event = tied.or(possible).or_else(starved)?;
        Some(Verdict { certain: tied.is_some(), ..self.verdict(event, failures) })
    }

    /// A verdict where the job's own lines show no failure, as when it hangs. Without any, all events count.
    pub fn alone(&self, has_output: bool, last_time: Option<Time>) -> Option<Verdict<'a>> {
        let stopped_it = |&&(event, bearing): &&(&Finding, Bearing)| match bearing {
            _ if !has_output => [&FATAL_XID, &HOST_MEMORY].contains(&event.fault),
            Bearing::Tied => !event.outlived && event.role() < Role::Victim,
            Bearing::Possible | Bearing::None => {
                let is_near_end = |(last, time): (Time, Time)| (-LONGEST_TIMEOUT..GRACE).contains(&last.since(time));
                let is_on_its_host = event.who.host.as_ref().is_some_and(|host| self.roster.has_host(host));
                *event.fault == FATAL_XID
                    && !event.outlived
                    && is_on_its_host
                    && last_time.zip(event.time).is_some_and(is_near_end)
            }
        };
        let (event, bearing) = self.events.iter().filter(stopped_it).min_by_key(|(event, _)| event.role())?;
        Some(Verdict { certain: *bearing == Bearing::Tied || !has_output, ..self.verdict(event, &[]) })
    }

    fn verdict(&self, event: &'a Finding, failures: &[&'a Finding]) -> Verdict<'a> {
        let hit: Vec<&Finding> = failures.iter().copied().filter(|failure| could_follow_from(failure, event)).collect();
        let mut verdict = Verdict::new(event.fault, "", [event]).blaming(&hit);
        let gravest = hit.iter().min_by_key(|failure| failure.role());
        verdict.evidence.extend(hit.first().into_iter().chain(gravest).map(|failure| &failure.place));
        verdict.host = event.who.host.clone().or(verdict.host).or_else(|| self.roster.only_host());
        let on_gpu = || self.roster.rank_on_gpu(verdict.host.as_ref()?, event.xid.as_ref()?.address.as_ref()?);
        verdict.rank = on_gpu().or(event.who.rank).or(verdict.rank);
        verdict.drain = event.fault.drains;
        match &event.xid {
            Some(xid) if *event.fault == FATAL_XID => {
                let (kind, place) =
                    (if xid.of_switch { "SXid" } else { "Xid" }, xid.address.as_deref().unwrap_or("a GPU"));
                verdict.cause = format!("{kind} {} on {place}: {}.", xid.code, xid.diagnosis.meaning);
                verdict.fix = format!(
                    "Drain the host, {}, and run hpcx check. Restart from the last checkpoint.",
                    xid.diagnosis.action
                );
            }
            Some(_) if *event.fault == ECC => {
                verdict.cause = "A GPU's memory had an error (ECC), which the driver contained in one process.".into();
                verdict.fix =
                    "Restart from the last checkpoint. hpcx check tells whether the GPU needs a reset.".into();
                verdict.drain = false;
            }
            _ => {}
        }
        verdict
    }

    /// Lines that bear out a verdict that the job's own lines gave.
    pub fn supporting(&self, verdict: &Verdict) -> impl Iterator<Item = &'a Finding> {
        let (topic, fault) = (verdict.fault.topic, verdict.fault);
        let fits = move |event: &&Finding| event.fault == fault || topic != Topic::Other && event.fault.topic == topic;
        self.at_least(Bearing::Possible).filter(fits).filter(|event| *event.fault != OTHER_XID).take(2)
    }

    /// Fatal events that did not kill this job, but would the next.
    pub fn grave(&self) -> impl Iterator<Item = &'a Finding> {
        self.at_least(Bearing::None).filter(|event| *event.fault == FATAL_XID)
    }
}

/// Whether `failure` is what a process of the job would show of `event`.
fn could_follow_from(failure: &Finding, event: &Finding) -> bool {
    let is_other_process = failure.who.pid.zip(event.who.pid).is_some_and(|(own, killed)| own != killed);
    failure.fault.topic == event.fault.topic
        && failure.may_share_host(event)
        && match event.fault.topic {
            Topic::Gpu => true,
            Topic::Killed => !is_other_process,
            Topic::Other => false,
        }
}
