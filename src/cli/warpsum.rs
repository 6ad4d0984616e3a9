use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use serde::Serialize;
use serde_json::json;

use super::Ui;
use super::bench::{BenchArgs, DeviceArgs};
use super::files::{InputArgs, Output, OutputArgs};
use crate::compute::warpsum::{self, Benchmark, Summand, Total};
use crate::data::{Answer, DType, Field, with_column};
use crate::device::Device;
use crate::error::{Result, Status};

const DEFAULT_N: usize = 16 << 20;

/// Sum an array, or every 32 items of it
///
/// Integer sums are exact. Floats are added as f64 in an order that position alone fixes, so the
/// bits are the same on every run, on CPU and GPU. Without FILE it runs a benchmark, on 16M items
/// of i32 unless --n and --dtype say otherwise.
#[derive(clap::Args)]
pub struct Args {
    /// The numbers: .npy, .bin or text, also compressed; - is stdin
    #[arg(conflicts_with = "n")]
    file: Option<PathBuf>,

    /// The column of a table, by header or by number from 1
    #[arg(long, requires = "file")]
    column: Option<String>,

    /// One sum for every 32 items; the last group may be short
    #[arg(long)]
    per_warp: bool,

    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    bench: BenchArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    match &args.file {
        Some(file) => sum_file(&args, file, ui)?,
        None => benchmark(&args, ui)?,
    }
    Ok(Status::Yes)
}

fn sum_file(args: &Args, file: &Path, ui: &Ui) -> Result<()> {
    let mut output = args.output.start(ui, 1)?;
    let column = output.read(|| args.input.reader(ui).column(file, args.column.as_deref()))?;
    let device = args.device.device.for_job(warpsum::job(column.bytes().len()), ui)?;
    let facts = json!({"items": column.len(), "dtype": column.dtype(), "device": device.hardware().name});
    if args.per_warp {
        return with_column!(&column, items => write_groups(&device, items, output, facts));
    }
    let total = output.compute(|| with_column!(&column, items => warpsum::sum(&device, items)))?;
    output.copied(device.copy_time());
    let field = match &total {
        Total::Integer(sum) => Field::wide("sum", std::slice::from_ref(sum)),
        Total::Float(sum) => Field::new("sum", std::slice::from_ref(sum)),
    };
    output.write("warpsum", Answer::Single(field), facts)
}

fn write_groups<T: Summand>(device: &Device, items: &[T], mut output: Output, facts: impl Serialize) -> Result<()> {
    let sums = output.compute(|| warpsum::per_warp(device, items))?;
    output.copied(device.copy_time());
    let field = match T::DTYPE {
        DType::U32 | DType::I32 => Field::new::<i64>("sum", cast_slice(&sums)),
        DType::U64 | DType::I64 => Field::wide("sum", cast_slice(&sums)),
        DType::F32 | DType::F64 => Field::new::<f64>("sum", cast_slice(&sums)),
    };
    output.write("warpsum", Answer::Columns(&[field]), facts)
}

fn benchmark(args: &Args, ui: &Ui) -> Result<()> {
    #[derive(Serialize)]
    struct Summary {
        /// Of the last size of a sweep.
        sum: Option<Total>,
    }

    args.output.refuse_in_benchmark()?;
    let dtype = args.input.dtype.unwrap_or(DType::I32);
    let (per_warp, seed, sampler) = (args.per_warp, args.bench.seed, args.bench.sampler());
    let (totals, measurements): (Vec<_>, Vec<_>) = args.device.device.benchmark(ui, |device| {
        let at_size = |n: usize| warpsum::benchmark(device, &Benchmark { dtype, n, per_warp, seed, sampler });
        args.bench.sizes(DEFAULT_N).into_iter().map(at_size).collect()
    })?;
    ui.benchmark("warpsum", Summary { sum: totals.last().copied() }, &measurements)?;
    args.bench.plot.draw("warpsum", &measurements)
}
