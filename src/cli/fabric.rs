use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;

use super::bench::PlotArgs;
use super::ranks::RendezvousArgs;
use super::{Format, Ui, values};
use crate::error::{Result, Status, bail};
use crate::net::fabric::{self, Ending, Job, Network, Outcome, Over, Standard, Verdict};
use crate::net::group::{Launcher, Venue};
use crate::net::ucx::WorkerCommand;
use crate::process;
use crate::report::Table;
use crate::report::plot::HeatMap;
use crate::sink::Sink;
use crate::spelling::{counted, figure, one_line};

/// The most hosts for which a matrix is printed, and the most pairs that are listed.
const MOST_IN_MATRIX: usize = 16;
const MOST_LISTED: usize = 40;

/// Test the links between hosts, and name the host or the pair at fault
///
/// Hosts pair off in rounds, and measure bandwidth and latency in each direction with verified bytes.
/// A suspect is measured again, alone, before it is named. The last line lists the bad hosts, for
/// scontrol. The exit status is 1 if anything is blamed.
#[derive(clap::Args)]
pub struct Args {
    /// What carries the data
    #[arg(long, value_enum, default_value_t = Carrier::Tcp)]
    over: Carrier,

    /// The network: a device such as ib0, or a subnet. Each of a list is a rail [default: the one the ranks met on]
    #[arg(long, value_name = "DEVICE", value_delimiter = ',')]
    interface: Vec<Network>,

    /// Fail if links give less than this, even if all do
    #[arg(long, value_name = "GB/S", value_parser = values::rate)]
    expect: Option<f64>,

    /// Blame what is slower than the typical link by more than this
    #[arg(long, value_name = "PERCENT", default_value = "30%", value_parser = tolerance)]
    threshold: f64,

    /// Test every pair, even of more than 64 hosts
    #[arg(long)]
    all: bool,

    /// Decides who pairs with whom
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How long data flows in each direction of a pair; rails share it
    #[arg(long, value_name = "DURATION", default_value = "500ms", value_parser = values::duration)]
    duration: Duration,

    /// TCP connections side by side [default: one for every two CPUs, up to 8]
    #[arg(long, value_name = "N", value_parser = values::count_in(1..=64))]
    streams: Option<usize>,

    /// How long to wait for ranks to start, before going on without them
    #[arg(long, value_name = "DURATION", default_value = "20s", value_parser = values::duration)]
    wait: Duration,

    /// The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]
    #[arg(long, value_name = "PATH")]
    ucx_lib: Option<PathBuf>,

    /// The NCCL library to load [default: the system's, or else that of the active Python's PyTorch]
    #[arg(long, value_name = "PATH")]
    nccl_lib: Option<PathBuf>,

