use std::path::PathBuf;

use super::bench::PlotArgs;
use super::{Format, Ui, values};
use crate::error::{Context, Error, Result, Status, bail};
use crate::node::compare::{Difference, Failure, Fleet, Outlier, Pair, Reports, Sample, Verdict};
use crate::report::Table;
use crate::sink::Sink;
use crate::spelling::{counted, figure, one_line};
use crate::{hostlist, process};

/// A fleet's table for people ends here. CSV and JSON have every row.
const MOST_ROWS: usize = 500;

type Row = [String; 10];
const HEADER: [&str; 10] = ["host", "device", "finding", "in", "items", "µs", "fleet µs", "change", "reason", "file"];
const CSV_HEADER: [&str; 10] =
    ["host", "device", "finding", "in", "items", "median_us", "fleet_median_us", "change_percent", "reason", "file"];

/// Compare saved reports: is B slower than A, and which node is the odd one?
///
/// Of two reports, each measurement is faster, slower, the same or unclear, given its spread. Of
/// three or more, it names the hosts and GPUs that are slower than the median, lack a measurement, or
/// differ from the majority in a fact, a figure or a warning. The last line ends in a host list for scontrol.
/// The exit status is 1 if B is worse, a host stands out, or any report holds a failed check.
#[derive(clap::Args)]
pub struct Args {
    /// What --json printed: files of one report or several, or directories of .json files; - is stdin
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,

    /// Times that differ by no more than this are the same
    #[arg(long, value_name = "PERCENT", default_value = "5%", value_parser = values::percent)]
    threshold: f64,

    /// These hosts should each have a report, and stand out if they do not, as in 'n[001-128]'
    #[arg(long, value_name = "HOSTS")]
    expect: Option<String>,

