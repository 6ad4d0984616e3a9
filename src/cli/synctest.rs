use std::path::PathBuf;

use super::bench::DeviceArgs;
use super::ranks::speak_once;
use super::{Format, Ui, values};
use crate::error::{Result, Status};
use crate::net::group::Launcher;
use crate::node::synctest::{self, Job, Outcome};
use crate::report::{Table, measurement_table};
use crate::sink::Sink;
use crate::spelling::{figure, printable};
use crate::timing::Stats;

/// Measure what waiting costs: GPU launches, thread barriers and MPI's barrier
///
/// Prints the median, the 99th percentile and the maximum of an empty launch, of stream and event
/// synchronisation, of a graph launch and of a barrier between CPU threads. Under mpirun, mpiexec or
/// srun it adds the MPI barrier's latency for each rank, and names the ranks that hold it up.
#[derive(clap::Args)]
pub struct Args {
    /// Take exactly this many samples [default: 10000, or what fits in half a second]
    #[arg(long, value_name = "N", value_parser = values::count_in(1..=1_000_000))]
    trials: Option<usize>,

    /// The MPI library to load [default: the launcher's own]
    #[arg(long, value_name = "PATH")]
    mpi_lib: Option<PathBuf>,

    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let report = |outcome| print(&outcome, ui).map(|()| Status::Yes);
    speak_once(Launcher::detect(), synctest::run(args.device.device, args.mpi_lib.as_deref(), args.trials, ui, report))
}

fn print(outcome: &Outcome, ui: &Ui) -> Result<()> {
    for skipped in &outcome.coverage.skipped {
        ui.note(format_args!("skipped {skipped}"));
    }
    if let Some(job) = &outcome.mpi {
        warn_about(job, ui);
    }
    match ui.format {
        Format::Json => ui.json("synctest", outcome, &outcome.measurements),
        Format::Csv => ui.table(&measurement_table(&outcome.with_ranks(), true)),
        Format::Table => print_tables(outcome, ui),
    }
}

fn warn_about(job: &Job, ui: &Ui) {
    if job.oversubscribed {
        ui.warn("there are more ranks than CPUs, so the barrier's times include waiting for one");
    }
    for rank in job.ranks.iter().filter(|rank| rank.straggler) {
        let (work, away) = (figure(rank.work_us), figure(rank.off_cpu_us));
        ui.warn(&format!(
            "rank {} on {} is a straggler: the fixed work takes it {work} µs, and it is off its CPU for {away} µs a barrier",
            rank.rank, rank.host
        ));
    }
}

fn print_tables(outcome: &Outcome, ui: &Ui) -> Result<()> {
    let times = |stats: &Stats| [stats.median_us, stats.p99_us, stats.max_us].map(figure);
    let mut table = Table::new(["wait", "device", "parties", "samples", "p50 µs", "p99 µs", "max µs"]);
    for m in outcome.coverage.numbered(&outcome.measurements) {
        let parties = if m.device_id == "cpu" { m.items.to_string() } else { String::new() };
        table.row(
            [m.label(), m.device.clone(), parties, m.stats.samples.to_string()].into_iter().chain(times(&m.stats)),
        );
    }
    ui.table(&table)?;
    let Some(job) = &outcome.mpi else { return Ok(()) };
    ui.line(format_args!("\nthe barrier of {}, by rank", printable(&job.library.version)))?;
    let mut table = Table::new(["rank", "host", "p50 µs", "p99 µs", "max µs", "work µs", "off CPU µs", ""]);
    for rank in &job.ranks {
        let own = [figure(rank.work_us), figure(rank.off_cpu_us), if rank.straggler { "straggler" } else { "" }.into()];
        table.row([rank.rank.to_string(), rank.host.clone()].into_iter().chain(times(&rank.stats)).chain(own));
    }
    ui.table(&table)
}
