use std::path::PathBuf;

use super::bench::PlotArgs;
use super::{Format, Ui, values};
use crate::error::{Error, Result, Status, bail};
use crate::node::compare::{Failure, Fleet, Outlier, Pair, Reports, Sample, Verdict};
use crate::process;
use crate::report::Table;
use crate::sink::Sink;
use crate::spelling::{figure, printable};

/// A fleet's table for people ends here. CSV and JSON have every row.
const MOST_ROWS: usize = 500;

/// Compare saved reports: is B slower than A, and which node is the odd one?
///
/// Of two reports, each measurement is faster, slower, the same or unclear, given its spread. Of
/// three or more, it names the hosts and GPUs that stand out from the median or lack a measurement.
/// The exit status is 1 if B is slower, a host stands out, or any report holds a failed check.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hpcx compare before.json after.json --plot change.svg
  srun --output 'fleet/%N.json' --error 'fleet/%N.err' hpcx check --json; hpcx compare fleet")]
pub struct Args {
    /// What --json printed: files of one report or several, or directories of .json files; - is stdin
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,

    /// Times that differ by no more than this are the same
    #[arg(long, value_name = "PERCENT", default_value = "5%", value_parser = values::percent)]
    threshold: f64,

    #[command(flatten)]
    plot: PlotArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let reports = Reports::load(&args.reports, ui);
    announce(&reports.broken);
    process::phase("comparing the reports");
    // A fleet is still worth comparing without the nodes that left no report, but that is never a pass.
    match (reports.runs.len(), reports.broken.is_empty()) {
        (2, true) => {
            let pair = Pair::new(&reports, args.threshold)?;
            print_pair(&pair, ui)?;
            args.plot.save(&|| pair.figure())?;
            Ok(pair.is_good().into())
        }
        (3.., _) => {
            let fleet = Fleet::new(&reports, args.threshold)?;
            announce(&fleet.strangers);
            let left_out = reports.broken.len() + fleet.strangers.len();
            print_fleet(&fleet, left_out, ui)?;
            args.plot.save(&|| fleet.figure(left_out))?;
            Ok(if left_out == 0 { fleet.odd_hosts.is_empty().into() } else { Status::Failed })
        }
        (_, true) => bail!("there is only one report"; "give two to see what changed, or more to find the odd one"),
        (_, false) => Ok(Status::Failed),
    }
}

/// Gives each hint once, however many files it is for.
fn announce(errors: &[Error]) {
    let mut hints = std::collections::HashSet::new();
    for error in errors {
        process::announce(&Error {
            hint: error.hint.clone().filter(|hint| hints.insert(hint.clone())),
            ..error.clone()
        });
    }
}

fn print_pair(pair: &Pair, ui: &Ui) -> Result<()> {
    for (run, own) in [(pair.a, &pair.only_in_a), (pair.b, &pair.only_in_b)] {
        if let Some(first) = own.first() {
            ui.warn(&format!("only {} has {}{}", run.file, first.subject, and_others(own.len())));
        }
    }
    let csv = match ui.format {
        Format::Json => return ui.json("compare", pair, &[]),
        format => format == Format::Csv,
    };
    let mut table = Table::new(if csv {
        ["measurement", "device", "items", "a_us", "b_us", "change_percent", "verdict"]
    } else {
        ["measurement", "device", "items", "A µs", "B µs", "change", "verdict"]
    });
    for both in &pair.comparisons {
        let several = both.subject.samples.len() > 2;
        let [a, b] = [both.a, both.b].map(|side| if several { device(side) } else { &side.device });
        let device = if a == b { a.to_owned() } else { format!("{a} → {b}") };
        let [a, b, change] = spelt(both.a.point.median_us, both.b.point.median_us, both.change_percent.0, csv);
        let items = both.subject.items.to_string();
        table.row([&*both.subject.label, &device, &items, &a, &b, &change, both.verdict.name()]);
    }
    let failures = pair.failed_checks.iter().map(|Failure { run, check }| {
        let gpu = check.device_id.as_ref().map_or_else(String::new, |id| format!(" on {id}"));
        let reason = check.reason.as_deref().unwrap_or_default();
        format!("{} ({}) failed {}{gpu}: {reason}", run.host, run.file, check.name)
    });
    if csv {
        failures.for_each(|failure| ui.warn(&failure));
        return ui.table(&table);
    }
    ui.line(printable(&format!("A: {} ({})\nB: {} ({})", pair.a.file, pair.a.host, pair.b.file, pair.b.host)))?;
    if pair.comparisons.is_empty() {
        ui.line("the reports have checks in common, but no measurements")?;
    } else {
        ui.table(&table)?;
        let counts = Verdict::ALL.map(|verdict| (pair.count(verdict), verdict.name()));
        let counts = counts.iter().filter(|count| count.0 > 0).map(|(count, name)| format!("{count} {name}"));
        ui.line(counts.collect::<Vec<_>>().join(", "))?;
    }
    failures.into_iter().try_for_each(|failure| ui.line(printable(&failure)))
}

