use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::bench::DeviceArgs;
use super::{Format, Ui, values};
use crate::data::Destination;
use crate::device::Choice;
use crate::error::{Context, Error, Result, Status, bail};
use crate::node::check::{
    self, Baseline, Grade, KernelLog, PROBES, Plan, Probe, Row, Selector, Settings, State, Verdict, kernel_log,
};
use crate::process;
use crate::report::{Gauge, Metrics, Table};
use crate::sink::Sink;
use crate::spelling::{figure, printable};

/// Give a verdict on this node: its GPUs, memory, links, kernel log, disks and libraries
///
/// Each row is pass, warn, fail or skip. A fail exits 1, and the last line is a reason fit for a
/// drain message. If every chosen probe skips, the status is 3. Hidden GPUs are skipped, and so is
/// the speed of a busy one. It needs no root.
#[derive(clap::Args)]
pub struct Args {
    /// Fail if the node has fewer GPUs; those hidden from this process count
    #[arg(long, value_name = "N", value_parser = values::count_in(0..=1024))]
    expect_gpus: Option<usize>,

    /// Also test 90% of each GPU's free memory
    #[arg(long)]
    deep: bool,

    /// Also hold each GPU at its power limit for this long, with verified work, and watch the clocks
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    burn: Option<Duration>,

    /// Take expectations from a good node's saved `check --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Keep error counters in this file, and judge their rise since the last run
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// A fault in the kernel's log fails for this long, and then warns
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = values::duration)]
    since: Duration,

    /// Judge all of this saved kmsg, dmesg or syslog in place of the node's log
    #[arg(long, value_name = "FILE")]
    kernel_log: Option<PathBuf>,

    /// Folders that must be writable and not full, besides /dev/shm and the temporary one
    #[arg(long, value_name = "DIR", value_delimiter = ',')]
    mounts: Vec<PathBuf>,

    /// Leave out these RDMA adapters or ports, such as mlx5_2 or mlx5_3/1
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    spare_ports: Vec<String>,

    /// Print one line: the first fault, or else the first warning
    #[arg(long)]
    brief: bool,

    /// Exit as Nagios expects (0 ok, 1 warning, 2 critical, 3 unknown), with one line for a table
    #[arg(long)]
    nagios: bool,

    /// Run only these probes; gpu, primitives, host and passive are groups
    #[arg(long, value_name = "PROBE", value_delimiter = ',', value_parser = values::one_of(Selector::all().leak()))]
    only: Vec<Selector>,

    /// Leave out these probes or groups
    #[arg(long, value_name = "PROBE", value_delimiter = ',', value_parser = values::one_of(Selector::all().leak()))]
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
    let outcome = verdict(&args, ui).and_then(|verdict| print(&verdict, &args, ui).map(|()| verdict));
    match (outcome, args.nagios) {
        (outcome, false) => Ok(outcome?.exit_status()),
        (Ok(verdict), true) => Ok(of_nagios(verdict.status)),
        (Err(error), true) => {
            // Nagios shows stdout alone.
            if ui.format == Format::Table {
                ui.line(for_nagios(&format!("UNKNOWN: {}", error.message.replace('\n', " "))))?;
            }
            Err(error)
        }
    }
}

/// To Nagios, status 2 is a critical node. So with `--nagios` every error is status 3, even one in the other `words`.
pub fn heed_nagios(words: &[OsString]) -> bool {
    let asked = ["check", "--nagios"].iter().all(|wanted| words.iter().any(|word| word == wanted));
    if asked {
        process::exit_errors_with(of_nagios(Grade::Skip));
    }
    asked
}

pub fn misuse(usage: &clap::Error) -> Error {
    Error::new(usage.to_string().trim_start_matches("error: ").trim_end())
}

/// Nagios gives our numbers meanings of its own.
fn of_nagios(grade: Grade) -> Status {
    match grade {
        Grade::Pass => Status::Yes,
        Grade::Warn => Status::No,
        Grade::Fail => Status::Failed,
        Grade::Skip => Status::Unavailable,
    }
}

/// To Nagios, a bar starts the figures.
fn for_nagios(line: &str) -> String {
    printable(line).replace('|', "/")
}

fn verdict(args: &Args, ui: &Ui) -> Result<Verdict> {
    if args.brief && ui.format != Format::Table {
        bail!("--brief prints one line of text"; "leave out --format and --json");
    }
    let (plan, state_file) = (plan(args)?, args.state.as_deref().map(Destination::new).transpose()?);
    let verdict = plan.run(ui)?;
    // A disk that has filled up must not cost the verdict.
    if let Some(Err(error)) = state_file.map(|file| plan.settings.state.save(&verdict.counters, &file)) {
        ui.warn(&error.message);
    }
    Ok(verdict)
}

