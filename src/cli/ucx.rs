use std::path::PathBuf;

use super::bench::PlotArgs;
use super::values::{self, Sizes};
use super::{Format, Ui};
use crate::error::{Result, Status};
use crate::net::group::Launcher;
use crate::net::srcaddr::Destination;
use crate::net::ucx::{
    self, Connection, Findings, Info, Job, Listener, Mode, Outcome, Route, SizeTiming, Task, Wish, WorkerCommand,
    listed,
};
use crate::process;
use crate::report::Table;
use crate::sink::Sink;
use crate::spelling::{figure, printable};

const MOST_ITERATIONS: usize = 10_000_000;

/// List UCX's transports, and send verified active messages over them
///
/// UCX is loaded at run time, in processes of its own, so that a crash or a hang inside it becomes an
/// error message. Its log goes to stderr.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,

    /// The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]
    #[arg(long, global = true, value_name = "PATH")]
    ucx_lib: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the version, each transport and device with its limits, and whether CUDA is supported
    Info(WishArgs),
    /// Send one active message over UCT, and verify it
    Hello(HelloArgs),
    /// Sweep the latency and bandwidth of active messages
    Ping(PingArgs),
    /// What the other subcommands start, to call UCX for them
    #[command(hide = true)]
    Worker,
}

#[derive(clap::Args)]
struct WishArgs {
    /// A transport, such as posix, tcp or rc_mlx5
    #[arg(short, long, value_name = "T")]
    transport: Option<String>,

    /// A device, such as memory, lo or mlx5_0:1
    #[arg(short = 'd', long, value_name = "D")]
    net_device: Option<String>,
}

#[derive(clap::Args)]
struct LinkArgs {
    #[command(flatten)]
    wish: WishArgs,

    /// How each message is handed to UCX [default: the first that it fits]
    #[arg(long, value_parser = values::one_of(Mode::ALL))]
    mode: Option<Mode>,

    /// Connect to the other end's endpoint or to its interface [default: ep, where the transport can]
    #[arg(long, value_name = "TO", value_parser = values::one_of(Connection::ALL))]
    connection: Option<Connection>,

    /// Wait here for another host, which chooses what is sent; port 0 takes a free one
    #[arg(long, value_name = "ADDR:PORT", help_heading = HOSTS, conflicts_with = "connect")]
    listen: Option<String>,

    /// Join a host that listens [default transport: tcp]
    #[arg(long, value_name = "HOST:PORT", help_heading = HOSTS)]
    connect: Option<Destination>,
}

const HOSTS: &str = "Two hosts (without these, it starts its own peer)";

#[derive(clap::Args)]
struct HelloArgs {
    /// The text to send
    #[arg(long, value_name = "TEXT", default_value = "Hello from hpcx!")]
    message: String,

    /// Send this many seeded bytes in place of a text
    #[arg(long, value_name = "BYTES", conflicts_with = "message", value_parser = values::count)]
    size: Option<usize>,

    #[command(flatten)]
    link: LinkArgs,
}

#[derive(clap::Args)]
struct PingArgs {
    /// Message sizes in bytes, doubling from MIN up to MAX [default: from 8 to the transport's limit]
    #[arg(long, value_name = "MIN:MAX", value_parser = values::sizes)]
    sizes: Option<Sizes>,

    /// One message size in bytes
    #[arg(long, value_name = "BYTES", conflicts_with = "sizes", value_parser = values::count)]
    size: Option<usize>,

    /// Timed round trips of each size, and streamed messages [default: as many as fit 0.1 s]
    #[arg(long, value_name = "N", value_parser = values::count_in(1..=MOST_ITERATIONS))]
    iterations: Option<usize>,

    #[command(flatten)]
    plot: PlotArgs,

    #[command(flatten)]
    link: LinkArgs,
}

impl From<WishArgs> for Wish {
    fn from(args: WishArgs) -> Self {
        Self { transport: args.transport, device: args.net_device }
    }
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let worker = WorkerCommand::new(["ucx", "worker"], "--ucx-lib", args.ucx_lib.as_deref());
    match args.command {
        Command::Worker => ucx::serve(args.ucx_lib.as_deref())?,
        Command::Info(wish) => print_info(&ucx::info(&worker, &wish.into())?, ui)?,
        Command::Hello(HelloArgs { message, size, link }) => {
            exchange(link, size.map_or(Task::Text(message), Task::Pattern), &worker, ui)?;
        }
        Command::Ping(PingArgs { sizes, size, iterations, plot, link }) => {
            let sizes = size.map(|size| vec![size]).or(sizes.map(|sizes| sizes.0));
            let outcome = exchange(link, Task::Ping { sizes, iterations }, &worker, ui)?;
            plot.draw("ucx ping", &outcome.measurements())?;
        }
    }
    Ok(Status::Yes)
}

