use std::path::{Path, PathBuf};

use serde_json::json;

use super::bench::{self, BenchArgs, BenchInputArgs, DeviceArgs};
use super::files::{InputArgs, OutputArgs, PairArgs, note_unread_pipe};
use super::{Ui, values};
use crate::compute::hash::{self, Benchmark, Distribution, LOADS, Mode, OwnBenchmark, Spec};
use crate::data::{Answer, DType, Field, Keys, Pairs, Reader, Values};
use crate::error::{Result, Status, bail};
use crate::input::require_intact_inputs;
use crate::sink::Sink;

const DEFAULT_N: usize = 16 << 20;

/// Build a hash table from keys and values, and look keys up in it
///
/// Prints a key and its value for each query, in query order; a missing key has an empty value.
/// Keys and values are numbers or text, and no key is reserved. Without input it times a build, hits and
/// misses, on 16M pairs of u32 unless --n and --dtype say otherwise.
#[derive(clap::Args)]
pub struct Args {
    /// A table of keys and values: text, .npy or .npz, also compressed; - is stdin
    #[arg(value_name = "PAIRS", conflicts_with = "n")]
    file: Option<PathBuf>,

    /// The keys to look up, one a line, or as .npy or .bin; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "n")]
    query: Option<PathBuf>,

    /// A key to look up, in place of --query; repeat it for more
    #[arg(long, value_name = "KEY", conflicts_with_all = ["n", "query"])]
    get: Vec<String>,

    /// For a repeated key, map keeps the last value and multi all of them, in order. compact takes no values:
    /// it numbers the distinct keys from 0, in order of first appearance
    #[arg(long, default_value = "map", ignore_case = true, value_parser = values::one_of(&Mode::ALL))]
    mode: Mode,

    /// Keep the values as the file spells them, even if they all look like numbers
    #[arg(long, conflicts_with_all = ["n", "dtype", "value_dtype"])]
    text_values: bool,

    /// The share of the table's slots that keys may fill, from 0.01 to 0.95
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = load)]
    load: f64,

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

    /// The benchmark's keys: distinct and random, `j << 40`, eight copies of each, or all the same
    #[arg(long, value_name = "KIND", help_heading = bench::HEADING, default_value = "uniform", ignore_case = true)]
    #[arg(conflicts_with_all = ["file", "keys"], value_parser = values::one_of(&Distribution::ALL))]
    distribution: Distribution,
}

impl Args {
    fn has_queries(&self) -> bool {
        self.query.is_some() || !self.get.is_empty()
    }
}

fn load(text: &str) -> Result<f64, String> {
    let load = text.parse().ok().filter(|load| LOADS.contains(load));
    load.ok_or_else(|| format!("expected a fraction from {} to {}", LOADS.start(), LOADS.end()))
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let spec = Spec { mode: args.mode, load: args.load };
    match (args.pairs.source(args.file.as_deref())?, args.has_queries()) {
        (Some(pairs), _) if args.bench_input.wanted => benchmark_file(&args, spec, pairs, ui)?,
        (Some(pairs), true) => look_up(&args, spec, pairs, ui)?,
        (Some(_), false) => bail!("there is nothing to look up"; "add --query FILE or --get KEY"),
        (None, true) => {
            bail!("there are queries but no table"; "give a table as PAIRS, or --keys FILE and --values FILE")
        }
        (None, false) => benchmark(&args, spec, ui).map(|()| note_unread_pipe(ui))?,
    }
    Ok(Status::Yes)
}

/// The keys, the values and the queries.
fn read(args: &Args, pairs: Pairs, ui: &Ui) -> Result<(Keys, Option<Keys>, Keys)> {
    let paths = match pairs {
        Pairs::Table { path, .. } => [Some(path), None],
        Pairs::Files { keys, values } => [Some(keys), values],
    };
    let stdin = Some(Path::new("-"));
    if args.query.as_deref() == stdin && paths.contains(&stdin) {
        bail!("the pairs and the queries cannot both be stdin"; "put one of them in a file, or use --get KEY");
    }
    let reader = args.pairs.reader(&args.input, ui);
    let need = if args.mode == Mode::Compact { Values::Ignored } else { Values::Required };
    let (keys, values) = reader.any_pairs(pairs, need, args.text_values)?;
    let (keys, queries) = with_queries(args, keys, reader, ui)?;
    Ok((keys, values, queries))
}

