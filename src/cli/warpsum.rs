use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use serde::Serialize;
use serde_json::json;

use super::bench::{BenchArgs, DeviceArgs};
use super::files::{InputArgs, Output, OutputArgs, note_unread_pipe};
use super::{Format, Ui};
use crate::compute::warpsum::{self, Benchmark, Stats, Summand, Total};
use crate::data::{Answer, DType, Field, with_column};
use crate::device::{Choice, Device};
use crate::error::{Result, Status, bail};
use crate::input::require_intact_inputs;
use crate::report::Table;
use crate::sink::{Sink, Unit};

const DEFAULT_N: usize = 16 << 20;

/// Sum an array, or every 32 items of it
///
/// Integer sums are exact. Floats are added as f64 in an order that position alone fixes, so the
/// bits are the same on every run, on CPU and GPU. Without FILE it runs a benchmark, on 16M items
/// of i32 unless --n and --dtype say otherwise.
#[derive(clap::Args)]
pub struct Args {
    /// The numbers: .npy of any shape, .safetensors, .npz, .bin or text, also compressed; - is stdin
    #[arg(conflicts_with = "n")]
    file: Option<PathBuf>,

    /// The column of a table, by header or by number from 1, or a tensor by name
    #[arg(long, visible_alias = "tensor", requires = "file")]
    column: Option<String>,

    /// One sum for every 32 items; the last group may be short
    #[arg(long)]
    per_warp: bool,

    /// Print a row for each array of FILE: its type, shape, sum, least and greatest item, the counts of NaNs and of
    /// infinities, and the position of the first of those. It runs on the CPU
    #[arg(long, requires = "file", conflicts_with_all = ["per_warp", "output", "time"])]
    stats: bool,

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
        Some(file) if args.stats => print_stats(&args, file, ui)?,
        Some(file) => sum_file(&args, file, ui)?,
        None => benchmark(&args, ui).map(|()| note_unread_pipe(ui))?,
    }
    Ok(Status::Yes)
}

fn sum_file(args: &Args, file: &Path, ui: &Ui) -> Result<()> {
    let mut output = args.output.start(ui, 1)?;
    let numbers = output.read(|| args.input.reader(ui).numbers(file, args.column.as_deref()))?;
    let dtype = numbers.stored().dtype();
    let device = args.device.device.for_job(warpsum::job(numbers.len() * dtype.size()), ui)?;
    let facts = json!({"items": numbers.len(), "dtype": dtype, "device": device.hardware().name});
    if args.per_warp {
        let column = output.read(|| numbers.into_column())?;
        return with_column!(&column, items => write_groups(&device, items, output, facts));
    }
    let total = output.compute(|| warpsum::sum_numbers(&device, numbers))?;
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

#[derive(Serialize)]
struct ArrayStats {
    name: String,
    dtype: String,
    shape: Vec<usize>,
    items: usize,
    #[serde(flatten)]
    stats: Stats,
}

fn print_stats(args: &Args, file: &Path, ui: &Ui) -> Result<()> {
    if let Choice::Gpu(_) = args.device.device {
        bail!("--stats runs on the CPU, which keeps up with any disk"; "leave out --device");
    }
    let mut arrays = Vec::new();
    args.input.reader(ui).each_array(file, args.column.as_deref(), &mut |name, numbers| {
        let stats = warpsum::stats(&numbers, &*ui.progress(name, numbers.len() as u64, Unit::Steps));
        let (dtype, shape) = (numbers.stored().to_string(), numbers.shape().to_vec());
        arrays.push(ArrayStats { name: name.to_owned(), dtype, shape, items: numbers.len(), stats });
    })?;
    require_intact_inputs()?;
    if ui.format == Format::Json {
        return ui.json("warpsum", BTreeMap::from([("arrays", arrays)]), &[]);
    }
    let mut table = Table::new(["name", "dtype", "shape", "sum", "min", "max", "nan", "inf", "first_non_finite"]);
    for ArrayStats { name, dtype, shape, stats, .. } in arrays {
        let sides: Vec<String> = shape.iter().map(usize::to_string).collect();
        let shape = if sides.is_empty() { "scalar".to_owned() } else { sides.join("x") };
        let [sum, min, max] = [Some(stats.sum), stats.min, stats.max].map(spelt);
        let [nan, inf, first] = [Some(stats.nan), Some(stats.inf), stats.first_non_finite].map(spelt);
        table.row([name, dtype, shape, sum, min, max, nan, inf, first]);
    }
    ui.table(&table)
}

fn spelt(figure: Option<impl ToString>) -> String {
    figure.map(|figure| figure.to_string()).unwrap_or_default()
}

fn benchmark(args: &Args, ui: &Ui) -> Result<()> {
    #[derive(Serialize)]
    struct Summary {
        /// Of the last size of a sweep.
        sum: Option<Total>,
    }

    args.output.refuse_in_benchmark()?;
    let dtype = args.input.dtype()?.unwrap_or(DType::I32);
    let (per_warp, seed, sampler) = (args.per_warp, args.bench.seed, args.bench.sampler());
    let (totals, measurements): (Vec<_>, Vec<_>) = args.device.device.benchmark(ui, |device| {
        let at_size = |n: usize| warpsum::benchmark(device, &Benchmark { dtype, n, per_warp, seed, sampler });
        args.bench.sizes(DEFAULT_N).into_iter().map(at_size).collect()
    })?;
    ui.benchmark("warpsum", Summary { sum: totals.last().copied() }, &measurements)?;
    args.bench.plot.draw("warpsum", &measurements)
}
