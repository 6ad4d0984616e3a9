use super::bench::{DeviceArgs, PlotArgs, SamplerArgs};
use super::values::{self, Sizes};
use super::{Format, Ui};
use crate::error::{Result, Status};
use crate::node::bandwidth::{Path, Plan, device::Peer};
use crate::report::Table;
use crate::spelling::figure;

/// Measure and verify the bandwidth of each GPU's memory and links, and of host memory
///
/// For each GPU: reading, writing and copying its memory; copies to and from the host, pinned,
/// pageable and both ways at once; and copies to every other GPU. A copy within one memory counts the
/// bytes read and the bytes written.
#[derive(clap::Args)]
pub struct Args {
    /// Buffer sizes in bytes, doubling from MIN up to MAX [default: 1G, or less if that does not fit]
    #[arg(long, value_name = "MIN:MAX", value_parser = values::sizes)]
    sizes: Option<Sizes>,

    /// Measure only these paths
    #[arg(long, value_name = "PATH", value_delimiter = ',', value_parser = values::one_of(&Path::ALL))]
    only: Vec<Path>,

    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    sampler: SamplerArgs,
    #[command(flatten)]
    plot: PlotArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let paths = if args.only.is_empty() { Path::ALL.into() } else { args.only };
    let sizes = args.sizes.map(|sizes| sizes.0);
    let outcome = Plan { choice: args.device.device, paths, sizes, sampler: args.sampler.sampler() }.run(ui)?;
    for skipped in &outcome.coverage.skipped {
        ui.note(format_args!("skipped {skipped}"));
    }
    let numbered = outcome.coverage.numbered(&outcome.measurements);
    ui.benchmark("bandwidth", &outcome, if ui.format == Format::Table { &numbered } else { &outcome.measurements })?;
    if ui.format == Format::Table && !outcome.peers.is_empty() {
        ui.line("\npeer copies in GB/s; * goes through host memory")?;
        ui.table(&matrix(&outcome.peers))?;
    }
    args.plot.draw("bandwidth", &numbered)?;
    Ok(Status::Yes)
}

fn matrix(peers: &[Peer]) -> Table {
    let mut gpus: Vec<usize> = peers.iter().map(|peer| peer.from).collect();
    gpus.dedup();
    let mut table = Table::new(["from".to_owned()].into_iter().chain(gpus.iter().map(|to| format!("to gpu:{to}"))));
    for &from in &gpus {
        let cell = |&to: &usize| {
            let peer = peers.iter().find(|peer| (peer.from, peer.to) == (from, to));
            peer.map(|peer| figure(peer.gb_per_s) + if peer.direct { "" } else { "*" }).unwrap_or_default()
        };
        table.row([format!("gpu:{from}")].into_iter().chain(gpus.iter().map(cell)));
    }
    table
}
