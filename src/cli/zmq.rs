use std::cell::Cell;
use std::time::Duration;

use clap::Subcommand;
use serde_json::json;

use super::{Format, Ui, values};
use crate::device::Hardware;
use crate::error::{Error, Result, Status};
use crate::net::zmq::{self, Endpoint, Event, Heartbeat, Journal, Kind, MAX_MESSAGE, Monitor, Ping, Side, Tally};
use crate::report::{Measurement, Table};
use crate::spelling::{csv_text, printable};

/// See a ZeroMQ link's life: round trips, socket events and heartbeats
///
/// Endpoints are ZeroMQ's own: tcp://HOST:PORT or ipc://PATH. To bind, HOST is an address, an interface or *,
/// and PORT may be * for any free one. With --json, events are JSON Lines.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(ServeArgs),
    Ping(PingArgs),
    Monitor(MonitorArgs),
    Heartbeat(HeartbeatArgs),
}

/// Bind a REP socket and echo every message
///
/// A client that sends a frame above 64 MiB is disconnected.
#[derive(clap::Args)]
struct ServeArgs {
    /// Where to listen, such as tcp://*:5555
    endpoint: Endpoint,
}

/// Time round trips to a server, and check each reply
///
/// Exits 1 if a reply is lost, or differs from its request. Ctrl-C prints the figures so far.
#[derive(clap::Args)]
struct PingArgs {
    /// A REP, ROUTER or DEALER server [default: one of its own, on loopback]
    endpoint: Option<Endpoint>,

    /// How many requests to send
    #[arg(long, value_name = "N", default_value = "100", value_parser = values::count_in(1..=10_000_000))]
    count: usize,

    /// The size of a request, up to 64M
    #[arg(long, value_name = "BYTES", default_value = "64", value_parser = values::count_in(0..=MAX_MESSAGE))]
    size: usize,

    /// The time from one request to the next; 0 sends each as soon as the last is answered
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = duration_or_zero)]
    interval: Duration,

    /// Count a request as lost after this long [default: 2s, and 1s more for each 8 MiB]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    lost_after: Option<Duration>,

    /// Accept any reply, for a server that does not echo
    #[arg(long)]
    any_reply: bool,
}

/// Print every event of a socket as it happens
///
/// The socket is a real peer: it discards the messages that it is sent, or as REP echoes them.
#[derive(clap::Args)]
struct MonitorArgs {
    #[command(flatten)]
    link: LinkArgs,

    /// Step through bind or connect, its undoing, its redoing and close, to show the events of each
    #[arg(long)]
    cycle: bool,
}

/// Say when each peer is alive, dead and back
///
/// A peer is any program on ZeroMQ 4.2 or later; it need not set heartbeats itself. One that freezes is
/// called dead within --interval plus --dead-after, and back only after a new handshake.
#[derive(clap::Args)]
struct HeartbeatArgs {
    #[command(flatten)]
    link: LinkArgs,

    /// The time from one ping to the next
    #[arg(long, value_name = "DURATION", default_value = "100ms", value_parser = at_least_1ms)]
    interval: Duration,

    /// Call a peer dead when a ping has had no answer for this long
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = at_least_1ms)]
    dead_after: Duration,
}

#[derive(clap::Args)]
struct LinkArgs {
    /// Listen at this endpoint
    #[arg(long, value_name = "ENDPOINT", required_unless_present = "connect", conflicts_with = "connect")]
    bind: Option<Endpoint>,

    /// Connect to this endpoint
    #[arg(long, value_name = "ENDPOINT")]
    connect: Option<Endpoint>,

    /// The socket's type [default: router to bind, dealer to connect]
    #[arg(long = "type", value_name = "T", ignore_case = true, value_parser = values::one_of(&Kind::ALL))]
    kind: Option<Kind>,

    /// End after this long [default: run until interrupted]
    #[arg(long, value_parser = values::duration)]
    duration: Option<Duration>,
}

impl LinkArgs {
    fn parts(self) -> (Endpoint, Side, Kind, Option<Duration>) {
        let side = if self.bind.is_some() { Side::Bind } else { Side::Connect };
        let endpoint = self.bind.or(self.connect).expect("clap requires one");
        (endpoint, side, self.kind.unwrap_or(Kind::usual(side)), self.duration)
    }
}

