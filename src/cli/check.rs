use std::path::PathBuf;
use std::time::Duration;

use super::bench::DeviceArgs;
use super::{Format, Ui, values};
use crate::device::Choice;
use crate::error::{Result, Status, bail};
use crate::node::check::{self, Baseline, Grade, Plan, Probe, Row, Selector, Settings};
use crate::report::Table;
use crate::spelling::{figure, printable};

/// Give a verdict on this node: its GPUs, memory, links and libraries
///
/// Each row is pass, warn, fail or skip. A fail exits 1, and the last line is a reason fit for a
/// drain message. If every chosen probe skips, the status is 3. Hidden GPUs are skipped, and so is
/// the speed of a busy one. It needs no root.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hpcx check --expect-gpus 8
  hpcx check --deep --burn 60s --baseline good.json
  hpcx check --only ecc,nvlink,infiniband")]
pub struct Args {
    /// Fail if the node has fewer GPUs; those hidden from this process count
    #[arg(long, value_name = "N", value_parser = values::count_in(0..=1024))]
    expect_gpus: Option<usize>,

    /// Also test 90% of each GPU's free memory
    #[arg(long)]
    deep: bool,

    /// Also repeat verified work for this long, and watch the clocks
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    burn: Option<Duration>,

    /// Take expectations from a good node's saved `check --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Run only these probes; gpu, primitives and host are groups
    #[arg(long, value_name = "PROBE", value_delimiter = ',', value_parser = values::one_of(&Selector::ALL))]
    only: Vec<Selector>,

    /// Leave out these probes or groups
    #[arg(long, value_name = "PROBE", value_delimiter = ',', value_parser = values::one_of(&Selector::ALL))]
    #[arg(hide_possible_values = true)]
    skip: Vec<Selector>,

    /// Fail a probe that makes no progress for this long
    #[arg(long, value_name = "DURATION", default_value = "25s", value_parser = values::duration)]
    probe_timeout: Duration,

    /// Read sys, proc and dev below this folder
    #[arg(long, value_name = "DIR", default_value = "/")]
    sysroot: PathBuf,

    #[command(flatten)]
    device: DeviceArgs,

    /// Run the probes that another hpcx sends
    #[arg(long = check::WORKER_FLAG, hide = true)]
    worker: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    if args.worker {
        return check::serve().map(|()| Status::Yes);
    }
    let verdict = plan(args)?.run(ui)?;
    match ui.format {
        Format::Json => ui.json("check", &verdict, &verdict.measurements)?,
        format => ui.table(&table(&verdict.checks, format == Format::Csv))?,
    }
    if ui.format == Format::Table {
        ui.line(printable(&verdict.reason))?;
    } else if verdict.status != Grade::Pass {
        ui.note(&verdict.reason);
    }
    Ok(verdict.exit_status())
}

fn plan(args: Args) -> Result<Plan> {
    let named = |probe| args.only.contains(&Selector::One(probe));
    if named(Probe::Burn) && args.burn.is_none() {
        bail!("--only burn does not say for how long"; "add --burn 60s");
    } else if args.device.device == Choice::Cpu && (args.deep || args.burn.is_some() || args.expect_gpus.is_some()) {
        bail!("--deep, --burn and --expect-gpus are about GPUs, and --device is cpu"; "leave out --device cpu");
    } else if !args.sysroot.is_dir() {
        bail!("--sysroot {} is not a folder", args.sysroot.display());
    }
    let wanted = |&probe: &Probe| match probe {
        Probe::DeepMemory => args.deep || named(probe),
        Probe::Burn => args.burn.is_some(),
        Probe::GpuCount if args.expect_gpus.is_some() => true,
        _ => args.only.is_empty() || args.only.iter().any(|only| only.covers(probe)),
    };
    let kept = |&probe: &Probe| !args.skip.iter().any(|skip| skip.covers(probe));
    let probes: Vec<Probe> = Probe::ALL.into_iter().filter(wanted).filter(kept).collect();
    if probes.is_empty() {
        bail!("--skip leaves no probe to run");
    }
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
    let settings = Settings { root: args.sysroot, baseline, burn: args.burn.unwrap_or_default() };
    Ok(Plan {
        choice: args.device.device,
        probes,
        expected_gpus: args.expect_gpus,
        patience: args.probe_timeout,
        settings,
    })
}

fn table(rows: &[Row], exact: bool) -> Table {
    let mut table = Table::new(["name", "device", "status", "figure", "unit", "expected", "reason", "device_id"]);
    for Row { name, device, device_id, finding } in rows {
        let spell = |value: f64| if exact || value.fract() == 0.0 { value.to_string() } else { figure(value) };
        let cells = [
            Some(name.to_string()),
            device.clone(),
            Some(finding.status.to_string()),
            finding.figure.map(spell),
            finding.unit.clone(),
            finding.expected.clone(),
            Some(finding.reason.clone()),
            device_id.clone().filter(|_| exact),
        ];
        table.row(cells.map(Option::unwrap_or_default));
    }
    table
}
