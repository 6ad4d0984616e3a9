//! Takes the GPUs through their probes, side by side and in step.

use std::thread;

use super::answer::Request;
use super::census::Target;
use super::probes::{Need, Probe, Run};
use super::row::{Finding, Grade, Row};
use super::worker::Worker;
use super::{Plan, siblings, trouble};
use crate::error::{Cause, Error, Result};
use crate::process::{spawn_scoped, threads};
use crate::sink::{Sink, Unit};

/// One GPU's way through the probes.
struct Lane<'a> {
    target: &'a Target,
    /// The one that has this GPU open.
    worker: Option<Worker>,
    /// Why the rest of its work is not tried.
    no_more_work: Option<String>,
    /// The same for NVML's readings.
    no_more_readings: Option<String>,
    rows: Vec<Row>,
}

pub struct Lanes<'a> {
    plan: &'a Plan,
    lanes: Vec<Lane<'a>>,
    /// One worker asks NVML about all GPUs, since starting it takes longer than the questions.
    reader: Option<Worker>,
    /// The one that opens GPUs in pairs.
    of_neighbours: Option<Worker>,
}

impl<'a> Lanes<'a> {
    pub fn new(plan: &'a Plan, targets: &'a [Target], reader: Option<Worker>) -> Self {
        let lane = |target| Lane { target, worker: None, no_more_work: None, no_more_readings: None, rows: Vec::new() };
        Self { plan, lanes: targets.iter().map(lane).collect(), reader, of_neighbours: None }
    }