fn print_fleet(fleet: &Fleet, left_out: usize, ui: &Ui) -> Result<()> {
    if let Some(first) = fleet.not_compared.first() {
        ui.warn(&format!("too few reports have {first}{} to compare", and_others(fleet.not_compared.len())));
    }
    if let Some(pair) = fleet.medians.windows(2).find(|pair| std::ptr::eq(pair[0].subject, pair[1].subject)) {
        ui.warn(&format!("the reports are of different devices, such as {} and {}", pair[0].device, pair[1].device));
    }
    match ui.format {
        Format::Json => return ui.json("compare", fleet, &[]),
        Format::Csv => return ui.table(&findings(fleet, true)),
        Format::Table => {}
    }
    let rows = fleet.failed_checks.len() + fleet.missing.len() + fleet.outliers.len() + fleet.unclear.len();
    if rows > 0 {
        ui.table(&findings(fleet, false))?;
    }
    if rows > MOST_ROWS {
        ui.line(format_args!("… and {} more rows, which --format csv lists", rows - MOST_ROWS))?;
    }
    ui.line(printable(&fleet.summary(left_out)))
}

fn findings(fleet: &Fleet, csv: bool) -> Table {
    let [us, median, change] =
        if csv { ["median_us", "fleet_median_us", "change_percent"] } else { ["µs", "fleet µs", "change"] };
    let mut table = Table::new(["host", "device", "finding", "in", "items", us, median, change, "reason", "file"]);
    let failed = fleet.failed_checks.iter().map(|Failure { run, check }| {
        let [device, reason] = [&check.device_id, &check.reason].map(|text| text.as_deref().unwrap_or_default());
        [&run.host, device, "failed", &check.name, "", "", "", "", reason, &run.file].map(str::to_owned)
    });
    let missing = fleet.missing.iter().map(|gap| {
        let reason = format!("measured on {} devices, where most have {}", gap.devices, gap.usual_devices);
        let (reason, items) = (if gap.devices == 0 { "most reports have it" } else { &reason }, gap.subject.items);
        [&gap.run.host, "", "missing", &gap.subject.label, &items.to_string(), "", "", "", reason, &gap.run.file]
            .map(str::to_owned)
    });
    let outlier = |odd: &Outlier| {
        let Outlier { run, subject, sample, verdict, .. } = odd;
        let [median, own, change] = spelt(odd.fleet_median_us, sample.point.median_us, odd.change_percent.0, csv);
        let (items, usual) = (subject.items.to_string(), &fleet.medians[odd.group].median.device);
        let reason = if *usual == sample.device { String::new() } else { format!("{}, not {usual}", sample.device) };
        [&run.host, device(sample), verdict.name(), &subject.label, &items, &own, &median, &change, &reason, &run.file]
            .map(str::to_owned)
    };
    let rows = failed.chain(fleet.outliers.iter().map(outlier)).chain(missing).chain(fleet.unclear.iter().map(outlier));
    rows.take(if csv { usize::MAX } else { MOST_ROWS }).for_each(|row| table.row(row));
    table
}

fn device(sample: &Sample) -> &str {
    sample.gpu().unwrap_or(&sample.device)
}

/// Two times, and the change between them.
fn spelt(from_us: f64, to_us: f64, percent: f64, exact: bool) -> [String; 3] {
    if exact {
        [from_us, to_us, percent].map(|number| number.to_string())
    } else {
        [figure(from_us), figure(to_us), format!("{percent:+.1}%")]
    }
}

/// What follows the first of `count` measurements.
fn and_others(count: usize) -> String {
    if count > 1 { format!(" and {} more", count - 1) } else { String::new() }
}