fn print(verdict: &Verdict, args: &Args, ui: &Ui) -> Result<()> {
    match ui.format {
        Format::Table if args.nagios => return ui.line(for_nagios(&verdict.brief())),
        Format::Table if args.brief => return ui.line(printable(&verdict.brief())),
        Format::Json if ui.prometheus => ui.print(|out| write!(out, "{}", metrics(verdict)))?,
        Format::Json => ui.json("check", verdict, &verdict.measurements)?,
        format => ui.table(&table(&verdict.checks, format == Format::Csv))?,
    }
    if ui.format == Format::Table {
        ui.line(printable(&verdict.reason))?;
    } else if verdict.status != Grade::Pass {
        ui.note(&verdict.reason);
    }
    Ok(())
}

fn plan(args: &Args) -> Result<Plan> {
    let named = |probe| args.only.contains(&Selector::One(probe));
    if named("burn") && args.burn.is_none() {
        bail!("--only burn does not say for how long"; "add --burn 60s");
    } else if args.device.device == Choice::Cpu && (args.deep || args.burn.is_some() || args.expect_gpus.is_some()) {
        bail!("--deep, --burn and --expect-gpus are about GPUs, and --device is cpu"; "leave out --device cpu");
    } else if !args.sysroot.is_dir() {
        bail!("--sysroot {} is not a folder", args.sysroot.display());
    }
    // One that cannot be entered would look like a node without devices.
    args.sysroot.join(".").metadata().with_context(|| format!("--sysroot {}", args.sysroot.display()))?;
    let wanted = |probe: &&Probe| match probe.name {
        "deep-memory" => args.deep || named(probe.name),
        "burn" => args.burn.is_some(),
        "gpu-count" if args.expect_gpus.is_some() => true,
        "kernel-log" if args.kernel_log.is_some() => true,
        "disks" if !args.mounts.is_empty() => true,
        _ => args.only.is_empty() || args.only.iter().any(|only| only.covers(probe)),
    };
    let kept = |probe: &&Probe| !args.skip.iter().any(|skip| skip.covers(probe));
    let probes: Vec<&Probe> = PROBES.iter().filter(wanted).filter(kept).collect();
    let is_skipped = |name| !probes.iter().any(|probe| probe.name == name);
    if probes.is_empty() {
        bail!("--skip leaves no probe to run");
    } else if args.kernel_log.is_some() && is_skipped("kernel-log") {
        bail!("--skip leaves out kernel-log, so the file of --kernel-log would not be judged");
    } else if !args.mounts.is_empty() && is_skipped("disks") {
        bail!("--skip leaves out disks, so --mounts would not be examined");
    }
    let settings = Settings {
        root: args.sysroot.clone().into(),
        baseline: args.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default(),
        state: args.state.as_deref().map(State::read).transpose()?.unwrap_or_default(),
        burn: args.burn.unwrap_or_default(),
        kernel_log: args.kernel_log.as_deref().map_or(Ok(KernelLog::Live(args.since)), kernel_log::read_saved)?,
        mounts: args.mounts.iter().map(Into::into).collect(),
        spare_ports: args.spare_ports.clone(),
    };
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

fn metrics(verdict: &Verdict) -> Metrics {
    const STATUS: Gauge = ("hpcx_check_status", "The verdict on the node: 0 pass, 1 warn, 2 fail, 3 skip.");
    const TIME: Gauge = ("hpcx_check_timestamp_seconds", "When the check ended.");
    const FACTS: Gauge = ("hpcx_check_info", "What should be the same on like nodes.");
    const OF_PROBE: Gauge = ("hpcx_check_probe_status", "The grade of a probe: 0 pass, 1 warn, 2 fail, 3 skip.");
    const FIGURE: Gauge = ("hpcx_check_probe_figure", "What a probe measured or counted, in the unit of its label.");
    const PROBLEM: Gauge = ("hpcx_check_problem_info", "The reason of a probe that warned or failed.");

    let (mut metrics, number) =
        (Metrics::of("check", &verdict.measurements), |grade| f64::from(of_nagios(grade) as u8));
    metrics.set(STATUS, &[], number(verdict.status));
    metrics.set(TIME, &[], SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as f64);
    metrics.set(FACTS, &Vec::from_iter(verdict.facts.iter().map(|(&name, value)| (name, value.as_str()))), 1.0);
    for Row { name, device, device_id, finding } in &verdict.checks {
        let [device, device_id, unit] = [device, device_id, &finding.unit].map(|text| text.as_deref().unwrap_or(""));
        let labels = [("probe", *name), ("device", device), ("device_id", device_id)];
        let and = |label| [&labels[..], &[label]].concat();
        metrics.set(OF_PROBE, &labels, number(finding.status));
        if let Some(figure) = finding.figure {
            metrics.set(FIGURE, &and(("unit", unit)), figure);
        }
        if finding.status > Grade::Pass {
            metrics.set(PROBLEM, &and(("reason", &finding.reason)), 1.0);
        }
    }
    metrics
}
