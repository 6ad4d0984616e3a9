use super::bench::Recipe;
use super::runs::{Gatherer, Runs};
use super::*;
use crate::data::{random, with_column, with_dtype};
use crate::device::Gpu;
use crate::timing::Sampler;

type Reduce<'a> = &'a dyn Fn(&Input) -> Result<Runs>;

/// Keys that change with probability 1 / `run_length(position)`. They recur, and may differ only in their highest bit.
fn keys(dtype: DType, n: usize, run_length: impl Fn(u64) -> u64) -> Column {
    let mut key = 0u64;
    let keys = (0..n as u64).map(|position| {
        if random::bits(n as u64, position).is_multiple_of(run_length(position)) {
            key ^= [1, 1 << (8 * dtype.size() - 1), !0][(random::bits(1, position) % 3) as usize];
        }
        key
    });
    with_dtype!(dtype, K => keys.map(|key| key as K).collect::<Vec<_>>().into())
}

/// Of mixed sign and size, so that a sum shows any change of order.
fn fraction(at: u64) -> f64 {
    (random::bits(2, at) as i32 as f64) * 2f64.powi((random::bits(3, at) % 40) as i32 - 50)
}

/// Integers of every size, or fractions.
fn values(dtype: DType, n: usize) -> Column {
    match dtype {
        DType::F32 => random::generate(n, |at| fraction(at) as f32).unwrap().into(),
        DType::F64 => random::generate(n, |at| fraction(at) / 3.0).unwrap().into(),
        _ => with_dtype!(dtype, T => random::uniform::<T>(n, 4).unwrap().into()),
    }
}

/// Integers are compared exactly, through their low 64 bits and their nearest f64; float sums to rounding.
/// All bits must be those of the reference.
#[allow(clippy::unnecessary_cast, reason = "one of the six types is f64")]
fn matches_naive(op: Op, keys: &Column, values: &Column, input: &Input, reduce: Reduce) {
    let case = format!("{op} of {} {} by {}", keys.len(), values.dtype(), keys.dtype());
    let runs = reduce(input).unwrap();
    bench::compare(&runs, &reference::reduce(input).unwrap()).expect(&case);
    let (got_keys, got) = runs.finish();
    let items: Vec<(i128, f64)> = with_column!(values, items => items.iter().map(|&v| (v as i128, v as f64)).collect());
    let keys: Vec<&[u8]> = keys.bytes().chunks(keys.dtype().size()).collect();
    let runs: Vec<_> = keys.chunk_by(|a, b| a == b).collect();
    assert_eq!(got_keys.len(), runs.len(), "{case}");
    let mut rest = &items[..];
    for (row, run) in runs.into_iter().enumerate() {
        assert_eq!(got_keys.cell(row), run[0], "{case}, row {row}");
        let run = rest.split_off(..run.len()).unwrap();
        let (integers, floats) = (run.iter().map(|item| item.0), run.iter().map(|item| item.1));
        let slack = 1e-13 * floats.clone().map(f64::abs).sum::<f64>();
        let (integer, float, slack) = match op {
            Op::Sum => (Some(integers.sum()), floats.sum(), slack),
            Op::Min => (integers.min(), floats.fold(f64::INFINITY, f64::min), 0.0),
            Op::Max => (integers.max(), floats.fold(f64::NEG_INFINITY, f64::max), 0.0),
            Op::Mean => (None, floats.sum::<f64>() / run.len() as f64, slack / run.len() as f64),
            Op::Count => (Some(run.len() as i128), run.len() as f64, 0.0),
        };
        assert!((got.number(row) - float).abs() <= slack, "{case}, row {row}: {} for {float}", got.number(row));
        if let Some(integer) = integer.filter(|_| !values.dtype().is_float()) {
            assert_eq!(got.cell(row), &integer.to_le_bytes()[..got.kind.size()], "{case}, row {row}");
        }
    }
}

