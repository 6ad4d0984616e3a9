//! Whether a process had a fault by itself, or only as the effect of something else in the log.

use super::case::{Case, process};
use super::faults::{Fault, GPU_ERROR, HOST_MEMORY, NODE_FAILURE, Role, Topic};
use super::finding::{Finding, Weight};
use super::symptoms::{EXCEPTION, KILLED, MPI_ERROR, SIGNAL, SWEEP};

/// A line that is no failure by itself explains one only from this many lines before it.
pub const NEAR: u64 = 100;

/// The first of each kind of failure that has effects on other processes.
pub struct Landmarks<'c, 'a> {
    case: &'c Case<'a>,
    stop: Option<&'a Finding>,
    cancel: Option<&'a Finding>,
    timeout: Option<&'a Finding>,
    sweep: Option<&'a Finding>,
    exception: Option<&'a Finding>,
    /// That of a process that had lost no peer.
    death: Option<&'a Finding>,
    is_starved: bool,
    /// Such a process had a signal; or any end that no launcher deals out.
    has_signal: bool,
    has_sudden_crash: bool,
}

impl<'c, 'a> Landmarks<'c, 'a> {
    pub fn of(case: &'c Case<'a>) -> Self {
        let all_of = |fault: &'static Fault| case.with_role(fault.role).filter(move |found| found.fault == fault);
        let own_crashes =
            || case.with_role(Role::Crash).filter(|crash| !is_abort_signal(crash) && case.loss_before(crash).is_none());
        Self {
            case,
            stop: case.with_role(Role::Scheduler).next(),
            cancel: case.with_role(Role::Cancel).next(),
            timeout: case.with_role(Role::Wait).next(),
            sweep: all_of(&SWEEP).next(),
            exception: all_of(&EXCEPTION).find(|exception| exception.weight >= Weight::Raised),
            death: own_crashes().find(|crash| crash.weight >= Weight::Death),
            is_starved: all_of(&HOST_MEMORY).next().is_some(),
            has_signal: own_crashes().any(|crash| *crash.fault == SIGNAL),
            has_sudden_crash: own_crashes().any(|crash| ![&KILLED, &EXCEPTION].contains(&crash.fault)),
        }
    }

    pub fn is_own(&self, finding: &'a Finding) -> bool {
        match finding.role() {
            // Slurm reports its OOM killer last of all.
            Role::Hardware | Role::Reason if finding.weight == Weight::Final => true,
            // mpirun also loses its daemon on a host when that is killed.
            Role::Hardware if *finding.fault == NODE_FAILURE => {
                !self.is_starved && !follows(finding, self.stop.or(self.cancel))
            }
            Role::Hardware => !self.is_stray(finding),
            Role::Reason => !self.is_stray(finding) && self.is_own_reason(finding),
            Role::Crash => self.is_own_crash(finding),
            _ => false,
        }
    }

    fn is_own_reason(&self, reason: &'a Finding) -> bool {
        let is_of_peer = |death: &&Finding| death.who.rank.zip(reason.who.rank).is_some_and(|(dead, own)| dead != own);
        // A GPU's kernel fails when the peer whose memory it uses has died.
        let lost_peers_memory = *reason.fault == GPU_ERROR && follows(reason, self.death.filter(is_of_peer));
        let had_timed_out = self.case.loss_before(reason).is_some_and(|loss| loss.role() == Role::Wait);
        !lost_peers_memory && !had_timed_out && !follows(reason, self.stop)
    }

    fn is_own_crash(&self, crash: &'a Finding) -> bool {
        match crash.fault {
            _ if is_abort_signal(crash) || self.case.loss_before(crash).is_some() => false,
            _ if follows(crash, self.stop) || follows(crash, self.timeout) => false,
            // MPI's calls fail when their peer has crashed, and say so before the launcher does.
            fault if *fault == MPI_ERROR => !self.has_signal,
            // Launchers kill the ranks that are left, and may report that before the crash that made them do so.
            fault if *fault == KILLED => {
                let is_swept = follows(crash, self.cancel) || follows(crash, self.sweep);
                !self.has_sudden_crash && !is_swept && self.stop.is_none_or(|stop| crash.is_before(stop))
            }
            fault => *fault != EXCEPTION || !follows(crash, self.cancel),
        }
    }

    /// Whether it is a line of no known process, after which the program got as far as an unrelated exception.
    /// It is then from another command of the job's script, or was survived.
    fn is_stray(&self, finding: &Finding) -> bool {
        let Some(exception) = self.exception.filter(|exception| !exception.is_before(finding)) else { return false };
        let leads_up = match (finding.fault.topic, finding.fault.drains) {
            (Topic::Gpu, false) => true,
            (Topic::Gpu, true) | (_, false) => finding.place.is_within(NEAR, &exception.place),
            // nvidia-smi's complaint about the driver.
            (_, true) => false,
        };
        finding.weight == Weight::Error && process(&finding.who).is_none() && (finding.inconclusive || !leads_up)
    }
}

fn follows(finding: &Finding, other: Option<&Finding>) -> bool {
    other.is_some_and(|other| other.is_before(finding))
}

pub fn is_abort_signal(finding: &Finding) -> bool {
    *finding.fault == SIGNAL && finding.what.starts_with("SIGABRT")
}