    /// What a rank starts, to call NCCL for it
    #[arg(long, hide = true)]
    nccl_worker: bool,

    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    meeting: RendezvousArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Carrier {
    /// Needs nothing installed
    Tcp,
    /// Each network device is a rail
    Ucx,
    /// Each GPU is a rail
    Nccl,
}

fn tolerance(text: &str) -> Result<f64, String> {
    let share = values::percent(text)? / 100.0;
    if share > 0.0 && share < 1.0 { Ok(share) } else { Err("expected more than 0% and less than 100%".to_owned()) }
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    if args.nccl_worker {
        return fabric::serve_nccl(args.nccl_lib.as_deref()).map(|()| Status::Yes);
    }
    let Some(venue) = Venue::find(&args.meeting.rendezvous(), Launcher::detect().as_ref())? else {
        bail!(
            "fabric needs a rank on each of two or more hosts, and no launcher started such ranks";
            "run `srun -N8 hpcx fabric`, or on each host `hpcx fabric --rendezvous HOST:PORT --rank R --ranks N`"
        );
    };
    let job = Job {
        over: match args.over {
            Carrier::Tcp => Over::Tcp { streams: args.streams },
            Carrier::Ucx => Over::Ucx(WorkerCommand::new(["ucx", "worker"], "--ucx-lib", args.ucx_lib.as_deref())),
            Carrier::Nccl => {
                Over::Nccl(WorkerCommand::new(["fabric", "--nccl-worker"], "--nccl-lib", args.nccl_lib.as_deref()))
            }
        },
        networks: args.interface,
        duration: args.duration,
        arrival: args.wait,
        all: args.all,
        seed: args.seed,
        standard: Standard { tolerance: args.threshold, expected: args.expect },
    };
    job.run(venue, ui, |ending| match ending {
        Ending::Follows(status) => status,
        Ending::Speaks(outcome) => {
            outcome.and_then(|outcome| report(&outcome, &args.plot, ui)).unwrap_or_else(|error| {
                process::announce(&error);
                error.status
            })
        }
    })
}

fn report(outcome: &Outcome, plot: &PlotArgs, ui: &Ui) -> Result<Status> {
    let doubtful = outcome.doubtful_links();
    if doubtful > 0 {
        let links = counted(doubtful, "link");
        ui.warn(&format!(
            "{links} read low without proof of a fault (busy CPUs can hide one); --format csv lists them"
        ));
    }
    match ui.format {
        Format::Json => ui.json("fabric", outcome, &outcome.measurements())?,
        Format::Csv => ui.table(&every_pair(outcome)?)?,
        Format::Table => print_for_people(outcome, ui)?,
    }
    let title = format!("hpcx fabric over {} on {}", outcome.over, counted(outcome.hosts.len(), "host"));
    plot.save_svg(&|_| HeatMap::svg(&title, &outcome.heat_maps()))?;
    Ok(outcome.is_good().into())
}

fn print_for_people(outcome: &Outcome, ui: &Ui) -> Result<()> {
    let mut lines = culprits(outcome);
    let (links, hosts) = (counted(outcome.pairs.len(), "link"), counted(outcome.hosts.len(), "host"));
    lines.push(format!("measured {links} among {hosts} over {}", outcome.over));
    for rail in outcome.rails.iter().filter(|rail| rail.typical_gb_per_s > 0.0) {
        let (rate, latency) = (figure(rail.typical_gb_per_s), figure(rail.typical_latency_us));
        lines.push(format!("a typical link{} gives {rate} GB/s and takes {latency} µs", on(&rail.name)));
    }
    lines.iter().try_for_each(|line| ui.line(one_line(line)))?;
    if outcome.hosts.len() <= MOST_IN_MATRIX {
        for rail in &outcome.rails {
            ui.line(format_args!("\nGB/s{}", one_line(&on(&rail.name))))?;
            ui.table(&matrix(outcome, &rail.name))?;
        }
    }
    ui.line(match outcome.bad_hosts.len() {
        0 if outcome.is_good() && outcome.doubtful_links() > 0 => {
            "\nsome links are in doubt, but no fault is proven".to_owned()
        }
        0 if outcome.is_good() => "\nnothing is to blame".to_owned(),
        0 => "\nno single host is to blame".to_owned(),
        count => format!("\n{} to blame:", counted(count, "host")),
    })?;
    ui.line(&outcome.host_list)
}

fn on(rail: &Option<String>) -> String {
    rail.as_ref().map(|name| format!(" on {name}")).unwrap_or_default()
}

fn culprits(outcome: &Outcome) -> Vec<String> {
    let rails =
        outcome.rails.iter().filter_map(|rail| Some(format!("bad fabric{}: {}", on(&rail.name), rail.fault.as_ref()?)));
    let hosts = outcome.findings.iter().map(|bad| format!("bad host {}{}, {}", bad.host, on(&bad.rail), bad.reason));
    let pairs = outcome.bad_pairs.iter().take(MOST_LISTED).map(|pair| {
        let reason = pair.reason.as_deref().unwrap_or_default();
        format!("bad link {} → {}{}: {reason}", pair.from, pair.to, on(&pair.rail))
    });
    let mut lines: Vec<_> = rails.chain(hosts).chain(pairs).collect();
    if outcome.bad_pairs.len() > MOST_LISTED {
        lines.push(format!("… and {} more, which --format csv lists", outcome.bad_pairs.len() - MOST_LISTED));
    }
    lines.extend((!lines.is_empty()).then(String::new));
    lines
}

fn matrix(outcome: &Outcome, rail: &Option<String>) -> Table {
    let on_rail = outcome.pairs.iter().filter(|pair| pair.rail == *rail);
    let pairs: HashMap<_, _> = on_rail.map(|pair| ((&pair.from, &pair.to), pair)).collect();
    let names = || outcome.hosts.iter().map(|name| one_line(name));
    let mut table = Table::new(["from \\ to".to_owned()].into_iter().chain(names()));
    for (from, name) in outcome.hosts.iter().zip(names()) {
        let cell = |to| {
            let Some(pair) = pairs.get(&(from, to)) else { return "-".to_owned() };
            let mark = match pair.verdict {
                Verdict::Good => "",
                Verdict::Bad => " !",
                Verdict::Doubtful => " ?",
            };
            pair.gb_per_s.map_or("failed".to_owned(), figure) + mark
        };
        table.row([name].into_iter().chain(outcome.hosts.iter().map(cell)));
    }
    table
}

/// The columns are the fields of `pairs` in JSON.
fn every_pair(outcome: &Outcome) -> Result<Table> {
    let columns = ["from", "to", "rail", "gb_per_s", "latency_us", "times_measured", "verdict", "fault", "reason"];
    let mut table = Table::new(columns);
    for pair in &outcome.pairs {
        table.row_of_fields(&serde_json::to_value(pair)?, true);
    }
    Ok(table)
}
