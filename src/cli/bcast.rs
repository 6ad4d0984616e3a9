use std::path::PathBuf;

use serde::Serialize;

use super::bench::PlotArgs;
use super::ranks::{SweepArgs, TIMING, refuse_own_ranks, speak_once, status_of};
use super::{Format, Ui, values};
use crate::error::{Context, Result, Status, bail};
use crate::net::bcast::{
    Broadcaster, Builtin, CLASSIC_COLUMNS, Delivery, Job, Outcome, OverMpi, Task, Timings, Transfer, classic_row,
};
use crate::net::group::{Launcher, Layout, Seat};
use crate::process;
use crate::report::Table;
use crate::sink::Sink;
use crate::spelling::{Bytes, counted, figure, printable};

const DEFAULT_RANKS: usize = 2;

/// Time a broadcast, or send a file to every rank, over MPI or without it
///
/// Under mpirun, mpiexec or srun it loads the site's MPI. With no launcher it starts its own ranks
/// on this host, over shared memory. Each iteration is a barrier and then one timed broadcast, and
/// takes as long as its slowest rank. Every rank verifies the payload in separate, untimed iterations.
#[derive(clap::Args)]
pub struct Args {
    /// Start this many ranks on this host, without MPI [default: 2, if there is no launcher]
    #[arg(long, value_name = "N", conflicts_with = "mpi_lib", value_parser = values::count_in(1..=1024))]
    np: Option<usize>,

    /// The MPI library to load [default: the launcher's own]
    #[arg(long, value_name = "PATH")]
    mpi_lib: Option<PathBuf>,

    /// The rank that sends
    #[arg(long, value_name = "RANK", default_value_t = 0)]
    root: usize,

    #[command(flatten)]
    sweep: SweepArgs,

    /// Print a tab-separated row for each iteration, in the classic mpiJava columns
    ///
    /// The columns are seconds, whole µs, bytes/µs, ranks, floor(log2 ranks), log2 ranks, bytes and
    /// floor(log4 bytes).
    #[arg(long, help_heading = TIMING)]
    per_iteration: bool,

    #[command(flatten)]
    plot: PlotArgs,

    /// Send this file from the root to every rank
    #[arg(long, value_name = "SRC", help_heading = FILE, requires = "to")]
    #[arg(conflicts_with_all = ["sizes", "size", "iterations", "warmup", "per_iteration", "plot"])]
    file: Option<PathBuf>,

    /// Where each rank's copy goes; {rank} stands for its number
    #[arg(long, value_name = "DEST", help_heading = FILE, requires = "file")]
    to: Option<PathBuf>,

    /// Replace a DEST that exists
    #[arg(long, help_heading = FILE, requires = "file")]
    force: bool,

    /// How rank 0 tells a rank that it starts what to do
    #[arg(long, hide = true)]
    seat: Option<String>,
}

const FILE: &str = "Sending a file";

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let launcher = Launcher::detect();
    let (mut ranks, job) = speak_once(launcher, join(&args, launcher))?;
    let outcome = job.run(&mut *ranks, ui);
    if ranks.group().is_broken() {
        return outcome.map(|_| Status::Failed);
    }
    // Rank 0 speaks for all, and before any rank exits: a launcher kills the rest once one fails.
    let speaks = ranks.group().rank() == 0;
    let printed =
        outcome.and_then(|outcome| if speaks { print(&outcome, ranks.layout(), &args.plot, ui) } else { Ok(()) });
    ranks.finish(status_of(printed, speaks), ui)
}

fn join(args: &Args, launcher: Option<Launcher>) -> Result<(Box<dyn Broadcaster>, Job)> {
    if let Some(seat) = &args.seat {
        let seat: Seat<Job> = serde_json::from_str(seat).context("--seat is for hpcx's own use")?;
        return Ok((Box::new(Builtin::take(&seat)?), seat.job));
    }
    let task = match (&args.file, &args.to) {
        (Some(source), Some(to)) => {
            Task::File(Transfer { source: source.into(), destination: to.into(), force: args.force })
        }
        (None, None) if !args.force => Task::Sweep(args.sweep.sweep(args.per_iteration)),
        // clap waives a required flag that conflicts with one that was given.
        (_, Some(_)) => bail!("--to needs --file"),
        _ => bail!("--force needs --file"),
    };
    let job = Job { root: args.root, task };
    if args.np.is_none() && (launcher.is_some() || args.mpi_lib.is_some()) {
        return Ok((Box::new(OverMpi::join(args.mpi_lib.as_deref(), job.root)?), job));
    }
    refuse_own_ranks("--np", launcher)?;
    Ok((Box::new(Builtin::start(args.np.unwrap_or(DEFAULT_RANKS), &job, &["bcast", "--seat"])?), job))
}

