use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::bench::{DeviceArgs, PlotArgs};
use super::ranks::{RendezvousArgs, SweepArgs, refuse_own_ranks, speak_once, status_of};
use super::{Format, Ui, values};
use crate::error::{Context, Result, Status, bail};
use crate::net::collective::{
    Alone, Builtin, Carrier, Dtype, GpuSeat, Job, Operation, Outcome, Over, Rank, Wish, run_crew,
};
use crate::net::group::{Launcher, Orders, Seat, Venue, random_key};
use crate::process;
use crate::report::Table;
use crate::sink::Sink;
use crate::spelling::figure;

/// Verify and time an allreduce or another collective, over NCCL, MPI or shared memory
///
/// It takes NCCL where every rank has a GPU and the library loads, else MPI under a launcher, else
/// shared memory on this host. NCCL needs no MPI: its ranks meet under srun, torchrun or mpirun, or by
/// --rendezvous, and with no launcher it takes every GPU of this node. Every rank verifies every
/// element. Sizes and bus bandwidth mean what they do in nccl-tests.
#[derive(clap::Args)]
pub struct Args {
    /// The collective
    #[arg(value_parser = values::one_of(Operation::ALL))]
    operation: Operation,

    /// What carries it [default: the first of nccl, mpi and builtin that can]
    #[arg(long, value_name = "BACKEND", value_parser = values::one_of(Over::ALL))]
    over: Option<Over>,

    /// The type of the elements; only NCCL takes bf16
    #[arg(long, default_value = "f32", value_parser = values::one_of(Dtype::ALL))]
    dtype: Dtype,

    /// Start this many ranks on this host [default: one a GPU, or else 2, if there is no launcher]
    #[arg(long, value_name = "N", conflicts_with = "rendezvous", value_parser = values::count_in(1..=1024))]
    np: Option<usize>,

    #[command(flatten)]
    device: DeviceArgs,

    /// The rank that sends a broadcast
    #[arg(long, value_name = "RANK", default_value_t = 0)]
    root: usize,

    /// Exit with status 1 if the best bus bandwidth is lower
    #[arg(long, value_name = "GB/S", value_parser = values::rate)]
    expect: Option<f64>,

    /// The MPI library to load [default: the launcher's own]
    #[arg(long, value_name = "PATH")]
    mpi_lib: Option<PathBuf>,

    /// The NCCL library to load [default: the system's, or else that of the active Python's PyTorch]
    #[arg(long, value_name = "PATH")]
    nccl_lib: Option<PathBuf>,

    /// Over NCCL or MPI, give up after this long without progress, and name the ranks that did not arrive
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = values::duration)]
    stall: Duration,

    #[command(flatten)]
    sweep: SweepArgs,

    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    meeting: RendezvousArgs,

    /// How a rank that hpcx has started is told its place
    #[arg(long, hide = true)]
    seat: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum AnySeat {
    Builtin(Seat<Job>),
    Gpu(GpuSeat),
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    // A rank that hpcx has started inherits the variables of a launcher of one.
    let launcher = Launcher::detect().filter(|_| args.seat.is_none());
    let job = Job { operation: args.operation, dtype: args.dtype, root: args.root, sweep: args.sweep.sweep(false) };
    let wish = speak_once(launcher, wish_of(&args, &job, launcher))?;
    let speak = |outcome: Result<Outcome>, speaks: bool| {
        let said = outcome.and_then(|outcome| {
            let printed = if speaks { print(&outcome, &args.plot, ui) } else { Ok(()) };
            printed.and(args.expect.map_or(Ok(()), |gb_per_s| outcome.expect(gb_per_s)))
        });
        status_of(said, speaks)
    };
    let orders = Orders { purpose: "collective", stall: args.stall, announce: process::announce, quit: process::quit };
    let rank = Rank { job: &job, wish: &wish, launcher, orders, speak: &speak, sink: ui };
    let rendezvous = args.meeting.rendezvous();

    if let Some(seat) = &args.seat {
        return match serde_json::from_str(seat).context("--seat is for hpcx's own use")? {
            AnySeat::Builtin(seat) => run_builtin(Builtin::take(&seat)?, &seat.job, None, &rank),
            AnySeat::Gpu(seat) => rank.run_at(seat.venue()?),
        };
    }
    let is_own_launcher = args.np.is_some() || wish.over == Some(Over::Builtin);
    if rendezvous.addresses.is_empty() && (launcher.is_none() || is_own_launcher) {
        return run_alone(&rank);
    }
    if rendezvous.addresses.is_empty() && rank.starts_with_mpi() {
        return speak_once(launcher, rank.run_from_mpi());
    }
    rank.run_at(Venue::find(&rendezvous, launcher.as_ref())?.expect("there is a launcher or a rendezvous"))
}

