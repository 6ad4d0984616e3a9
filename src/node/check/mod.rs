//! A verdict on the node. This process only directs: all that touches a driver runs in a [`worker`].

mod answer;
mod baseline;
mod census;
mod facts;
mod lanes;
mod probes;
mod row;
mod siblings;
mod state;
mod survey;
mod sysfs;
mod trouble;
mod visible;
mod worker;

pub use answer::serve;
pub use baseline::Baseline;
pub use probes::kernel_log::{self, KernelLog};
pub use probes::{PROBES, Probe, Selector};
pub use row::{Grade, Row, Verdict};
pub use state::State;
pub use worker::FLAG as WORKER_FLAG;

use std::ffi::OsString;
use std::path::Path;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::device::Choice;
use crate::error::{Error, Result, Status};
use crate::process::{spawn_scoped, threads};
use crate::sink::{Sink, Unit};
use answer::Request;
use census::{Census, Views};
use lanes::Lanes;
use probes::Run;
use survey::Managed;
use visible::Visible;
use worker::Worker;

/// What the probes need to know. Paths are `OsString`s, which reach a worker whatever their bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// Where `sys`, `proc` and `dev` are.
    pub root: OsString,
    pub baseline: Baseline,
    pub state: State,
    pub burn: Duration,
    pub kernel_log: KernelLog,
    pub mounts: Vec<OsString>,
    /// RDMA adapters and ports that are not in use by design.
    pub spare_ports: Vec<String>,
}

impl Settings {
    fn root(&self) -> &Path {
        Path::new(&self.root)
    }
}

pub struct Plan {
    pub choice: Choice,
    /// In order.
    pub probes: Vec<&'static Probe>,
    pub expected_gpus: Option<usize>,
    /// How long one phase of a probe may take.
    pub patience: Duration,
    pub settings: Settings,
}

impl Plan {
    /// An error is trouble of our own, or a request that cannot be met. What is wrong with the node is in the verdict.
    pub fn run(&self, sink: &dyn Sink) -> Result<Verdict> {
        trouble::require_room_to_start()?;
        let (of_host, of_gpus): (Vec<&Probe>, Vec<&Probe>) = self.probes.iter().partition(|probe| probe.on_host());
        let (mut rows, managed) = if self.choice == Choice::Cpu || of_gpus.is_empty() {
            (skipped(&of_gpus, "--device is cpu").collect(), Managed::default())
        } else {
            self.gpu_rows(&of_gpus, sink)?
        };
        let work = || rows.iter().filter(|row| Probe::named(row.name).gives_work());
        let untested = work().next().filter(|_| work().all(|row| row.finding.status == Grade::Skip));
        // A hidden GPU has its `open` row even where no work was asked for.
        let untested = untested.filter(|_| of_gpus.iter().any(|probe| probe.gives_work()));
        let untested = untested.map(|row| row.finding.reason.clone());

        let bar = sink.progress("checking the host", of_host.len() as u64, Unit::Steps);
        for &Probe { name, .. } in of_host {
            let settings = Box::new(self.settings.clone());
            let request = Request::Probe { name: name.to_owned(), settings, targets: Vec::new() };
            let answer = Worker::start(threads(), self.patience)?.ask(&request, &format!("running {name}"))?;
            rows.push(Row::of_node(
                name,
                answer.or_else(|error| trouble::blame(error).map(|e| Grade::Fail.because(e)))?,
            ));
            bar.advance(1);
        }
        Ok(Verdict::of(rows, untested.as_deref(), facts::of(self.settings.root(), &managed)))
    }

    /// The driver starts GPUs one after another, which takes seconds each without persistence mode.
    fn patience_for(&self, gpus: usize) -> Duration {
        self.patience.saturating_mul(gpus.div_ceil(2).max(1) as u32)
    }

