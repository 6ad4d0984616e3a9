use std::path::{Path, PathBuf};

use serde_json::json;

use super::bench::{BenchArgs, DeviceArgs};
use super::files::{InputArgs, Output, OutputArgs, note_unread_pipe};
use super::{Format, Ui, values};
use crate::compute::matpow::{self, Benchmark, Power, Real, Vector};
use crate::data::{Answer, Column, DType, Dialect, Field, Matrix, Reader};
use crate::error::{Result, Status, bail};
use crate::spelling::figure;

const DEFAULT_SIDE: usize = 1024;
const DEFAULT_POWER: u64 = 10_000;

/// Raise a square matrix to a power, by repeated squaring
///
/// With FILE it prints the power, a row a line. Without, it benchmarks and verifies the power of
/// a seeded Markov chain; --n is the side of its matrix (default 1024).
#[derive(clap::Args)]
pub struct Args {
    /// A square f64 or f32 matrix: a text table, a 2-D .npy, or one of a .safetensors or .npz file; `-` is stdin
    #[arg(conflicts_with = "n", requires = "power")]
    file: Option<PathBuf>,

    /// The exponent, from 0 to 2^64-1, such as 12 or 1e18 [default in a benchmark: 10000]
    #[arg(long, value_name = "P", value_parser = values::count)]
    power: Option<usize>,

    /// Print the power times this column vector, an item a line
    #[arg(long, value_name = "FILE", requires = "file", conflicts_with = "n")]
    vector: Option<PathBuf>,

    /// Print this row vector times the power, an item a line: where a Markov chain takes a distribution
    #[arg(long, value_name = "FILE", requires = "file", conflicts_with_all = ["n", "vector"])]
    row_vector: Option<PathBuf>,

    /// The matrix among those of a .safetensors or .npz file
    #[arg(long, visible_alias = "column", value_name = "NAME", requires = "file")]
    tensor: Option<String>,

    /// Check that each row sums to 1, and keep it so, as a Markov chain at a huge power needs
    #[arg(long)]
    stochastic: bool,

    #[command(flatten)]
    device: DeviceArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    bench: BenchArgs,
}

impl Args {
    fn power(&self, side: usize) -> Power {
        Power { side, exponent: self.power.map_or(DEFAULT_POWER, |power| power as u64), stochastic: self.stochastic }
    }
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    match &args.file {
        Some(file) => on_file(&args, file, ui)?,
        None => benchmark(&args, ui).map(|()| note_unread_pipe(ui))?,
    }
    Ok(Status::Yes)
}

fn on_file(args: &Args, file: &Path, ui: &Ui) -> Result<()> {
    let vector_file = args.vector.as_deref().or(args.row_vector.as_deref());
    if file == "-" && vector_file == Some(file) {
        bail!("the matrix and the vector cannot both be stdin"; "put one of them in a file");
    }
    let mut output = args.output.start(ui, 1)?;
    let reader = args.input.reader(ui);
    let Matrix { rows, columns, items } = output.read(|| reader.matrix(file, args.tensor.as_deref()))?;
    if rows != columns || rows == 0 {
        let name = crate::input::name(file);
        bail!("{name}: its shape is {rows} x {columns}"; "only a square matrix of one cell or more has powers");
    }
    // The header flags describe the matrix; a vector's file settles its own.
    let reader = Reader { dialect: Dialect { header: None, ..reader.dialect }, ..reader };
    let vector = output.read(|| vector_file.map(|path| reader.vector(path)).transpose())?;
    if let Some(len) = vector.as_ref().map(Column::len).filter(|&len| len != rows) {
        bail!("the vector holds {len} items, but the matrix is {rows} x {columns}"; "give an item for each column");
    }
    match items.dtype() {
        DType::F32 => raise::<f32>(args, items, args.power(rows), vector, output, ui),
        _ => raise::<f64>(args, items, args.power(rows), vector, output, ui),
    }
}

fn raise<T: Real>(
    args: &Args,
    matrix: Column,
    power: Power,
    vector: Option<Column>,
    mut output: Output,
    ui: &Ui,
) -> Result<()> {
    let vector = vector.map(Column::into_array::<T>).transpose()?;
    let mut base = matrix.into_array::<T>()?;
    if power.stochastic {
        power.require_memory::<T>(1)?;
        let mut cells = base.into_vec()?;
        output.compute(|| matpow::make_stochastic(&mut cells, power.side))?;
        base = cells.into();
    }
    let device = args.device.device.for_job(power.job::<T>(vector.is_some()), ui)?;
    let factor = vector.as_deref().map(if args.row_vector.is_some() { Vector::Row } else { Vector::Column });
    let raised = output.compute(|| matpow::raise(&device, &base, power, factor, ui))?;
    output.copied(device.copy_time());
    let facts = json!({
        "device": device.hardware().name,
        "engine": raised.engine.to_string(),
        "dtype": T::DTYPE,
        "power": power.exponent,
    });
    let column = [Field::new("vector", &raised.cells)];
    let matrix = Answer::Matrix { items: Field::new("matrix", &raised.cells), columns: power.side };
    output.write("matpow", if vector.is_some() { Answer::Columns(&column) } else { matrix }, facts)
}

fn benchmark(args: &Args, ui: &Ui) -> Result<()> {
    args.output.refuse_in_benchmark()?;
    let (dtype, seed, sampler) = (args.input.dtype()?.unwrap_or(DType::F64), args.bench.seed, args.bench.sampler());
    let sides = args.bench.sizes(DEFAULT_SIDE);
    let specs: Vec<_> = sides.into_iter().map(|side| Benchmark { power: args.power(side), dtype, seed }).collect();
    let (engines, measurements): (Vec<_>, Vec<_>) = args
        .device
        .device
        .benchmark(ui, |device| specs.iter().map(|spec| matpow::benchmark(device, spec, &sampler, ui)).collect())?;
    let engines: Vec<_> = engines.iter().map(ToString::to_string).collect();
    let rates: Vec<f64> = specs.iter().zip(&measurements).map(|(spec, timed)| spec.gflop_per_s(timed)).collect();
    let products = specs[0].power.products();
    ui.benchmark("matpow", json!({"products": products, "engine": engines, "gflop_per_s": rates}), &measurements)?;
    if ui.format == Format::Table {
        for ((timed, engine), rate) in measurements.iter().zip(engines).zip(rates) {
            ui.line(format_args!("side {}: {products} products by {engine}, {} GFLOP/s", timed.items, figure(rate)))?;
        }
    }
    args.bench.plot.draw("matpow", &measurements)
}
