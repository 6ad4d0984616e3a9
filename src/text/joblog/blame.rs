//! Picks the first cause among all that the ranks and their launchers said.
//!
//! A finding's [`Role`] counts before its place, since a victim often speaks before the culprit's death is reported.

use super::case::Case;
use super::faults::{Fault, GPU_ERROR, NO_GPU, NODE_FAILURE, Role, Topic, fault};
use super::finding::{Finding, Place, Weight, sole};
use super::origin::{Landmarks, NEAR, is_abort_signal};
use super::symptoms::{CANCELLED, EXCEPTION, EXITED, KILLED, MISMATCH, RETRIES, SIGNAL};
use super::verdict::Verdict;
use super::{hang, network};

pub const UNEXPLAINED: Fault = fault(
    Role::Ending,
    "unexplained",
    "The job failed, and hpcx cannot tell why.",
    "Read the lines around these. Give every rank's output and the hosts' kernel logs, and run with NCCL_DEBUG=INFO.",
    &[],
);

impl<'a> Case<'a> {
    /// None if nothing failed.
    pub fn verdict(&self) -> Option<Verdict<'a>> {
        if self.failures.is_empty() {
            let has_output = self.logs.files.iter().any(|file| !file.of_system);
            let has_finished = self.logs.files.iter().any(|file| file.has_farewell);
            return self.events.alone(has_output, self.logs.last_time()).filter(|_| !has_finished);
        }
        let verdict = (self.events.overruling(&self.failures))
            .or_else(|| self.stated_cause().or_else(|| self.scheduler()).map(|own| self.events.behind(own)))
            .or_else(|| self.event_of_a_host())
            .or_else(|| self.doubtful_cause())
            .or_else(|| self.late_peer())
            .or_else(|| self.abort_signal())
            .or_else(|| self.silent_exit())
            .or_else(|| self.cancellation());
        Some(verdict.unwrap_or_else(|| self.unexplained()))
    }

    /// The first fault that a process had by itself.
    fn stated_cause(&self) -> Option<Verdict<'a>> {
        let landmarks = Landmarks::of(self);
        let is_own = |finding: &&'a Finding| landmarks.is_own(finding);
        let best_role = self.failures.iter().copied().filter(is_own).map(Finding::role).min()?;
        let causes: Vec<&Finding> = self.with_role(best_role).filter(is_own).collect();
        let first = causes.iter().copied().reduce(|first, other| if other.is_before(first) { other } else { first })?;
        let mut verdict = self.verdict_on(first, &causes);
        if let Some(warning) = self.why_no_gpu(first) {
            let explained = Verdict::new(warning.fault, "", [warning, first]);
            let Verdict { rank, host, ranks, .. } = verdict;
            verdict = Verdict { drain: warning.fault.drains && host.is_some(), rank, host, ranks, ..explained };
        }
        let is_passed_over =
            |other: &&Finding| other.role() < first.role() && other.place.is_within(NEAR, &first.place);
        verdict.evidence.extend(self.failures.iter().copied().find(is_passed_over).map(|other| &other.place));
        if first.fault.drains && !self.is_plainly_over() {
            return Some(Verdict { certain: false, drain: false, ..verdict });
        }
        if *first.fault == GPU_ERROR {
            return self.events.explaining(&self.failures).or(Some(Verdict { certain: false, ..verdict }));
        }
        Some(verdict)
    }

    /// PyTorch only warns of the reason why CUDA did not start, and fails later for want of a GPU.
    fn why_no_gpu(&self, cause: &Finding) -> Option<&'a Finding> {
        let tells_why = |warning: &&Finding| {
            warning.role() == Role::Reason
                && *warning.fault != NO_GPU
                && warning.place.quote.text.contains("CUDA initialization: ")
                && warning.may_share_host(cause)
        };
        (*cause.fault == NO_GPU).then(|| self.logs.findings.iter().find(tells_why))?
    }

    /// An event that is only near in time does not outweigh ranks that show another host to be late.
    fn event_of_a_host(&self) -> Option<Verdict<'a>> {
        let late_host = || self.late_peer().filter(|late| late.certain)?.host;
        let is_elsewhere = |host: &String| late_host().is_some_and(|late| late != *host);
        self.events
            .explaining(&self.failures)
            .filter(|event| event.certain || !event.host.as_ref().is_some_and(is_elsewhere))
    }

    /// A job that hangs until its time is up has not died of that.
    fn scheduler(&self) -> Option<Verdict<'a>> {
        let stop = self.with_role(Role::Scheduler).next()?;
        let had_failed =
            self.with_role(Role::Network).chain(self.with_role(Role::Wait)).any(|other| other.is_before(stop));
        (!had_failed).then(|| Verdict::new(stop.fault, "", [stop]))
    }

    /// The verdict that `first` is the cause, on all those of `causes` that are the same.
    fn verdict_on(&self, first: &'a Finding, causes: &[&'a Finding]) -> Verdict<'a> {
        let class = |finding: &'a Finding| finding.what.split(':').next();
        let is_same = |other: &&'a Finding| other.fault == first.fault && class(other) == class(first);
        let culprits: Vec<&Finding> = causes.iter().copied().filter(is_same).collect();
        let mut verdict = Verdict::new(first.fault, &first.what, [first]).blaming(&culprits);
        // A host that is gone says nothing, so all that the log knows is of the others.
        if *first.fault == NODE_FAILURE {
            verdict.evidence.extend(culprits.iter().find(|other| other.who.host.is_some()).map(|other| &other.place));
            return Verdict { drain: verdict.host.is_some(), ..verdict };
        }
        if verdict.ranks.is_empty() {
            self.name_by_exit(&mut verdict, first);
        }
        verdict.host = verdict.host.or_else(|| self.logs.roster.only_host());
        verdict.drain |= first.fault.drains && verdict.host.is_some();

        if *first.fault == MISMATCH {
            verdict = hang::blame_odd_rank(verdict, &culprits, &self.logs.roster);
        }
        let more = self.corroboration(first, &verdict);
        verdict.evidence.extend(more);
        if first.role() == Role::Crash && ![&KILLED, &EXCEPTION].contains(&first.fault) {
            verdict.evidence.extend(self.last_words(first, verdict.rank));
        }
        verdict
    }

    /// Other lines that show the same: who the culprit is, how it ended, an earlier warning, and the kernel's view.
    fn corroboration(&self, first: &Finding, verdict: &Verdict) -> Vec<&'a Place> {
        let is_culprits = |other: &&Finding| match verdict.rank {
            Some(rank) => other.who.rank == Some(rank),
            None => first.who.host.is_none() && verdict.host.is_some() && other.who.host == verdict.host,
        };
        let its = || self.failures.iter().copied().filter(is_culprits).filter(|other| other.place != first.place);
        let again = its().find(|other| other.fault == first.fault);
        let end = its().find(|other| other.fault != first.fault && other.role() <= Role::Exit);
        let warning = self
            .logs
            .findings
            .iter()
            .find(|other| other.fault == first.fault && other.weight == Weight::Warning && !other.of_system);
        let own = [again, end, warning].into_iter().flatten();
        own.chain(self.events.supporting(verdict)).map(|other| &other.place).collect()
    }

    /// A line without a prefix is that of the one process that ended badly by itself.
    fn name_by_exit(&self, verdict: &mut Verdict<'a>, cause: &Finding) {
        let fits = |exit: &&Finding| match cause.fault.topic {
            Topic::Killed => *exit.fault == KILLED,
            Topic::Gpu | Topic::Other => *exit.fault == EXITED || *exit.fault == SIGNAL,
        };
        let on_its_host = |exit: &&Finding| verdict.host.is_none() || exit.who.host == verdict.host;
        let exits = self.failures.iter().copied().filter(fits).filter(on_its_host).filter(|exit| !self.is_victim(exit));
        let (ranked, unranked): (Vec<_>, Vec<_>) = exits.partition(|exit| exit.who.rank.is_some());
        let mut exits = if ranked.is_empty() { unranked } else { ranked };
        let loss = self.nameless_loss();
        let is_early = |exit: &&Finding| loss.is_some_and(|loss| exit.is_before(loss));
        if exits.iter().any(is_early) {
            exits.retain(is_early);
        }
        verdict.rank = sole(exits.iter().map(|exit| exit.who.rank)).flatten().filter(|_| !cause.repeated);
        verdict.host = verdict.host.take().or_else(|| sole(exits.iter().map(|exit| exit.who.host.clone())).flatten());
    }

    /// A warning, or an error that seemed survived, from shortly before the failure.
    fn doubtful_cause(&self) -> Option<Verdict<'a>> {
        let first = self.failures.first().filter(|first| ![Role::Cancel, Role::Wait].contains(&first.role()))?;
        let could_be_cause = |finding: &&Finding| match finding.weight {
            _ if finding.of_system || finding.role() > Role::Crash => false,
            Weight::Warning => *finding.fault != EXCEPTION,
            _ => finding.outlived,
        };
        let is_near = |finding: &&Finding| finding.is_before(first) && finding.place.is_within(NEAR, &first.place);
        let causes: Vec<&Finding> = self.logs.findings.iter().filter(could_be_cause).filter(is_near).collect();
        let mut verdict = self.verdict_on(causes.iter().min_by_key(|cause| cause.role())?, &causes);
        verdict.evidence.push(&first.place);
        Some(Verdict { certain: false, drain: false, ..verdict })
    }

    /// Ranks could not reach another, or waited for it in vain.
    fn late_peer(&self) -> Option<Verdict<'a>> {
        let cancel = self.with_role(Role::Cancel).next();
        let before_cancel = |finding: &&Finding| !cancel.is_some_and(|cancel| cancel.is_before(finding));
        let waits: Vec<_> = self.with_role(Role::Wait).filter(before_cancel).collect();
        let mut network: Vec<_> = self.with_role(Role::Network).filter(before_cancel).collect();
        // Ranks that have timed out are gone, and cannot be reached. So is one that has exited.
        network.retain(|failure| !waits.first().is_some_and(|wait| wait.is_before(failure)) || failure.fault.drains);
        // Packets to a process that has died get no answer either, however sound its host.
        let ends = self.with_role(Role::Crash).chain(self.with_role(Role::Exit));
        let first_end = ends.filter(|end| end.weight >= Weight::Death).min_by_key(|end| end.place.order());
        let first_loss = self.failures.iter().find(|failure| failure.is_loss() && failure.weight > Weight::Warning);
        if first_end.zip(first_loss).is_some_and(|(end, loss)| end.is_before(loss)) {
            network.retain(|failure| *failure.fault != RETRIES);
        }
        let mut verdict = match (network.first(), waits.first(), self.lone_exit()) {
            (Some(failure), _, exit) if exit.is_none() || failure.fault.drains => {
                network::explain(&network, &self.logs.roster)
            }
            (None, Some(wait), exit) if !exit.is_some_and(|exit| exit.is_before(wait)) => {
                hang::explain(&waits, &self.victims, &self.logs.roster)
            }
            _ => return None,
        };
        verdict.evidence.extend(self.with_role(Role::Scheduler).take(1).map(|stop| &stop.place));
        Some(verdict)
    }

    /// SIGABRT is also how a rank ends that has lost a peer.
    fn abort_signal(&self) -> Option<Verdict<'a>> {
        let loss = self.nameless_loss();
        let is_own = |abort: &&'a Finding| {
            is_abort_signal(abort)
                && self.loss_before(abort).is_none()
                && !loss.is_some_and(|loss| loss.is_before(abort))
        };
        let aborts: Vec<&Finding> = self.with_role(Role::Crash).filter(is_own).collect();
        Some(self.verdict_on(aborts.first()?, &aborts))
    }

    fn silent_exit(&self) -> Option<Verdict<'a>> {
        let cancel = self.with_role(Role::Cancel).next().filter(|cancel| cancel.who.rank.is_none());
        let exit = self.lone_exit().filter(|exit| !cancel.is_some_and(|cancel| cancel.is_before(exit)))?;
        let mut verdict = Verdict::new(&EXITED, &exit.what, [exit]).blaming(&[exit]);
        verdict.evidence.extend(self.last_words(exit, exit.who.rank));
        Some(Verdict { certain: false, ..verdict })
    }

    /// Slurm cancels a step whose task has failed too, so only a cancellation that comes first is a cause.
    fn cancellation(&self) -> Option<Verdict<'a>> {
        let first =
            self.failures.iter().find(|other| other.role() != Role::Ending && other.weight > Weight::Warning)?;
        (*first.fault == CANCELLED).then(|| Verdict::new(&CANCELLED, "", [*first]))
    }

    fn unexplained(&self) -> Verdict<'a> {
        let mut verdict = Verdict::new(&UNEXPLAINED, "", self.failures.iter().copied().take(3));
        verdict.evidence.extend(self.last_words(self.failures[0], None));
        Verdict { certain: false, ..verdict }
    }
}