/// The `result` of the JSON report.
#[derive(Serialize)]
struct Answer<'a, T> {
    #[serde(flatten)]
    layout: &'a Layout,
    #[serde(flatten)]
    outcome: &'a T,
}

fn print(outcome: &Outcome, layout: &Layout, plot: &PlotArgs, ui: &Ui) -> Result<()> {
    process::phase("printing the report");
    match outcome {
        Outcome::Timed(timings) => {
            print_timings(timings, layout, ui)?;
            plot.draw("bcast", &timings.measurements(layout))
        }
        Outcome::Delivered(delivery) => print_delivery(delivery, layout, ui),
    }
}

fn print_timings(timings: &Timings, layout: &Layout, ui: &Ui) -> Result<()> {
    if layout.oversubscribed {
        ui.warn("there are more ranks than CPUs, so these times include waiting for one");
    }
    for slow in &timings.slow_ranks {
        let (own, typical) = (figure(slow.median_us), figure(slow.typical_us));
        ui.warn(&format!(
            "rank {} on {} is persistently slow: {own} µs for {} bytes, where a typical rank takes {typical} µs",
            slow.rank, slow.host, slow.bytes
        ));
    }
    if timings.unexplained_slow_ranks > 0 {
        let late = counted(timings.unexplained_slow_ranks, "rank");
        ui.warn(&format!(
            "the message is late at {late}, but no one host is shown to be the cause: `hpcx fabric` tests each link"
        ));
    }
    match ui.format {
        Format::Json => ui.json("bcast", Answer { layout, outcome: timings }, &timings.measurements(layout)),
        _ if timings.sizes.iter().any(|size| !size.iterations_us.is_empty()) => print_iterations(timings, layout, ui),
        Format::Csv => {
            let header = ["bytes", "iterations", "min_us", "median_us", "p99_us", "gb_per_s", "osu_avg_us"];
            ui.table(&summary(timings, header, |value| value.to_string()))
        }
        Format::Table => {
            ui.line(format_args!("{}, root {}", layout.describe(), layout.root))?;
            let header = ["bytes", "iterations", "min µs", "median µs", "p99 µs", "GB/s", "OSU avg µs"];
            ui.table(&summary(timings, header, figure))
        }
    }
}

fn summary(timings: &Timings, header: [&str; 7], spell: fn(f64) -> String) -> Table {
    let mut table = Table::new(header);
    for size in &timings.sizes {
        let figures = [size.stats.min_us, size.stats.median_us, size.stats.p99_us, size.gb_per_s, size.osu_avg_us];
        table
            .row([size.bytes, size.stats.samples].map(|count| count.to_string()).into_iter().chain(figures.map(spell)));
    }
    if timings.sizes.len() > 1 {
        table.bars(timings.sizes.iter().map(|size| size.gb_per_s));
    }
    table
}

fn print_iterations(timings: &Timings, layout: &Layout, ui: &Ui) -> Result<()> {
    let separator = if ui.format == Format::Csv { "," } else { "\t" };
    ui.print(|out| {
        if ui.format == Format::Csv {
            writeln!(out, "{}", CLASSIC_COLUMNS.join(separator))?;
        }
        for size in &timings.sizes {
            for &us in &size.iterations_us {
                writeln!(out, "{}", classic_row(us, layout.ranks, size.bytes).join(separator))?;
            }
        }
        Ok(())
    })
}

fn print_delivery(delivery: &Delivery, layout: &Layout, ui: &Ui) -> Result<()> {
    let Delivery { source, bytes, crc32, seconds, copies } = delivery;
    match ui.format {
        Format::Json => return ui.json("bcast", Answer { layout, outcome: delivery }, &[]),
        Format::Table => {
            let (source, size, seconds) = (printable(source), Bytes((*bytes).into()), figure(*seconds));
            ui.line(format_args!("sent {source} ({size}) in {seconds} s: {}", layout.describe()))?;
        }
        Format::Csv => {}
    }
    let mut table = Table::new(["rank", "host", "path", "bytes", "crc32", "outcome"]);
    for copy in copies {
        let outcome = if copy.written { "written" } else { "is the source" };
        table.row([&copy.rank.to_string(), &copy.host, &copy.path, &bytes.to_string(), crc32, outcome]);
    }
    ui.table(&table)
}
