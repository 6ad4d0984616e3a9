use std::net::IpAddr;

use serde::Serialize;
use serde_json::json;

use super::bench::{self, SamplerArgs};
use super::{Format, Ui, values};
use crate::error::{Context, Result, Status};
use crate::net::srcaddr::{self, Answer, Destination, Method, Policy};
use crate::process;
use crate::report::Table;
use crate::sink::Sink;

/// Print the local address that the kernel would use to reach a destination
///
/// Nothing is sent to DEST. The address is printed alone on a line, so $(hpcx srcaddr 10.0.0.2) works.
/// Exits 1 if there is no route, or a blackhole or prohibit route.
#[derive(clap::Args)]
#[command(mut_arg("trials", |trials| trials.requires("bench")))]
pub struct Args {
    /// An address or a host name, with or without a port: 10.0.0.2, fe80::1%eth0, node7:22, [fd00::2]:22
    #[arg(value_name = "DEST", required_unless_present = "connect")]
    destinations: Vec<Destination>,

    /// Also show interface, gateway, MTU and routing table, and warn about common traps
    #[arg(short, long)]
    verbose: bool,

    /// Route as for packets with this firewall mark, such as 7 or 0x1f
    #[arg(long, value_parser = mark)]
    mark: Option<u32>,

    /// Route as for a socket tied to this interface
    #[arg(long, value_name = "NAME")]
    interface: Option<String>,

    /// How to ask: a route query, a connected UDP socket, or running `ip route get`
    #[arg(long, default_value = "netlink", value_parser = values::one_of(&Method::ALL))]
    method: Method,

    /// Open a TCP connection, and print its local address
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["destinations", "method", "bench"])]
    connect: Option<Destination>,

    /// Time the three methods side by side
    #[arg(long, help_heading = bench::HEADING, conflicts_with = "method")]
    bench: bool,

    #[command(flatten)]
    sampler: SamplerArgs,
}

fn mark(text: &str) -> Result<u32, &'static str> {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        // As in C, and so in `ip`.
        None if text.starts_with('0') => u32::from_str_radix(text, 8),
        None => text.parse(),
    };
    parsed.map_err(|_| "expected a 32-bit number, such as 7 or 0x1f")
}

/// A destination that has no route keeps its place, with `error` and nothing else.
#[derive(Default, Serialize)]
struct Route {
    destination: String,
    address: Option<IpAddr>,
    source: Option<IpAddr>,
    interface: Option<String>,
    gateway: Option<IpAddr>,
    mtu: Option<u32>,
    table: Option<String>,
    error: Option<String>,
}

impl Route {
    fn new(destination: &Destination, answer: &Answer, detailed: bool) -> Result<Self> {
        let (address, source) = (Some(answer.address()), Some(answer.source));
        let mut route = Self { destination: destination.to_string(), address, source, ..Self::default() };
        if detailed {
            let path = answer.path().context(destination)?;
            (route.interface, route.gateway) = (Some(path.interface), path.gateway);
            (route.mtu, route.table) = (Some(path.mtu), Some(path.table));
        }
        Ok(route)
    }
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let policy = Policy { mark: args.mark, interface: args.interface.as_deref() };
    let detailed = args.verbose || ui.format != Format::Table;
    let (mut routes, mut measurements, mut status) = (Vec::new(), Vec::new(), Status::Yes);
    for destination in args.destinations.iter().chain(&args.connect) {
        let answer = if args.connect.is_some() {
            srcaddr::connect(destination, policy)
        } else if args.bench {
            srcaddr::bench(destination, policy, args.sampler.sampler(), ui).map(|(answer, timed)| {
                measurements.extend(timed);
                answer
            })
        } else {
            srcaddr::lookup(destination, policy, args.method)
        };
        routes.push(answer.and_then(|answer| Route::new(destination, &answer, detailed)).unwrap_or_else(|error| {
            process::announce(&error);
            status = std::cmp::max_by_key(status, error.status, |&status| status as u8);
            Route { destination: destination.to_string(), error: Some(error.message), ..Route::default() }
        }));
    }

    let interfaces = routes.iter().filter_map(|route| Some((route.destination.as_str(), route.interface.as_deref()?)));
    let warnings = if detailed { srcaddr::warnings(interfaces) } else { Vec::new() };
    warnings.iter().for_each(|warning| ui.warn(warning));
    if ui.format == Format::Json || !measurements.is_empty() {
        ui.benchmark("srcaddr", json!({"routes": routes, "warnings": warnings}), &measurements)?;
    } else if detailed {
        ui.table(&table(&routes))?;
    } else {
        ui.print(|out| routes.iter().filter_map(|route| route.source).try_for_each(|ip| writeln!(out, "{ip}")))?;
    }
    Ok(status)
}

fn table(routes: &[Route]) -> Table {
    fn cell(value: &Option<impl ToString>) -> String {
        value.as_ref().map(ToString::to_string).unwrap_or_default()
    }
    let mut table = Table::new(["destination", "address", "source", "interface", "gateway", "mtu", "table", "error"]);
    for Route { destination, address, source, interface, gateway, mtu, table: name, error } in routes {
        let found = [cell(address), cell(source), cell(interface), cell(gateway), cell(mtu), cell(name), cell(error)];
        table.row([destination.clone()].into_iter().chain(found));
    }
    table
}
