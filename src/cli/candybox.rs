use serde_json::json;

use super::bench::{DeviceArgs, HEADING, SamplerArgs};
use super::files::OutputArgs;
use super::{Format, Ui, values};
use crate::compute::candybox::{self, Method, Problem};
use crate::data::{Answer, Field};
use crate::device::{Choice, Device};
use crate::error::{Result, Status, bail};
use crate::report::{Measurement, Table};
use crate::spelling::figure;

const DEFAULT_CANDIES: usize = 100;
const DEFAULT_SWAPS: usize = 10_000;
const DEFAULT_BOXES: usize = 50;

/// Solve TopCoder's CandyBox, the worked example of a dynamic program as a matrix power
///
/// Each box holds C candies that are worth its SCORE. Each of S swaps exchanges two distinct
/// candies, drawn uniformly, possibly from one box. Prints each box's expected score per candy,
/// one a line. With --bench, or with no problem at all, it times every method.
#[derive(clap::Args)]
pub struct Args {
    /// What a candy of each box is worth
    #[arg(value_name = "SCORE")]
    scores: Vec<f64>,

    /// Candies in each box [default in a benchmark: 100]
    #[arg(long, value_name = "C", value_parser = values::count)]
    candies: Option<usize>,

    /// How many swaps, up to 2^64-1 [default in a benchmark: 10000]
    #[arg(long, value_name = "S", value_parser = values::count)]
    swaps: Option<usize>,

    /// The closed form, a matrix power, or the serial dynamic program (up to 1e10 swaps x boxes x boxes) [default: exact]
    #[arg(long, ignore_case = true, value_parser = values::one_of(&Method::ALL), requires = "scores", conflicts_with = "bench")]
    method: Option<Method>,

    #[command(flatten)]
    device: DeviceArgs,

    #[command(flatten)]
    output: OutputArgs,

    /// Print the wall-clock time of each method on each device, and the speed-up over dp
    #[arg(long, help_heading = HEADING)]
    bench: bool,

    /// Boxes in the benchmark [default: 50]
    #[arg(long, value_name = "N", help_heading = HEADING, conflicts_with = "scores", value_parser = values::count)]
    boxes: Option<usize>,

    #[command(flatten)]
    sampler: SamplerArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    if args.bench || args.scores.is_empty() && args.candies.is_none() && args.swaps.is_none() {
        benchmark(args, ui)?;
    } else {
        solve(args, ui)?;
    }
    Ok(Status::Yes)
}

fn solve(args: Args, ui: &Ui) -> Result<()> {
    if args.scores.is_empty() {
        bail!("there are no scores"; "give one for each box, or add --bench");
    }
    let (Some(candies), Some(swaps)) = (args.candies, args.swaps) else {
        bail!("scores need both --candies and --swaps"; "as in: hpcx candybox --candies 2 --swaps 1 1 10");
    };
    let mut output = args.output.start(ui, 1)?;
    let problem = Problem::new(candies as u64, swaps as u64, args.scores)?;
    let method = args.method.unwrap_or(Method::Exact);
    let device = match (method, args.device.device) {
        (Method::Matpow, choice) => choice.for_job(problem.job(), ui)?,
        (_, Choice::Gpu(_)) => bail!("{method} runs on the CPU only"; "use --method matpow, or leave out --device"),
        _ => Device::Cpu,
    };
    let scores = output.compute(|| problem.solve(method, &device, ui))?;
    output.copied(device.copy_time());
    let facts = json!({"device": device.hardware().name, "method": method.to_string()});
    output.write("candybox", Answer::Columns(&[Field::new("score", &scores)]), facts)
}

fn benchmark(args: Args, ui: &Ui) -> Result<()> {
    args.output.refuse_in_benchmark()?;
    let (candies, swaps) = (args.candies.unwrap_or(DEFAULT_CANDIES) as u64, args.swaps.unwrap_or(DEFAULT_SWAPS) as u64);
    let problem = if args.scores.is_empty() {
        Problem::example(candies, swaps, args.boxes.unwrap_or(DEFAULT_BOXES))?
    } else {
        Problem::new(candies, swaps, args.scores)?
    };
    let sampler = args.sampler.sampler();
    let measurements =
        args.device.device.benchmark(ui, |device| candybox::benchmark(device, &problem, &sampler, ui))?;

    let method = |timed: &Measurement| timed.params["method"].as_str().unwrap_or_default().to_owned();
    let dp = measurements.iter().find(|timed| method(timed) == Method::Dp.to_string());
    let speed_up = |timed: &Measurement| dp.map(|dp| dp.stats.median_us / timed.stats.median_us.max(1e-3));
    if ui.format != Format::Table {
        let speed_ups: Vec<_> = measurements.iter().map(speed_up).collect();
        return ui.benchmark("candybox", json!({"speed_up": speed_ups}), &measurements);
    }
    let mut table = Table::new(["method", "device", "min µs", "median", "vs dp"]);
    for timed in &measurements {
        let gain = speed_up(timed).map(|gain| figure(gain) + "×").unwrap_or_default();
        table.row([
            method(timed),
            timed.device.clone(),
            figure(timed.stats.min_us),
            figure(timed.stats.median_us),
            gain,
        ]);
    }
    ui.table(&table)?;
    ui.line(format_args!("{} boxes of {candies} candies, {swaps} swaps", measurements[0].items))
}
