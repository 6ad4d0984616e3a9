//! A verdict on the node. This process only directs: all that touches a driver runs in a [`worker`].

mod answer;
mod baseline;
mod burn;
mod census;
mod health;
mod host;
mod probe;
mod row;
mod speed;
mod survey;
mod work;
mod worker;

pub use answer::serve;
pub use baseline::Baseline;
pub use probe::{Probe, Selector};
pub use row::{Grade, Row, Verdict};
pub use worker::FLAG as WORKER_FLAG;

use std::path::PathBuf;
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::device::Choice;
use crate::error::{Error, Result, Status};
use crate::process::threads;
use crate::process::worker::Worker;
use crate::sink::{Progress, Sink, Unit};
use answer::Request;
use census::{Census, Target, Views};
use row::Finding;

/// Files that container runtimes leave at the root.
const CONTAINER_SIGNS: [&str; 3] = [".dockerenv", "run/.containerenv", ".singularity.d"];

/// What the probes need to know.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// Where `sys`, `proc` and `dev` are.
    pub root: PathBuf,
    pub baseline: Baseline,
    pub burn: Duration,
}

pub struct Plan {
    pub choice: Choice,
    /// In order.
    pub probes: Vec<Probe>,
    pub expected_gpus: Option<usize>,
    /// How long one phase of a probe may take.
    pub patience: Duration,
    pub settings: Settings,
}

impl Plan {
    pub fn run(&self, sink: &dyn Sink) -> Result<Verdict> {
        let (of_host, of_gpus): (Vec<Probe>, Vec<Probe>) = self.probes.iter().partition(|probe| probe.on_host());
        let (mut rows, mut untested) = (Vec::new(), None);
        if self.choice == Choice::Cpu {
            rows.extend(of_gpus.iter().map(|&probe| Row::of_node(probe, Grade::Skip.because("--device is cpu"))));
        } else if !of_gpus.is_empty() {
            rows = self.gpu_rows(sink)?;
        }
        let active = || rows.iter().filter(|row| row.name.is_active());
        if active().all(|row| row.finding.status == Grade::Skip) {
            untested = active().next().map(|row| row.finding.reason.clone());
        }
        let bar = sink.progress("checking the host", of_host.len() as u64, Unit::Steps);
        for probe in of_host {
            // A worker each, since MPI brings a UCX of its own.
            let request = Request::Host(probe, self.settings.clone());
            let answer = worker::start(threads(), self.patience)?.ask(&request, &format!("running {probe}"));
            rows.push(Row::of_node(probe, answer.unwrap_or_else(|error| Grade::Fail.because(error))));
            bar.advance(1);
        }
        Ok(Verdict::of(rows, untested.as_deref()))
    }

    fn gpu_rows(&self, sink: &dyn Sink) -> Result<Vec<Row>> {
        // These stay to the end: without persistence mode, the driver shuts a GPU down when its last user goes.
        let start = || worker::start(1, self.patience);
        let mut surveyors = [start()?, start()?, start()?];
        let expected = self.expected_gpus.or(self.settings.baseline.least(Probe::GpuCount).map(|count| count as usize));
        let Census { driver, nvml, count, mut targets, mut others } = self.survey(&mut surveyors).census(expected);

        let none_because = if count.figure == Some(0.0) && driver.status == Grade::Skip {
            "this node has no GPU"
        } else {
            &driver.reason
        }
        .to_owned();
        if let Choice::Gpu(chosen) = self.choice {
            if let Some(ordinal) = chosen {
                targets.retain(|target| target.ordinal == chosen);
                others.clear();
                if targets.is_empty() && driver.status == Grade::Pass {
                    return Err(Error::unavailable(format!("there is no gpu:{ordinal}: {}", driver.reason)));
                }
            }
            let mut findings = [&driver, &nvml, &count].into_iter().chain(others.iter().map(|row| &row.finding));
            if targets.is_empty() && findings.all(|finding| finding.status != Grade::Fail) {
                return Err(Error::unavailable(format!("there is no GPU to check: {none_because}")));
            }
        }

        // Whatever keeps the chosen probes from running is a failure, chosen or not.
        let of_each: Vec<Probe> = self.probes.iter().copied().filter(|probe| probe.on_each_gpu()).collect();
        let [active, passive] = [true, false].map(|active| of_each.iter().any(|probe| probe.is_active() == active));
        let of_node = [(Probe::Driver, driver, active), (Probe::Nvml, nvml, passive), (Probe::GpuCount, count, false)];
        let shown = |(probe, finding, needed): (Probe, Finding, bool)| {
            (self.probes.contains(&probe) || needed && finding.status == Grade::Fail)
                .then(|| Row::of_node(probe, finding))
        };
        let mut rows: Vec<Row> = of_node.into_iter().filter_map(shown).collect();
        if targets.is_empty() {
            rows.extend(of_each.iter().map(|&probe| Row::of_node(probe, Grade::Skip.because(&none_because))));
        }
        if !of_each.is_empty() {
            rows.extend(self.side_by_side(&targets, &of_each, sink));
            rows.extend(others);
        }
        Ok(rows)
    }

