//! The life of a rank that has company: meeting, choosing a back end, running, speaking and leaving.

use super::choice::Equipped;
use super::over_mpi::OverMpi;
use super::over_nccl::OverNccl;
use super::{Carrier, Job, Outcome, Over, Wish};
use crate::device::Gpu;
use crate::error::{Cause, Error, Result, Status};
use crate::net::group::{Agreement, Group, Kind, Launcher, Met, Orders, Sentry, Venue};
use crate::net::mpi::{self, World};
use crate::process::Diversion;
use crate::sink::Sink;

/// Gives the status of an outcome and, if told that this rank speaks for all, prints it.
pub type Speaker<'a> = &'a dyn Fn(Result<Outcome>, bool) -> Status;

pub struct Rank<'a> {
    pub job: &'a Job,
    pub wish: &'a Wish,
    pub launcher: Option<Launcher>,
    pub orders: Orders,
    pub speak: Speaker<'a>,
    pub sink: &'a dyn Sink,
}

impl Rank<'_> {
    /// Whether to meet through MPI and look for no venue. Talking to an `mpirun` rules out MPI, which may yet be needed.
    pub fn starts_with_mpi(&self) -> bool {
        let is_untold = |launcher: Launcher| !Venue::is_implied(&launcher);
        match self.wish.over {
            Some(Over::Nccl) => false,
            Some(_) => self.launcher.is_none_or(|launcher| is_untold(launcher) || launcher.kind == Kind::Torchrun),
            None => self.launcher.is_some_and(is_untold) && mpi::probe(None).is_ok(),
        }
    }

    pub fn run_from_mpi(&self) -> Result<Status> {
        let gpu = self.wish.gpu_for_mpi(self.local_rank());
        let mut world = World::join(self.wish.mpi_library.as_deref())?;
        let sentry = Sentry::post(Venue::among(&mut world)?, self.orders)?;
        world.report_to(sentry.pulse());
        let status = match self.wish.may_use_nccl().then(|| self.wish.equip(&mut world)) {
            Some(Ok(equipped)) => self.over_nccl(&mut world, &sentry, &equipped),
            unequipped => self.over_mpi(&mut world, &sentry, gpu, unequipped.and_then(Result::err)),
        };
        world.finalize(self.sink, || Ok(status))
    }

    pub fn run_at(&self, venue: Venue) -> Result<Status> {
        let sentry = Sentry::post(venue, self.orders)?;
        let mut why_not_nccl = None;
        if self.wish.may_use_nccl() {
            let mut met = Met::gather(&sentry)?;
            match self.wish.equip(&mut met) {
                Ok(equipped) => return Ok(self.over_nccl(&mut met, &sentry, &equipped)),
                Err(error) if self.wish.over.is_none() && self.offers_mpi() => why_not_nccl = Some(error),
                Err(error) => return Ok(self.conclude(&mut met, &sentry, Err(error))),
            }
        }
        // Some libraries look for a GPU's context as they start.
        let gpu = self.wish.gpu_for_mpi(self.local_rank());
        let joined = World::join_under(self.wish.mpi_library.as_deref(), &sentry.pulse());
        let mut world = joined.unwrap_or_else(|error| sentry.fail(with_reason(error, why_not_nccl.as_ref())));
        let status = self.over_mpi(&mut world, &sentry, gpu, why_not_nccl);
        world.finalize(self.sink, || Ok(status))
    }

    fn offers_mpi(&self) -> bool {
        self.launcher.is_some_and(|launcher| launcher.kind != Kind::Torchrun)
    }

    fn local_rank(&self) -> usize {
        self.launcher.and_then(|launcher| launcher.local_rank.or(launcher.rank)).unwrap_or(0)
    }

    fn over_mpi(&self, world: &mut World, sentry: &Sentry, gpu: Result<Option<Gpu>>, why_not: Option<Error>) -> Status {
        let outcome = self.require_one_job(world).and_then(|()| {
            let gpu = world.agree(gpu)?;
            let outcome = self.job.run(&mut OverMpi::new(world, self.job, gpu.as_ref())?, self.sink)?;
            Ok(Outcome {
                gpu: gpu.map(|gpu| gpu.info.name),
                why_not_nccl: why_not.map(|error| error.message),
                ..outcome
            })
        });
        self.conclude(world, sentry, outcome)
    }

    fn over_nccl(&self, group: &mut dyn Group, sentry: &Sentry, equipped: &Equipped) -> Status {
        let opened = self.require_one_job(group).and_then(|()| group.agree(Gpu::open(equipped.ordinal)));
        let gpu = match opened {
            Ok(gpu) => gpu,
            Err(error) => return self.conclude(group, sentry, Err(error)),
        };
        // NCCL logs to stdout.
        let diversion = Diversion::of_stdout();
        let mut carrier = match OverNccl::new(group, self.job, equipped, &gpu, sentry.pulse()) {
            Ok(carrier) => carrier,
            Err(error) => {
                drop(diversion);
                return self.conclude(group, sentry, Err(error));
            }
        };
        let outcome = self.job.run(&mut carrier, self.sink);
        drop(diversion);
        let outcome = outcome.map(|outcome| Outcome { gpu: Some(gpu.info.name.clone()), ..outcome });
        let status = self.conclude(carrier.group(), sentry, outcome);
        // It may do so to the last.
        std::mem::forget(Diversion::of_stdout());
        carrier.close();
        status
    }

    /// Ranks that were started by hand may differ, and would then wait for each other or overrun their buffers.
    fn require_one_job(&self, group: &mut dyn Group) -> Result<()> {
        let first: Job = group.share((group.rank() == 0).then(|| self.job.clone()))?;
        let differs = Error::new("the collective, type, sizes or iterations differ from those of rank 0");
        group.agree(if first == *self.job { Ok(()) } else { Err(differs.hint("give every rank the same options")) })
    }

    /// Rank 0 speaks for all, and before any rank exits: a launcher kills the rest once one fails.
    fn conclude(&self, group: &mut dyn Group, sentry: &Sentry, outcome: Result<Outcome>) -> Status {
        let outcome = match outcome {
            Err(error) if error.cause != Cause::Agreed => sentry.fail(error),
            outcome => outcome,
        };
        let status = (self.speak)(outcome, group.rank() == 0);
        sentry.dismiss_after(|| group.barrier());
        status
    }
}

fn with_reason(error: Error, why_not_nccl: Option<&Error>) -> Error {
    match why_not_nccl {
        Some(reason) => Error { message: format!("{error}; nor can NCCL be used: {reason}"), ..error },
        None => error,
    }
}