fn check(op: Op, keys: &Column, dtype: DType, reduce: Reduce) {
    let values = values(dtype, keys.len());
    matches_naive(op, keys, &values, &Input::new(op, keys, Some(&values)), reduce);
}

/// Stretches of `scale` items, whose runs are of every length from 1 to more than a stretch.
fn mixed(scale: u64) -> impl Fn(u64) -> u64 {
    move |position| [700, 1, u64::MAX, u64::MAX, 4, 70][(position / scale % 6) as usize]
}

fn every_type_and_op(n: usize, reduce: Reduce) {
    for key_dtype in [DType::I32, DType::U64] {
        let keys = keys(key_dtype, n, mixed(n as u64 / 6));
        for dtype in DType::ALL {
            [Op::Sum, Op::Min, Op::Max].into_iter().for_each(|op| check(op, &keys, dtype, reduce));
        }
        check(Op::Count, &keys, DType::I32, reduce);
        check(Op::Mean, &keys, DType::I64, reduce);
        check(Op::Mean, &keys, DType::F32, reduce);
        // What sums of 32 bits become past 2^31 items.
        for dtype in [DType::U32, DType::I32] {
            let values = values(dtype, n);
            let input = Input { passes: vec![Pass::WideSum(dtype)], ..Input::new(Op::Sum, &keys, Some(&values)) };
            matches_naive(Op::Sum, &keys, &values, &input, reduce);
        }
    }
}

fn every_run_length(sizes: &[usize], reduce: Reduce) {
    for &n in sizes {
        for run_length in [1, 3, 64, 5000, u64::MAX] {
            check(Op::Sum, &keys(DType::U32, n, |_| run_length), DType::I32, reduce);
        }
        check(Op::Sum, &keys(DType::I64, n, mixed(n as u64 / 13 + 1)), DType::F64, reduce);
    }
}

fn special_floats(reduce: Reduce) {
    const INFINITY: f32 = f32::INFINITY;
    let keys = Column::from(vec![0, 0, 1, 1, 2, 2, 3, 3, 4]);
    let values = Column::from(vec![-0.0, 0.0, 1.0, -f32::NAN, f32::NAN, 1.0, INFINITY, -INFINITY, -0.0]);
    let expected = ["0.0 NaN NaN NaN -0.0", "-0.0 NaN NaN -inf -0.0", "0.0 NaN NaN inf -0.0"];
    for (op, expected) in [Op::Sum, Op::Min, Op::Max].into_iter().zip(expected) {
        let results = reduce(&Input::new(op, &keys, Some(&values))).unwrap().finish().1;
        assert_eq!([0, 1, 2, 3, 4].map(|row| format!("{:?}", results.number(row))).join(" "), expected);
    }
}

/// Stretches of random lengths, each with runs of its own mean length, and with a few values that are special.
fn mixture(seed: u64, n: usize) -> (Column, Column) {
    const SPECIAL: [f64; 8] = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 5e-324, 1e-42, f64::MAX];
    let pick = |salt: u64, choices: u64| random::bits(seed, salt) % choices;
    let stretch = 1 + pick(0, n as u64 / 3 + 1);
    let run_length = |position| [1, 2, 9, 60, 700, 9000, u64::MAX][pick(4 + position / stretch, 7) as usize];
    let keys = keys([DType::I32, DType::U32, DType::I64, DType::U64][pick(1, 4) as usize], n, run_length);
    let rarity = [50, 20_000, u64::MAX][pick(2, 3) as usize];
    let special = |at: u64| (pick(!at, rarity) == 0).then(|| SPECIAL[at as usize % SPECIAL.len()]);
    let values = match [DType::F32, DType::F64, DType::ALL[seed as usize % DType::ALL.len()]][pick(3, 3) as usize] {
        DType::F32 => random::generate(n, |at| special(at).unwrap_or(fraction(at)) as f32).unwrap().into(),
        DType::F64 => random::generate(n, |at| special(at).unwrap_or(fraction(at) / 3.0)).unwrap().into(),
        dtype => values(dtype, n),
    };
    (keys, values)
}