    fn survey(&self, [for_bus, for_nvml, for_cuda]: &mut [Worker; 3]) -> Views {
        thread::scope(|scope| {
            let bus =
                scope.spawn(|| for_bus.ask(&Request::Bus(self.settings.clone()), "opening the GPUs' device files"));
            let nvml = scope.spawn(|| for_nvml.ask(&Request::Nvml, "starting NVML"));
            Views {
                cuda: for_cuda.ask(&Request::Cuda, "starting the CUDA driver"),
                bus: bus.join().expect("a panic ends the process"),
                nvml: nvml.join().expect("a panic ends the process"),
                visible: std::env::var("CUDA_VISIBLE_DEVICES").ok(),
                in_container: CONTAINER_SIGNS.iter().any(|sign| self.settings.root.join(sign).exists()),
            }
        })
    }

    fn side_by_side(&self, targets: &[Target], probes: &[Probe], sink: &dyn Sink) -> Vec<Row> {
        let bar = &*sink.progress("checking the GPUs", (targets.len() * probes.len()) as u64, Unit::Steps);
        let (meeting, turn) = (&Barrier::new(targets.len()), &Mutex::new(()));
        let check = |target| {
            let mut lane = Lane {
                plan: self,
                target,
                lanes: targets.len(),
                bar,
                worker: None,
                given_up: [None, None],
                rows: Vec::new(),
            };
            if probes.iter().any(|probe| probe.is_active()) && !probes.contains(&Probe::Open) {
                lane.run(Probe::Open);
                lane.rows.retain(|row| row.finding.status == Grade::Fail);
            }
            for stage in probes.chunk_by(|a, b| a.takes_turns() == b.takes_turns()) {
                meeting.wait();
                let _alone = stage[0].takes_turns().then(|| turn.lock());
                stage.iter().for_each(|&probe| lane.run(probe));
            }
            lane.rows
        };
        thread::scope(|scope| {
            let lanes: Vec<_> = targets.iter().map(|target| scope.spawn(move || check(target))).collect();
            lanes.into_iter().flat_map(|lane| lane.join().expect("a panic ends the process")).collect()
        })
    }
}

/// One GPU's way through the probes.
struct Lane<'a> {
    plan: &'a Plan,
    target: &'a Target,
    /// How many share the CPUs.
    lanes: usize,
    bar: &'a dyn Progress,
    worker: Option<Worker>,
    /// Why the rest of the passive probes, and of the active ones, are not tried.
    given_up: [Option<String>; 2],
    rows: Vec<Row>,
}

impl Lane<'_> {
    fn run(&mut self, probe: Probe) {
        let kind = usize::from(probe.is_active());
        let finding = match self.given_up[kind].clone() {
            Some(reason) => Grade::Skip.because(reason),
            None => self.ask(probe).unwrap_or_else(|error| {
                // A fault spoils the context, so the next probe gets a new worker. A hang would only recur.
                self.worker = None;
                if probe == Probe::Open || error.status == Status::TimedOut {
                    self.given_up[kind] = Some(format!("not tried, since {probe} failed"));
                }
                Grade::Fail.because(error)
            }),
        };
        self.rows.push(self.target.row(probe, finding));
        self.bar.advance(1);
    }

    fn ask(&mut self, probe: Probe) -> Result<Finding> {
        // Compiling kernels takes seconds of a CPU, which a job with more GPUs than CPUs must wait for.
        let patience = self.plan.patience * self.lanes.div_ceil(threads()) as u32;
        let worker = match &mut self.worker {
            Some(worker) => worker,
            none => none.insert(worker::start((threads() / self.lanes).max(1), patience)?),
        };
        let request = Request::Gpu(probe, self.plan.settings.clone(), Box::new(self.target.clone()));
        worker.ask(&request, &format!("running {probe} on {}", self.target.label()))
    }
}
