mod digit;
mod histogram;
mod rows;
mod sort;

pub use digit::protect_negatives;

use super::Ui;
use super::bench::{self, BenchArgs, DeviceArgs};
use super::values;
use crate::compute::radix::{self, Benchmark, Distribution, Work};
use crate::data::DType;
use crate::error::{Result, Status, bail};

const DEFAULT_N: usize = 16 << 20;

/// Take digits of numbers, count them, or sort by them
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Digit(digit::Args),
    Histogram(histogram::Args),
    Sort(sort::Args),
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    match args.command {
        Command::Digit(args) => digit::run(&args, ui)?,
        Command::Histogram(args) => histogram::run(&args, ui)?,
        Command::Sort(args) => sort::run(&args, ui)?,
    }
    Ok(Status::Yes)
}

#[derive(clap::Args)]
struct WidthArgs {
    /// The bits in a digit, from 1 to 16
    #[arg(long, value_name = "B", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=16))]
    bits: u32,
}

#[derive(clap::Args)]
struct KeysBenchArgs {
    #[command(flatten)]
    bench: BenchArgs,

    /// The benchmark's keys; a list sweeps [default: uniform]
    #[arg(
        long, value_name = "KIND", help_heading = bench::HEADING, value_delimiter = ',', ignore_case = true,
        value_parser = values::one_of(&Distribution::ALL)
    )]
    distribution: Vec<Distribution>,
}

impl KeysBenchArgs {
    fn refuse_with_input(&self) -> Result<()> {
        if !self.distribution.is_empty() {
            bail!("--distribution is for a benchmark, which takes no input"; "leave out one or the other");
        }
        Ok(())
    }

    fn run(&self, command: &str, work: Work, dtype: DType, device: &DeviceArgs, ui: &Ui) -> Result<()> {
        let distributions =
            if self.distribution.is_empty() { &[Distribution::Uniform] } else { &self.distribution[..] };
        let (seed, sampler, mut measurements) = (self.bench.seed, self.bench.sampler(), Vec::new());
        device.device.benchmark(ui, |device| {
            for &distribution in distributions {
                for n in self.bench.sizes(DEFAULT_N) {
                    measurements
                        .push(radix::benchmark(device, &Benchmark { work, dtype, distribution, n, seed, sampler })?);
                }
            }
            Ok(())
        })?;
        super::files::note_unread_pipe(ui);
        ui.benchmark(command, serde_json::json!({"seed": seed}), &measurements)?;
        self.bench.plot.draw(command, &measurements)
    }
}