fn mixtures(seeds: u64, most_items: u64, reduce: Reduce) {
    for seed in 0..seeds {
        let (keys, values) = mixture(seed, (random::mix(seed) % most_items) as usize);
        for op in [Op::Sum, Op::ALL[1 + seed as usize % 4]] {
            let input = Input::new(op, &keys, Some(&values));
            let compared = bench::compare(&reduce(&input).unwrap(), &reference::reduce(&input).unwrap());
            assert!(compared.is_ok(), "{op} of mixture {seed}: {compared:?}");
        }
    }
}

/// Adding them in turn loses five digits.
fn sums_tenths_pairwise(reduce: Reduce) {
    for skipped in [0, 1, 65_535] {
        let keys = Column::from((0..skipped + 250_000).map(|at| i32::from(at >= skipped)).collect::<Vec<_>>());
        let values = Column::from(vec![0.1; keys.len()]);
        let sums = reduce(&Input::new(Op::Sum, &keys, Some(&values))).unwrap().finish().1;
        let sum = sums.number(sums.len() - 1);
        assert!((sum - 25_000.0).abs() <= 25_000.0 * f64::EPSILON, "{sum} after {skipped} items");
    }
}

#[test]
fn the_cpu_has_the_bits_of_the_reference() {
    mixtures(40, 3000, &cpu::reduce);
    mixtures(4, 500_000, &cpu::reduce);
    sums_tenths_pairwise(&cpu::reduce);
}

#[test]
fn gathering_parts_keeps_the_bits() {
    for part_items in [1, 4, 128] {
        mixtures(12, 2000, &|input| {
            let mut gatherer = Gatherer::new(input.key_dtype, &input.passes)?;
            let values = input.values.chunks(part_items * (input.values.len() / input.len()).max(1));
            let values = values.chain(std::iter::repeat(&[][..]));
            for (keys, values) in input.keys.chunks(part_items * input.key_dtype.size()).zip(values) {
                gatherer.add(cpu::reduce(&Input { keys, values, passes: input.passes.clone(), ..*input })?)?;
            }
            Ok(gatherer.finish())
        });
    }
}

#[test]
fn the_cpu_matches_a_naive_loop() {
    every_type_and_op(3001, &cpu::reduce);
    every_run_length(&[0, 1, 63, 64, 65, 128, 1 << 16, (3 << 16) + 1], &cpu::reduce);
    check(Op::Min, &keys(DType::I32, 300_000, mixed(50_000)), DType::F32, &cpu::reduce);
    special_floats(&cpu::reduce);
}

#[test]
fn float_sums_have_the_same_bits_at_any_thread_count() {
    let (keys, values) = (keys(DType::I32, 400_000, mixed(66_000)), values(DType::F64, 400_000));
    let input = Input::new(Op::Sum, &keys, Some(&values));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cpu::reduce(&input).unwrap())
    };
    assert!(on(1) == on(5));
}

