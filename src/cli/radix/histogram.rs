use std::path::PathBuf;

use serde_json::json;

use super::{KeysBenchArgs, WidthArgs};
use crate::cli::Ui;
use crate::cli::bench::DeviceArgs;
use crate::cli::files::{InputArgs, OutputArgs};
use crate::compute::radix::{self, Digit, Work};
use crate::data::{Answer, DType, Field, with_column};
use crate::error::Result;

/// Count the keys for each value of one digit
///
/// Prints a row for every value: the digit and its count. Digits are those of the keys' bits as
/// they are stored: two's complement, or IEEE 754 for floats. Without FILE it runs a benchmark,
/// on 16M keys of u32 unless --n and --dtype say otherwise.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The keys: .npy, .bin or text, also compressed; - is stdin
    #[arg(conflicts_with = "n")]
    file: Option<PathBuf>,

    /// The column of a table, by header or by number from 1, or a tensor by name
    #[arg(long, visible_alias = "tensor", requires = "file")]
    column: Option<String>,

    /// Which digit, from 0 at the least significant
    #[arg(short, default_value_t = 0)]
    k: u32,

    #[command(flatten)]
    width: WidthArgs,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    bench: KeysBenchArgs,
}

pub fn run(args: &Args, ui: &Ui) -> Result<()> {
    let Some(file) = &args.file else {
        args.output.refuse_in_benchmark()?;
        let dtype = args.input.dtype()?.unwrap_or(DType::U32);
        let work = Work::Histogram(Digit::new(args.k, args.width.bits, dtype)?);
        return args.bench.run("radix histogram", work, dtype, &args.device, ui);
    };
    args.bench.refuse_with_input()?;
    // The counts alone are a whole answer, as their positions are the digits.
    let with_digits = args.output.start(ui, 2);
    let columns = if with_digits.is_ok() { 2 } else { 1 };
    let mut output = with_digits.or_else(|_| args.output.start(ui, 1))?;
    let keys = output.read(|| args.input.reader(ui).column(file, args.column.as_deref()))?;
    let digit = Digit::new(args.k, args.width.bits, keys.dtype())?;
    let device = args.device.device.for_job(radix::histogram_job(keys.bytes().len()), ui)?;
    let counts = output.compute(|| with_column!(&keys, keys => radix::histogram(&device, keys, digit)))?;
    output.copied(device.copy_time());
    let digits: Vec<u32> = (0..digit.values() as u32).collect();
    let fields = [Field::new("digit", &digits), Field::new::<i64>("count", bytemuck::cast_slice(&counts))];
    let facts = json!({"items": keys.len(), "dtype": keys.dtype(), "k": digit.k, "bits": digit.bits, "device": device.hardware().name});
    output.write("radix histogram", Answer::Columns(&fields[2 - columns..]), facts)
}
