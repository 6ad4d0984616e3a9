use std::path::PathBuf;

use serde_json::json;

use super::bench::{self, BenchArgs, BenchInputArgs, DeviceArgs, HEADING};
use super::files::{InputArgs, OutputArgs, PairArgs, note_unread_pipe};
use super::{Ui, values};
use crate::compute::reduce_by_key::{self, Benchmark, Op};
use crate::data::{Answer, Column, Keys, Pairs, Values};
use crate::error::{Result, Status, bail};
use crate::input::require_intact_inputs;

const DEFAULT_N: usize = 16 << 20;

/// Sum, or otherwise reduce, the values of each run of equal keys
///
/// Prints `key<TAB>result` for each run of equal consecutive keys, or with --group for each
/// distinct key. Keys are integers or any text. Integer sums never wrap, and float results have
/// the same bits on CPU and GPU. With no input it runs a benchmark, on 16M pairs of i32 unless --n
/// and --dtype say otherwise.
#[derive(clap::Args)]
pub struct Args {
    /// A table whose first column is the keys and second the values: text, .npy or .npz; - is stdin
    #[arg(conflicts_with = "n")]
    file: Option<PathBuf>,

    /// What to make of each run's values; count needs none
    #[arg(long, default_value = "sum", ignore_case = true, value_parser = values::one_of(&Op::ALL))]
    op: Op,

    /// Gather equal keys wherever they stand, and print them in key order
    #[arg(long)]
    group: bool,

    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    pairs: PairArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    bench: BenchArgs,
    #[command(flatten)]
    bench_input: BenchInputArgs,

    /// The mean length of the benchmark's runs [default: 512]
    #[arg(long, value_name = "COUNT", help_heading = HEADING, conflicts_with_all = ["file", "keys"])]
    #[arg(value_parser = values::count_in(1..=usize::MAX))]
    run_length: Option<usize>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    match args.pairs.source(args.file.as_deref())? {
        Some(pairs) if args.bench_input.wanted => benchmark_file(&args, pairs, ui)?,
        Some(pairs) => reduce_file(&args, pairs, ui)?,
        None => benchmark(&args, ui).map(|()| note_unread_pipe(ui))?,
    }
    Ok(Status::Yes)
}

fn read(args: &Args, pairs: Pairs, ui: &Ui) -> Result<(Keys, Option<Column>)> {
    let need = if args.op == Op::Count { Values::Ignored } else { Values::Required };
    args.pairs.reader(&args.input, ui).lookup_pairs(pairs, need)
}

fn reduce_file(args: &Args, pairs: Pairs, ui: &Ui) -> Result<()> {
    let mut output = args.output.start(ui, 2)?;
    let (keys, values) = output.read(|| read(args, pairs, ui))?;
    let Keys { ids, dictionary } = if args.group { output.compute(|| keys.in_key_order())? } else { keys };
    let (items, words) = (ids.len(), dictionary.as_ref().map(|words| words.len()));
    let device = args.device.device.for_job(reduce_by_key::job(&ids, values.as_ref(), args.group), ui)?;
    let (keys, results) = output.compute(|| match args.group {
        true => reduce_by_key::reduce_groups(&device, args.op, ids, words, values),
        false => reduce_by_key::reduce(&device, args.op, &ids, values.as_ref()),
    })?;
    output.copied(device.copy_time());
    if !args.group && words.map_or_else(|| keys.has_repeat(), |words| keys.len() > words) {
        ui.note("a key comes back after other keys, and each of its runs has a row; --group gives one row a key");
    }
    let fields = [keys.field("key").spelt_by(dictionary.as_deref()), results.field(args.op.name())];
    let facts = json!({"items": items, "runs": keys.len(), "device": device.hardware().name});
    output.write("reduce-by-key", Answer::Columns(&fields), facts)
}

fn benchmark_file(args: &Args, pairs: Pairs, ui: &Ui) -> Result<()> {
    if args.group {
        bail!("--bench times the runs as they stand, so it cannot --group"; "time the grouping with `radix sort --bench`");
    }
    let (keys, values) = read(args, pairs, ui)?;
    let (runs, measurement) = args.device.device.benchmark(ui, |device| {
        reduce_by_key::benchmark_on(device, args.op, &keys.ids, values.as_ref(), &args.bench.sampler())
    })?;
    require_intact_inputs()?;
    ui.benchmark("reduce-by-key", json!({"runs": runs}), &[bench::of_input(pairs, measurement)])
}

fn benchmark(args: &Args, ui: &Ui) -> Result<()> {
    args.output.refuse_in_benchmark()?;
    if args.group {
        bail!("--group needs an input"; "give a table as FILE; the benchmark's keys are in order already");
    }
    let usual = Benchmark::usual(DEFAULT_N, args.bench.sampler());
    let spec = Benchmark {
        op: args.op,
        key_dtype: args.pairs.key_dtype.unwrap_or(usual.key_dtype),
        dtype: args.pairs.value_dtype.or(args.input.dtype()?).unwrap_or(usual.dtype),
        run_length: args.run_length.unwrap_or(usual.run_length),
        seed: args.bench.seed,
        ..usual
    };
    let (runs, measurements): (Vec<_>, Vec<_>) = args.device.device.benchmark(ui, |device| {
        let at_size = |n| reduce_by_key::benchmark(device, &Benchmark { n, ..spec });
        args.bench.sizes(usual.n).into_iter().map(at_size).collect()
    })?;
    ui.benchmark("reduce-by-key", json!({"runs": runs.last()}), &measurements)?;
    args.bench.plot.draw("reduce-by-key", &measurements)
}