fn look_up(args: &Args, spec: Spec, pairs: Pairs, ui: &Ui) -> Result<()> {
    let mut output = args.output.start(ui, 2)?;
    let (keys, values, queries) = output.read(|| read(args, pairs, ui))?;
    let (values, value_words) = values.map(|values| (values.ids, values.dictionary)).unzip();

    let (pair_count, query_count) = (keys.ids.len(), queries.ids.len());
    let device = args.device.device.for_job(hash::job(spec, &keys.ids, values.as_ref(), query_count), ui)?;
    let rows = output.compute(|| hash::look_up(&device, spec, &keys.ids, values.as_ref(), queries.ids))?;
    output.copied(device.copy_time());
    let facts = json!({
        "mode": spec.mode.to_string(),
        "pairs": pair_count,
        "distinct_keys": rows.distinct_keys,
        "queries": query_count,
        "missing": rows.found.iter().filter(|&&found| !found).count(),
        "device": device.hardware().name,
    });
    let key = Field::column("key", &rows.keys).spelt_by(keys.dictionary.as_deref());
    let value_words = value_words.flatten();
    let value = Field::column("value", &rows.values).spelt_by(value_words.as_deref()).found(&rows.found);
    output.write("hash", Answer::Columns(&[key, value]), facts)
}

/// The keys and the queries, made comparable.
fn with_queries(args: &Args, mut keys: Keys, reader: Reader, ui: &Ui) -> Result<(Keys, Keys)> {
    let queries = match &args.query {
        Some(path) => reader.queries(path, &mut keys)?,
        None => Keys::from_words(&args.get)?,
    };
    // `7.0`, `007` or an unnoticed header would otherwise just be missing.
    if let (None, Some(words)) = (&keys.dictionary, &queries.dictionary)
        && keys.ids.len() > 0
        && let Some(word) = words.words().find(|word| !word.parse::<i128>().is_ok_and(|key| key.to_string() == *word))
    {
        ui.warn(&format!("every key is an integer, but the query {word:?} is not spelt as one, so it is missing"));
    }
    keys.unify(queries)
}

fn benchmark_file(args: &Args, spec: Spec, pairs: Pairs, ui: &Ui) -> Result<()> {
    let (keys, values, queries) = read(args, pairs, ui)?;
    let benchmark = OwnBenchmark {
        spec,
        keys: &keys.ids,
        values: values.as_ref().map(|values| &values.ids),
        queries: args.has_queries().then_some(&queries.ids),
        seed: args.bench.seed,
        sampler: args.bench.sampler(),
    };
    let (table, measurements) = args.device.device.benchmark(ui, |device| hash::benchmark_on(device, &benchmark))?;
    require_intact_inputs()?;
    let measurements: Vec<_> = measurements.into_iter().map(|measured| bench::of_input(pairs, measured)).collect();
    ui.benchmark("hash", json!({"tables": [table]}), &measurements)
}

fn benchmark(args: &Args, spec: Spec, ui: &Ui) -> Result<()> {
    args.output.refuse_in_benchmark()?;
    if args.pairs.key_dtype.or(args.pairs.value_dtype).is_some() {
        bail!("a benchmark's keys and values are of one type"; "use --dtype");
    }
    let dtype = args.input.dtype()?.unwrap_or(DType::U32);
    if dtype.is_float() {
        bail!("keys cannot be of type {dtype}"; "use --dtype u32, i32, u64 or i64");
    }
    let (distribution, seed, sampler) = (args.distribution, args.bench.seed, args.bench.sampler());
    let (tables, measurements): (Vec<_>, Vec<_>) = args.device.device.benchmark(ui, |device| {
        let at_size = |n: usize| hash::benchmark(device, &Benchmark { spec, dtype, distribution, n, seed, sampler });
        args.bench.sizes(DEFAULT_N).into_iter().map(at_size).collect()
    })?;
    let measurements = measurements.concat();
    ui.benchmark("hash", json!({"tables": tables}), &measurements)?;
    args.bench.plot.draw("hash", &measurements)
}