#[test]
fn the_benchmark_catches_any_wrong_cell() {
    for op in Op::ALL {
        let spec = Benchmark { op, run_length: 9, ..Benchmark::usual(100, Sampler::new(Some(1))) };
        let recipe = Recipe::new(&spec);
        let (keys, values) = (recipe.keys().unwrap(), recipe.values().unwrap());
        let right = || cpu::reduce(&Input::new(op, &keys, Some(&values))).unwrap();
        recipe.check(&right()).unwrap();
        for (row, column) in (0..right().keys.len()).flat_map(|row| (0..=right().totals.len()).map(move |c| (row, c))) {
            let mut runs = right();
            let cells = runs.totals.get_mut(column).unwrap_or(&mut runs.keys);
            let at = row * cells.kind.size();
            cells.bytes_mut()[at] ^= 1;
            assert!(recipe.check(&runs).is_err() && bench::compare(&runs, &right()).is_err(), "{op}, row {row}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_reductions_match_a_naive_loop() {
    let gpu = Gpu::open(0).unwrap();
    let whole: Reduce = &|input| gpu::reduce(&gpu, input, gpu::PART_ITEMS);
    every_type_and_op(17_001, whole);
    every_run_length(&[0, 1, 15, 16, 511, 512, 513, 4096, 4097, 140_000], whole);
    special_floats(whole);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_has_the_bits_of_the_reference() {
    let gpu = Gpu::open(0).unwrap();
    let whole: Reduce = &|input| gpu::reduce(&gpu, input, gpu::PART_ITEMS);
    mixtures(24, 20_000, whole);
    mixtures(4, 700_000, whole);
    sums_tenths_pairwise(whole);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_go_on_from_part_to_part() {
    let gpu = Gpu::open(0).unwrap();
    every_type_and_op(600, &|input| gpu::reduce(&gpu, input, 128));
    mixtures(6, 40_000, &|input| gpu::reduce(&gpu, input, 4096));
    special_floats(&|input| gpu::reduce(&gpu, input, 1));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_tiles_look_back_past_a_whole_window() {
    let gpu = Gpu::open(0).unwrap();
    let keys = keys(DType::I64, 1_150_000, |position| if (3000..1_140_000).contains(&position) { u64::MAX } else { 2 });
    check(Op::Sum, &keys, DType::I32, &|input| gpu::reduce(&gpu, input, gpu::PART_ITEMS));
}

#[test]
#[ignore = "needs a real GPU, whose blocks race"]
fn gpu_huge_float_sums_have_the_same_bits_every_time() {
    const N: usize = (12 << 20) + 5;
    let (gpu, values) = (Gpu::open(0).unwrap(), values(DType::F64, N));
    let reduce: Reduce = &|input| gpu::reduce(&gpu, input, N.next_power_of_two());
    for scale in [3000, 2 << 20] {
        let keys = keys(DType::I32, N, mixed(scale));
        let input = Input::new(Op::Sum, &keys, Some(&values));
        matches_naive(Op::Sum, &keys, &values, &input, reduce);
        let first = reduce(&input).unwrap();
        assert!((0..10).all(|_| reduce(&input).unwrap() == first));
    }
}

#[test]
#[ignore = "needs a GPU, with 2 GiB of its memory"]
fn gpu_huge_runs_are_followed_back_through_several_windows() {
    // With these types a window of place.cu has 4M items.
    const N: usize = 30 << 20;
    let (gpu, values) = (Gpu::open(0).unwrap(), values(DType::F64, N));
    for (start, end) in [(0, N), (5 << 20, 29 << 20), (9_000_001, 21_000_003)] {
        let key = |at: u64| i64::from(at as usize >= start) + i64::from(at as usize >= end);
        let keys = Column::from(random::generate(N, key).unwrap());
        let input = Input::new(Op::Sum, &keys, Some(&values));
        let right = cpu::reduce(&input).unwrap();
        for part_items in [gpu::PART_ITEMS, N.next_power_of_two()] {
            bench::compare(&gpu::reduce(&gpu, &input, part_items).unwrap(), &right).unwrap();
        }
    }
}

#[test]
fn groups_of_words_reduce_as_those_of_sorted_integers_do() {
    for (n, words) in [(0, 0), (1, 1), (1000, 3000), (270_001, 7)] {
        let ids = || Column::from(random::generate(n, |at| (random::bits(1, at) % words) as u32).unwrap());
        let cases = DType::ALL.into_iter().flat_map(|dtype| Op::ALL.map(|op| (op, dtype)));
        for (op, dtype) in cases.step_by(if n > 1000 { 7 } else { 1 }) {
            let reduce = |words| reduce_groups(&Device::Cpu, op, ids(), words, Some(values(dtype, n))).unwrap();
            assert!(reduce(Some(words as usize)) == reduce(None), "{op} of {n} {dtype}");
        }
    }
}
