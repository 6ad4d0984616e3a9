use std::path::PathBuf;

use serde::Serialize;

use super::bench::PlotArgs;
use super::values::{self, Sizes};
use super::{Format, Ui};
use crate::error::{Context, Result, Status, bail};
use crate::net::bcast::{
    Builtin, CLASSIC_COLUMNS, Delivery, Group, Job, Layout, Outcome, OverMpi, Seat, Sweep, Task, Timings, Transfer,
    classic_row,
};
use crate::net::group::Launcher;
use crate::process;
use crate::report::Table;
use crate::sink::Sink;
use crate::spelling::{Bytes, counted, figure, printable};

const DEFAULT_RANKS: usize = 2;
const MOST_ITERATIONS: usize = 100_000_000;

/// Time a broadcast, or send a file to every rank, over MPI or without it
///
/// Under mpirun, mpiexec or srun it loads the site's MPI. With no launcher it starts its own ranks
/// on this host, over shared memory. Each iteration is a barrier and then one timed broadcast, and
/// takes as long as its slowest rank. Every rank verifies the payload in separate, untimed iterations.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hpcx bcast --np 4
  mpirun -n 64 hpcx bcast --sizes 8:1G
  srun hpcx bcast --file model.bin --to /tmp/model.bin")]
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

    /// Message sizes in bytes, doubling from MIN up to MAX
    #[arg(long, value_name = "MIN:MAX", help_heading = TIMING, default_value = "8:16M", value_parser = values::sizes)]
    sizes: Sizes,

    /// One message size in bytes
    #[arg(long, value_name = "BYTES", help_heading = TIMING, conflicts_with = "sizes", value_parser = values::count)]
    size: Option<usize>,

    /// Timed broadcasts of each size [default: 1000, or fewer where they are slow]
    #[arg(long, value_name = "N", help_heading = TIMING, value_parser = values::count_in(1..=MOST_ITERATIONS))]
    iterations: Option<usize>,

    /// Untimed broadcasts before those [default: 10000, or fewer where they are slow]
    #[arg(long, value_name = "N", help_heading = TIMING, value_parser = values::count_in(0..=MOST_ITERATIONS))]
    warmup: Option<usize>,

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

const TIMING: &str = "Timing";
const FILE: &str = "Sending a file";

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let (mut group, job) = join(&args)?;
    let outcome = job.run(&mut *group, ui);
    if group.is_broken() {
        return outcome.map(|_| Status::Failed);
    }
    // Rank 0 speaks for all, and before any rank exits: a launcher kills the rest once one fails.
    let speaks = group.rank() == 0;
    let printed =
        outcome.and_then(|outcome| if speaks { print(&outcome, group.layout(), &args.plot, ui) } else { Ok(()) });
    if let Some(error) = printed.as_ref().err().filter(|_| speaks) {
        process::announce(error);
    }
    group.finish()?;
    Ok(printed.map_or_else(|error| error.status, |()| Status::Yes))
}

fn join(args: &Args) -> Result<(Box<dyn Group>, Job)> {
    if let Some(seat) = &args.seat {
        let seat: Seat = serde_json::from_str(seat).context("--seat is for hpcx's own use")?;
        return Ok((Box::new(Builtin::take(&seat)?), seat.job));
    }
    let task = match (&args.file, &args.to) {
        (Some(source), Some(to)) => {
            Task::File(Transfer { source: source.into(), destination: to.into(), force: args.force })
        }
        (None, None) if !args.force => Task::Sweep(Sweep {
            sizes: args.size.map_or_else(|| args.sizes.0.clone(), |size| vec![size]),
            iterations: args.iterations,
            warmup: args.warmup,
            keep_iterations: args.per_iteration,
        }),
        // clap waives a required flag that conflicts with one that was given.
        _ => bail!("--to and --force need --file"),
    };
    let job = Job { root: args.root, task };
    let group: Box<dyn Group> = match (Launcher::detect(), args.np) {
        (Some(launcher), Some(_)) if launcher.has_company() => bail!(
            "--np starts ranks of its own, but a launcher has already started {}", launcher.started();
            "leave out --np to use MPI, or run without the launcher"
        ),
        (launcher, None) if launcher.is_some() || args.mpi_lib.is_some() => {
            Box::new(OverMpi::join(args.mpi_lib.as_deref(), job.root)?)
        }
        (_, np) => Box::new(Builtin::start(np.unwrap_or(DEFAULT_RANKS) as u16, &job, &["bcast", "--seat"])?),
    };
    Ok((group, job))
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
    match ui.format {
        Format::Json => ui.json("bcast", Answer { layout, outcome: timings }, &timings.measurements(layout)),
        _ if timings.sizes.iter().any(|size| !size.iterations_us.is_empty()) => print_iterations(timings, layout, ui),
        Format::Csv => {
            let header = ["bytes", "iterations", "min_us", "median_us", "p99_us", "gb_per_s", "osu_avg_us"];
            ui.table(&summary(timings, header, |value| value.to_string()))
        }
        Format::Table => {
            ui.line(format_args!("{}, root {}", describe(layout), layout.root))?;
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
            ui.line(format_args!("sent {source} ({size}) in {seconds} s: {}", describe(layout)))?;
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

/// Such as `4 ranks on 2 hosts over MPICH 4.0.2`.
fn describe(layout: &Layout) -> String {
    let hosts = layout.hosts.iter().collect::<std::collections::HashSet<_>>().len();
    format!("{} on {} over {}", counted(layout.ranks, "rank"), counted(hosts, "host"), printable(layout.medium()))
}