/// Runs `task` and prints its outcome.
fn exchange(args: LinkArgs, task: Task, worker: &WorkerCommand, ui: &Ui) -> Result<Outcome> {
    let job = Job { wish: args.wish.into(), connection: args.connection, mode: args.mode, task };
    let outcome = match (args.listen, args.connect) {
        (Some(address), _) => {
            let listener = Listener::bind(&address, &job, worker)?;
            ui.note(format_args!("listening on {}", listener.address()?));
            listener.serve(ui)?
        }
        (None, Some(address)) => job.run_with(&address, worker, ui)?,
        (None, None) => {
            if Launcher::detect().is_some_and(|launcher| launcher.has_company()) {
                ui.warn(&format!(
                    "this tests {} against itself, and no link between hosts: for those, use `hpcx fabric`, \
                     or --listen and --connect",
                    process::host_name()
                ));
            }
            job.run_alone(worker, ui)?
        }
    };
    process::phase("printing the report");
    match &outcome.findings {
        Findings::Hello { .. } if ui.format == Format::Json => ui.json("ucx hello", &outcome, &[])?,
        Findings::Hello { mode, bytes, message, .. } => {
            print_hello(&outcome.route, *mode, *bytes, message.as_deref(), ui)?
        }
        Findings::Ping { sizes } => print_ping(&outcome, sizes, ui)?,
    }
    Ok(outcome)
}

fn print_info(info: &Info, ui: &Ui) -> Result<()> {
    info.problems.iter().for_each(|problem| ui.warn(problem));
    if ui.format == Format::Json {
        return ui.json("ucx info", info, &[]);
    }
    if ui.format == Format::Table {
        let cuda = match (info.cuda, &info.cuda_module) {
            (true, _) => "supported",
            (false, Some(_)) => {
                "not supported here: this UCX has its CUDA module, but no driver or GPU that it can use"
            }
            (false, None) => "not supported: this UCX has no CUDA module",
        };
        ui.line(printable(&format!("UCX {} ({})\nCUDA: {cuda}", info.version, info.library)))?;
    }
    let mut table =
        Table::new(["transport", "device", "type", "short", "bcopy", "zcopy", "connection", "put", "get", "error"]);
    for row in &info.transports {
        let (resource, can) = (&row.resource, &row.abilities);
        let names = [resource.transport.clone(), resource.device.clone(), resource.kind.to_string()];
        let limits = Mode::ALL.iter().map(|&mode| can.am.of(mode).map(|bytes| bytes.to_string()).unwrap_or_default());
        let others = [listed(&can.connections), listed(can.put.modes()), listed(can.get.modes())];
        table.row(names.into_iter().chain(limits).chain(others).chain([row.error.clone().unwrap_or_default()]));
    }
    ui.table(&table)
}

fn print_hello(route: &Route, mode: Mode, bytes: usize, text: Option<&str>, ui: &Ui) -> Result<()> {
    if ui.format == Format::Table {
        let text = text.map(|text| format!(" {text:?}")).unwrap_or_default();
        return ui.line(format_args!("received and verified{text}: {bytes} bytes as {mode}, {}", describe(route)));
    }
    let mut table = Table::new(["transport", "connection", "mode", "bytes", "message", "verified"]);
    let [connection, mode, bytes] = [route.connection.to_string(), mode.to_string(), bytes.to_string()];
    table.row([&route.transport, &connection, &mode, &bytes, text.unwrap_or_default(), "true"]);
    ui.table(&table)
}

fn print_ping(outcome: &Outcome, sizes: &[SizeTiming], ui: &Ui) -> Result<()> {
    if outcome.route.oversubscribed {
        ui.warn("both ends share one CPU, so these times include waiting for it");
    }
    let (header, spell): (_, fn(f64) -> String) = match ui.format {
        Format::Json => return ui.json("ucx ping", outcome, &outcome.measurements()),
        Format::Csv => (["bytes", "mode", "min_us", "median_us", "p99_us", "messages_per_s", "gb_per_s"], |value| {
            value.to_string()
        }),
        Format::Table => {
            ui.line(format_args!("one-way latency and bandwidth {}", describe(&outcome.route)))?;
            (["bytes", "mode", "min µs", "median µs", "p99 µs", "messages/s", "GB/s"], figure)
        }
    };
    let mut table = Table::new(header);
    for size in sizes {
        let figures =
            [size.latency.min_us, size.latency.median_us, size.latency.p99_us, size.messages_per_s, size.gb_per_s];
        table.row([size.bytes.to_string(), size.mode.to_string()].into_iter().chain(figures.map(spell)));
    }
    if sizes.len() > 1 {
        table.bars(sizes.iter().map(|size| size.gb_per_s));
    }
    ui.table(&table)
}

/// Such as `over tcp (to ep) from ib0 on node1 to ib0 on node2`.
fn describe(route: &Route) -> String {
    let ends: Vec<_> = route.ends.iter().map(|end| format!("{} on {}", end.device, end.host)).collect();
    let ends = if ends.len() == 1 { format!("within {}", ends[0]) } else { format!("from {}", ends.join(" to ")) };
    printable(&format!("over {} (to {}) {ends}", route.transport, route.connection)).into_owned()
}