    #[command(flatten)]
    plot: PlotArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let expected = args.expect.as_deref().map(hostlist::expand).transpose().context("--expect")?;
    if expected.as_ref().is_some_and(Vec::is_empty) {
        bail!("--expect names no host"; "give a list such as 'n[001-128]'");
    }
    let reports = Reports::load(&args.reports, ui);
    announce(&reports.broken);
    process::phase("comparing the reports");
    // A fleet is still worth comparing without the nodes that left no report, but that is never a pass.
    match (reports.runs.len(), reports.broken.is_empty()) {
        (2, true) if expected.is_none() => {
            let pair = Pair::new(&reports, args.threshold)?;
            print_pair(&pair, ui)?;
            args.plot.save(&|| pair.figure())?;
            Ok(pair.is_good().into())
        }
        (count @ 1.., _) if count >= 3 || expected.is_some() => {
            let fleet = Fleet::new(&reports, args.threshold, expected.as_deref().unwrap_or_default())?;
            announce(&fleet.strangers);
            let left_out = reports.broken.len() + fleet.strangers.len();
            print_fleet(&fleet, left_out, ui)?;
            args.plot.save(&|| fleet.figure(left_out))?;
            Ok(if left_out == 0 { fleet.is_good().into() } else { Status::Failed })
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
    let failures = pair.failed_checks.iter().map(|Failure { host, file, check, .. }| {
        let gpu = check.device_id.as_ref().map_or_else(String::new, |id| format!(" on {id}"));
        let reason = check.reason.as_deref().unwrap_or_default();
        format!("{host} ({file}) failed {}{gpu}: {reason}", check.name)
    });
    let changes =
        pair.differences.iter().map(|Difference { name, value, usual, .. }| format!("{name}: {usual} → {value}"));
    let remarks = changes.chain(failures).map(|remark| one_line(&remark));
    if csv {
        remarks.for_each(|remark| ui.warn(&remark));
        return ui.table(&table);
    }
    for (side, run) in [("A", pair.a), ("B", pair.b)] {
        ui.line(one_line(&format!("{side}: {} ({})", run.file, run.who())))?;
    }
    if pair.comparisons.is_empty() {
        ui.line("the reports have checks in common, but no measurements")?;
    } else {
        ui.table(&table)?;
        let counts = Verdict::ALL.map(|verdict| (pair.count(verdict), verdict.name()));
        let counts = counts.iter().filter(|count| count.0 > 0).map(|(count, name)| format!("{count} {name}"));
        ui.line(counts.collect::<Vec<_>>().join(", "))?;
    }
    remarks.into_iter().try_for_each(|remark| ui.line(remark))
}

fn print_fleet(fleet: &Fleet, left_out: usize, ui: &Ui) -> Result<()> {
    if let Some(first) = fleet.not_compared.first() {
        ui.warn(&format!("too few reports have {first}{} to compare", and_others(fleet.not_compared.len())));
    }
    if let Some(pair) = fleet.medians.windows(2).find(|pair| std::ptr::eq(pair[0].subject, pair[1].subject)) {
        ui.warn(&format!("the reports are of different devices, such as {} and {}", pair[0].device, pair[1].device));
    }
    if !fleet.undecided.is_empty() {
        ui.warn(&format!("no majority of the hosts agrees on {}", fleet.undecided.join(", ")));
    }
    let (csv, header) = match ui.format {
        Format::Json => return ui.json("compare", fleet, &[]),
        Format::Csv => (true, CSV_HEADER),
        Format::Table => (false, HEADER),
    };
    let (mut table, rows) = (Table::new(header), findings(fleet, csv));
    if csv {
        rows.iter().for_each(|row| table.row(row));
        return ui.table(&table);
    }
    rows.iter().take(MOST_ROWS).for_each(|row| table.row(row.iter().map(|cell| one_line(cell))));
    if !rows.is_empty() {
        ui.table(&table)?;
    }
    if rows.len() > MOST_ROWS {
        ui.line(format_args!("… and {} more rows, which --format csv lists", rows.len() - MOST_ROWS))?;
    }
    ui.line(fleet.summary(left_out))
}

/// Those that make a host stand out come first.
fn findings(fleet: &Fleet, exact: bool) -> Vec<Row> {
    let failed = fleet.failed_checks.iter().map(|Failure { host, file, check, .. }| {
        let [device, reason] = [&check.device_id, &check.reason].map(|text| text.as_deref().unwrap_or_default());
        untimed([host, device, "failed", &check.name, "", reason, file])
    });
    let absent = (!fleet.absent.is_empty())
        .then(|| untimed([&hostlist::compress(&fleet.absent), "", "absent", "", "", "no fresh report", ""]));
    let stale = fleet.stale.iter().map(|old| {
        let hours = (old.older_by_s / 3600) as usize;
        let age = if hours < 48 { counted(hours, "hour") } else { counted(hours / 24, "day") };
        untimed([&old.run.who(), "", "stale", "", "", &format!("{age} older than the rest"), &old.run.file])
    });
    let missing = fleet.missing.iter().map(|gap| {
        let reason = format!("measured on {} devices, where most have {}", gap.devices, gap.usual_devices);
        let (reason, items) = (if gap.devices == 0 { "most reports have it" } else { &reason }, gap.subject.items);
        untimed([&gap.run.who(), "", "missing", &gap.subject.label, &items.to_string(), reason, &gap.run.file])
    });
    let difference = |odd: &Difference| {
        let Difference { run, name, value, usual, .. } = odd;
        let why = odd.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        let (finding, device) = (if odd.stands_out { "differs" } else { "note" }, odd.device_id.unwrap_or_default());
        untimed([&run.who(), device, finding, name, "", &format!("{value}, where most have {usual}{why}"), &run.file])
    };
    let outlier = |odd: &Outlier| {
        let Outlier { run, subject, sample, verdict, .. } = odd;
        let [median, own, change] = spelt(odd.fleet_median_us, sample.point.median_us, odd.change_percent.0, exact);
        let (items, usual) = (subject.items.to_string(), &fleet.medians[odd.group].median.device);
        let reason = if *usual == sample.device { String::new() } else { format!("{}, not {usual}", sample.device) };
        [&run.who(), device(sample), verdict.name(), &subject.label, &items, &own, &median, &change, &reason, &run.file]
            .map(str::to_owned)
    };
    let differences = |odd: bool| fleet.differences.iter().filter(move |one| one.stands_out == odd).map(difference);
    let outliers = |verdict| fleet.outliers.iter().filter(move |odd| odd.verdict == verdict).map(outlier);
    let charged = failed.chain(absent).chain(differences(true)).chain(outliers(Verdict::Slower)).chain(missing);
    let shown = stale.chain(fleet.unclear.iter().map(outlier)).chain(outliers(Verdict::Faster));
    charged.chain(shown).chain(differences(false)).collect()
}

fn untimed([host, device, finding, name, items, reason, file]: [&str; 7]) -> Row {
    [host, device, finding, name, items, "", "", "", reason, file].map(str::to_owned)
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