    fn gpu_rows(&self, probes: &[&'static Probe], sink: &dyn Sink) -> Result<(Vec<Row>, Managed)> {
        let gives_work = probes.iter().any(|probe| probe.gives_work());
        let expected = self.expected_gpus.or(self.settings.baseline.gpu_count());
        let patience = self.patience_for(survey::gpus_on_bus(self.settings.root()).len().max(expected.unwrap_or(0)));
        // These stay to the end: without persistence mode, the driver shuts a GPU down when its last user goes.
        let start = || Worker::start(1, patience);
        let mut surveyors = [start()?, start()?, start()?];
        let wants_cuda = gives_work || probes.iter().any(|probe| probe.name == "driver");
        let views = self.survey(&mut surveyors, wants_cuda, gives_work)?;
        let mut census = views.census(expected)?;
        if census.fails() && (views.cuda.is_err() || views.nvml.is_err()) {
            trouble::require_room_for_a_driver()?;
        }
        self.narrow(&mut census)?;

        // Whatever keeps the chosen probes from running is a failure, chosen or not.
        let of_each: Vec<&Probe> = probes.iter().copied().filter(|p| !matches!(p.run, Run::Survey(_))).collect();
        let reads = of_each.iter().any(|probe| !probe.gives_work());
        let shown = |probe: &Probe| {
            let Run::Survey(finding) = probe.run else { return None };
            let needed = probe.name == "driver" && !of_each.is_empty() || probe.name == "nvml" && reads;
            let chosen = probes.iter().any(|chosen| chosen.name == probe.name);
            let finding = finding(&census);
            (chosen || needed && finding.status == Grade::Fail).then(|| Row::of_node(probe.name, finding.clone()))
        };
        let mut rows: Vec<Row> = PROBES.iter().filter_map(shown).collect();
        let without_target = |probe: &&Probe| match probe.gives_work() || probe.needs(probes::Need::OwnGpu) {
            true => census.targets.iter().all(|target| target.hidden.is_some()),
            false => census.targets.is_empty(),
        };
        rows.extend(skipped(&Vec::from_iter(of_each.iter().copied().filter(without_target)), &census.why_none()));
        if !of_each.is_empty() {
            let [_for_bus, for_nvml, _for_cuda] = surveyors;
            rows.extend(Lanes::new(self, &census.targets, views.nvml.is_ok().then_some(for_nvml)).run(&of_each, sink)?);
            rows.extend(census.others);
        }
        Ok((rows, views.nvml.unwrap_or_default()))
    }

    /// Unless `wants_cuda`, its driver is started only if NVML cannot tell how it would number the GPUs.
    fn survey(&self, [for_bus, for_nvml, for_cuda]: &mut [Worker; 3], wants_cuda: bool, settle: bool) -> Result<Views> {
        let mut ask_cuda = || for_cuda.ask(&Request::Cuda, "starting the CUDA driver");
        let (bus, nvml, cuda) = thread::scope(|scope| {
            let request = Request::Bus(Box::new(self.settings.clone()));
            let bus = spawn_scoped(scope, move || for_bus.ask(&request, "opening the GPUs' device files"))?;
            let nvml = spawn_scoped(scope, || for_nvml.ask::<Managed>(&Request::Nvml { settle }, "starting NVML"))?;
            let cuda = wants_cuda.then(&mut ask_cuda);
            let (bus, nvml) = (bus.join(), nvml.join());
            Ok::<_, Error>((bus.expect("a panic ends the process"), nvml.expect("a panic ends the process"), cuda))
        })?;
        let (root, nvml, visible) = (self.settings.root(), nvml?, Visible::from_environment());
        let foreseen = || visible.foresee(nvml.as_ref().ok()?).map(|cuda| Ok(Ok(cuda)));
        let cuda = cuda.or_else(foreseen).unwrap_or_else(ask_cuda)?;
        let foreign_mps = cuda.is_err() && survey::has_foreign_mps_server(root);
        Ok(Views { bus: bus?, nvml, cuda, visible, in_container: sysfs::in_container(root), foreign_mps })
    }

    /// Keeps to what `--device` asks for.
    fn narrow(&self, census: &mut Census) -> Result<()> {
        let Choice::Gpu(chosen) = self.choice else { return Ok(()) };
        if let Some(ordinal) = chosen {
            census.targets.retain(|target| target.ordinal == chosen);
            census.others.clear();
            if census.targets.is_empty() && census.driver.status == Grade::Pass {
                return Err(Error::unavailable(format!("there is no gpu:{ordinal}: {}", census.driver.reason)));
            }
        }
        if census.targets.iter().all(|target| target.hidden.is_some()) && !census.fails() {
            return Err(Error::with_status(
                Status::Unavailable,
                format!("there is no GPU to check: {}", census.why_none()),
            ));
        }
        Ok(())
    }
}

fn skipped(probes: &[&'static Probe], reason: &str) -> impl Iterator<Item = Row> {
    probes.iter().map(move |probe| Row::of_node(probe.name, Grade::Skip.because(reason)))
}