fn wish_of(args: &Args, job: &Job, launcher: Option<Launcher>) -> Result<Wish> {
    let (mpi_library, nccl_library) = (args.mpi_lib.clone(), args.nccl_lib.clone());
    let wish =
        Wish { over: args.over, device: args.device.device, np: args.np, mpi_library, nccl_library }.settle(job)?;
    if args.np.is_some() {
        refuse_own_ranks("--np", launcher)?;
    }
    if wish.over == Some(Over::Builtin) {
        refuse_own_ranks("--over builtin", launcher)?;
    }
    let is_without_nccl = !wish.may_use_nccl() && (launcher.is_none() || wish.over == Some(Over::Builtin));
    if is_without_nccl && !args.meeting.rendezvous().addresses.is_empty() {
        bail!("only NCCL's ranks can meet by --rendezvous alone"; "start MPI's with mpirun or srun");
    }
    Ok(wish)
}

fn run_alone(rank: &Rank) -> Result<Status> {
    match rank.wish.alone()? {
        Alone::Builtin { ranks, why_not_nccl } => {
            let arguments = ["collective", &rank.job.operation.to_string(), "--seat"];
            run_builtin(Builtin::start(ranks, rank.job, &arguments)?, rank.job, why_not_nccl, rank)
        }
        Alone::Nccl { ranks: 1, .. } => rank.run_at(Venue::here(0, 1, random_key())?),
        Alone::Nccl { ranks, shares_gpus } => run_crew(ranks, shares_gpus, own_arguments_with),
        Alone::Mpi => rank.run_from_mpi(),
    }
}

fn own_arguments_with(seat: String) -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().skip(1).collect();
    let command = words.iter().position(|word| word == "collective").unwrap_or(0);
    words.insert(command + 1, format!("--seat={seat}").into());
    words
}

fn run_builtin(mut ranks: Builtin, job: &Job, why_not_nccl: Option<String>, rank: &Rank) -> Result<Status> {
    let outcome = job.run(&mut ranks, rank.sink).map(|outcome| Outcome { why_not_nccl, ..outcome });
    if ranks.group().is_broken() {
        return outcome.map(|_| Status::Failed);
    }
    let status = (rank.speak)(outcome, ranks.group().rank() == 0);
    ranks.group().barrier().map(|()| status)
}

fn print(outcome: &Outcome, plot: &PlotArgs, ui: &Ui) -> Result<()> {
    process::phase("printing the report");
    let Outcome { operation, dtype, layout, .. } = outcome;
    if let Some(reason) = &outcome.why_not_nccl {
        ui.note(format_args!("using {}, and not NCCL: {reason}", layout.medium()));
    }
    if layout.oversubscribed {
        let scarce = if layout.backend == "nccl" { "GPUs" } else { "CPUs" };
        ui.warn(&format!("there are more ranks than {scarce}, so these times include waiting for one"));
    }
    match ui.format {
        Format::Json => ui.json("collective", outcome, &outcome.measurements())?,
        Format::Csv => {
            let header =
                ["bytes", "iterations", "min_us", "median_us", "p99_us", "gb_per_s", "bus_gb_per_s", "osu_avg_us"];
            ui.table(&summary(outcome, header, |value| value.to_string()))?;
        }
        Format::Table => {
            let place = outcome.gpu.as_ref().map(|gpu| format!(", on {gpu}")).unwrap_or_default();
            ui.line(format_args!("{operation} of {dtype}: {}{place}", layout.describe()))?;
            let header = ["bytes", "iterations", "min µs", "median µs", "p99 µs", "GB/s", "bus GB/s", "avg µs"];
            ui.table(&summary(outcome, header, figure))?;
        }
    }
    plot.draw(&format!("collective {operation}"), &outcome.measurements())
}

fn summary(outcome: &Outcome, header: [&str; 8], spell: fn(f64) -> String) -> Table {
    let mut table = Table::new(header);
    for size in &outcome.sizes {
        let (timing, stats) = (&size.timing, &size.timing.stats);
        let figures =
            [stats.min_us, stats.median_us, stats.p99_us, timing.gb_per_s, size.bus_gb_per_s, timing.osu_avg_us];
        table.row([timing.bytes, stats.samples].map(|count| count.to_string()).into_iter().chain(figures.map(spell)));
    }
    if outcome.sizes.len() > 1 {
        table.bars(outcome.sizes.iter().map(|size| size.timing.gb_per_s));
    }
    table
}