    /// The rows of each GPU in turn.
    pub fn run(mut self, probes: &[&'static Probe], sink: &dyn Sink) -> Result<Vec<Row>> {
        let bar = sink.progress("checking the GPUs", probes.len() as u64, Unit::Steps);
        if probes.iter().any(|probe| probe.gives_work()) && !probes.iter().any(|probe| probe.name == "open") {
            // Whatever keeps the chosen probes from running is a failure, chosen or not.
            self.work(Probe::named("open"))?;
            self.lanes.iter_mut().for_each(|lane| lane.rows.retain(|row| row.finding.status == Grade::Fail));
        }
        for probe in probes {
            match probe.run {
                Run::Nvml(_) => self.read(probe)?,
                Run::Work(_) => self.work(probe)?,
                Run::Survey(_) | Run::Host(_) => {}
            }
            bar.advance(1);
        }
        Ok(self.lanes.into_iter().flat_map(|lane| lane.rows).collect())
    }

    fn read(&mut self, probe: &'static Probe) -> Result<()> {
        let patience = self.plan.patience_for(self.lanes.len());
        for lane in self.lanes.iter_mut().filter(|lane| lane.target.hidden.is_none() || !probe.needs(Need::OwnGpu)) {
            let finding = match &lane.no_more_readings {
                Some(reason) => Grade::Skip.because(reason),
                None => {
                    let reader = started(&mut self.reader, || Worker::start(1, patience))?;
                    match ask(reader, self.plan, probe, &[lane.target])? {
                        Ok(finding) => finding,
                        Err(error) => {
                            self.reader = None;
                            failure(probe, error, &mut lane.no_more_readings)?
                        }
                    }
                }
            };
            lane.rows.push(lane.target.row(probe.name, finding));
        }
        Ok(())
    }

    fn work(&mut self, probe: &'static Probe) -> Result<()> {
        let ours: Vec<usize> = (0..self.lanes.len()).filter(|&at| self.lanes[at].target.hidden.is_none()).collect();
        if probe.needs(Need::Neighbour) && ours.len() > 1 {
            // The worker that opens neighbours must have them to itself, since they may be in exclusive mode.
            self.lanes.iter_mut().for_each(|lane| lane.worker = None);
        }
        let findings: Vec<Finding> = match probe.needs(Need::Alone) || probe.needs(Need::Neighbour) {
            true => ours.iter().map(|&at| self.alone(probe, at)).collect::<Result<_>>()?,
            false => self.side_by_side(probe, &ours)?,
        };
        for (place, &at) in ours.iter().enumerate() {
            let others: Vec<&Finding> = findings[..place].iter().chain(&findings[place + 1..]).collect();
            let mut finding = findings[place].clone();
            if siblings::lagging(&finding, &others).is_some() {
                // A suspect is measured again, alone, before it is named.
                self.of_neighbours = None;
                finding = self.alone(probe, at)?;
                finding = siblings::lagging(&finding, &others).unwrap_or(finding);
            }
            let lane = &mut self.lanes[at];
            lane.rows.push(lane.target.row(probe.name, finding));
        }
        self.of_neighbours = None;
        Ok(())
    }

    fn alone(&mut self, probe: &'static Probe, at: usize) -> Result<Finding> {
        match probe.needs(Need::Neighbour) {
            true => self.with_neighbour(probe, at),
            false => Ok(self.side_by_side(probe, &[at])?.remove(0)),
        }
    }

    fn side_by_side(&mut self, probe: &'static Probe, chosen: &[usize]) -> Result<Vec<Finding>> {
        let (plan, start) = (self.plan, self.starter());
        let answers: Vec<Result<Result<Finding>>> = thread::scope(|scope| {
            let lanes = self.lanes.iter_mut().enumerate().filter(|(at, _)| chosen.contains(at));
            let mut asking = Vec::new();
            for (_, Lane { target, worker, no_more_work, .. }) in lanes {
                // Workers are started here, since each ends with the thread that started it.
                let next = match no_more_work {
                    Some(reason) => Err(Grade::Skip.because(reason)),
                    None => Ok(started(worker, &start)?),
                };
                asking.push(spawn_scoped(scope, move || match next {
                    Ok(worker) => ask(worker, plan, probe, &[target]),
                    Err(skipped) => Ok(Ok(skipped)),
                })?);
            }
            Ok::<_, Error>(asking.into_iter().map(|lane| lane.join().expect("a panic ends the process")).collect())
        })?;
        let judged = |(&at, answer): (&usize, Result<Result<Finding>>)| {
            answer?.or_else(|error| {
                // A fault spoils the context, so the next probe gets a new worker.
                let finding = failure(probe, error, &mut self.lanes[at].no_more_work);
                self.lanes[at].worker = None;
                finding
            })
        };
        chosen.iter().zip(answers).map(judged).collect()
    }

    /// The GPUs that are idle and sound form a ring.
    fn with_neighbour(&mut self, probe: &'static Probe, at: usize) -> Result<Finding> {
        let usable = |lane: &&Lane| {
            let sound = lane.no_more_work.is_none() && lane.rows.iter().all(|row| row.finding.status != Grade::Fail);
            sound && lane.target.can_work() && lane.target.busy().is_none()
        };
        let own = &self.lanes[at];
        if let Some(reason) = &own.no_more_work {
            return Ok(Grade::Skip.because(reason));
        }
        let Some(neighbour) = self.lanes[at + 1..].iter().chain(&self.lanes[..at]).find(usable) else {
            return Ok(Grade::Skip.because("there is no other GPU that is idle and sound"));
        };
        let (pair, start) = ([own.target, neighbour.target], self.starter());
        ask(started(&mut self.of_neighbours, start)?, self.plan, probe, &pair)?.or_else(|error| {
            self.of_neighbours = None;
            failure(probe, error, &mut self.lanes[at].no_more_work)
        })
    }

    fn starter(&self) -> impl Fn() -> Result<Worker> + use<> {
        let lanes = self.lanes.iter().filter(|lane| lane.target.hidden.is_none()).count().max(1);
        // Compiling kernels takes seconds of a CPU, which a job with more GPUs than CPUs must wait for.
        let for_cpus = self.plan.patience.saturating_mul(lanes.div_ceil(threads()) as u32);
        let patience = self.plan.patience_for(lanes).max(for_cpus);
        move || Worker::start((threads() / lanes).max(1), patience)
    }
}

fn started(slot: &mut Option<Worker>, start: impl Fn() -> Result<Worker>) -> Result<&mut Worker> {
    Ok(match slot {
        Some(worker) => worker,
        none => none.insert(start()?),
    })
}

fn ask(worker: &mut Worker, plan: &Plan, probe: &Probe, targets: &[&Target]) -> Result<Result<Finding>> {
    let doing = format!("running {} on {}", probe.name, targets[0].label());
    let (settings, targets) = (Box::new(plan.settings.clone()), targets.iter().copied().cloned().collect());
    worker.ask(&Request::Probe { name: probe.name.to_owned(), settings, targets }, &doing)
}

/// A hang would only recur, so it ends the GPU's probes of that kind, as does a GPU that does not open.
fn failure(probe: &Probe, error: Error, no_more: &mut Option<String>) -> Result<Finding> {
    let error = trouble::blame(error)?;
    if probe.name == "open" || error.cause == Cause::Hung {
        *no_more = Some(format!("not tried, since {} failed", probe.name));
    }
    Ok(Grade::Fail.because(error))
}