fn duration_or_zero(text: &str) -> Result<Duration, String> {
    if humantime::parse_duration(text) == Ok(Duration::ZERO) { Ok(Duration::ZERO) } else { values::duration(text) }
}

fn at_least_1ms(text: &str) -> Result<Duration, String> {
    Some(values::duration(text)?).filter(|time| time.as_millis() > 0).ok_or_else(|| "expected 1ms or more".to_owned())
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let first = Cell::new(true);
    let output = |event: &Event| print_event(event, first.replace(false), ui);
    let journal = &Journal::new(&output);
    match args.command {
        Command::Serve(ServeArgs { endpoint }) => zmq::serve(&endpoint, journal)?,
        Command::Ping(args) => return ping(args, ui),
        Command::Monitor(MonitorArgs { link, cycle }) => {
            let (endpoint, side, kind, duration) = link.parts();
            Monitor { endpoint, side, kind, duration, cycle }.run(journal, ui)?;
        }
        Command::Heartbeat(HeartbeatArgs { link, interval, dead_after }) => {
            let (endpoint, side, kind, duration) = link.parts();
            Heartbeat { endpoint, side, kind, interval, dead_after, duration }.run(journal, ui)?;
        }
    }
    Ok(Status::Yes)
}

fn print_event(event: &Event, first: bool, ui: &Ui) -> Result<()> {
    let Event { elapsed_s, event: name, address, peer, .. } = *event;
    let value = event.value.to_string();
    match ui.format {
        Format::Json => ui.json_line(event),
        Format::Table => {
            let line = format!("{elapsed_s:9.3}  {name:26}  {value:28}  {}", peer.unwrap_or(address));
            ui.line(printable(line.trim_end()))
        }
        Format::Csv => ui.print_data(|out| {
            let mut writer = csv::Writer::from_writer(out);
            if first {
                writer.write_record(["elapsed_s", "event", "value", "address", "peer"])?;
            }
            let cells = [&format!("{elapsed_s:.6}"), name, &value, address, peer.unwrap_or_default()];
            writer.write_record(cells.map(|cell| csv_text(cell).into_owned()))?;
            writer.flush()
        }),
    }
}

fn ping(args: PingArgs, ui: &Ui) -> Result<Status> {
    let PingArgs { endpoint, count, size, interval, lost_after, any_reply } = args;
    let lost_after = lost_after.unwrap_or(Duration::from_secs(2 + (size as u64 >> 23)));
    // The port of its own server changes from run to run, and must not make two reports incomparable.
    let server = endpoint.as_ref().map_or_else(|| "own".to_owned(), Endpoint::to_string);
    let Tally { endpoint, sent, received, lost, mismatched, stats, stall } =
        Ping { endpoint, count, size, interval, lost_after, any_reply }.run(ui)?;

    let [min_us, p50_us, p99_us] = stats.map_or([None; 3], |s| [s.min_us, s.median_us, s.p99_us].map(Some));
    let result = json!({
        "endpoint": endpoint, "size": size, "sent": sent, "received": received, "lost": lost,
        "mismatched": mismatched, "min_us": min_us, "p50_us": p50_us, "p99_us": p99_us,
    });
    if ui.format == Format::Json {
        let link = Hardware::on_host("ZeroMQ");
        let measured = stats.filter(|_| !any_reply).map(|stats| {
            Measurement::verified("zmq-ping", size as u64, 2 * size as u64, &link, stats).param("server", server)
        });
        ui.json("zmq ping", result, measured.as_slice())?;
    } else {
        ui.table(&Table::of_fields(&result, ui.format == Format::Csv))?;
    }

    if let Some(stall) = stall {
        Err(stall)
    } else if mismatched > 0 {
        let error = Error::no(format!("{mismatched} of {sent} replies differed from their requests"));
        Err(error.hint("if the server is not meant to echo, use --any-reply"))
    } else if lost > 0 {
        let limit = humantime::format_duration(lost_after);
        Err(Error::no(format!("{lost} of {sent} requests had no reply within {limit}")))
    } else {
        Ok((received > 0).into())
    }
}
