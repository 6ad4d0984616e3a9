use super::bench::Recipe;
use super::runs::Runs;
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

/// Integers of every size, or fractions of mixed sign and size.
fn values(dtype: DType, n: usize) -> Column {
    let fraction = |at| (random::bits(2, at) as i32 as f64) * 2f64.powi((random::bits(3, at) % 40) as i32 - 50);
    match dtype {
        DType::F32 => random::generate(n, |at| fraction(at) as f32).unwrap().into(),
        DType::F64 => random::generate(n, |at| fraction(at) / 3.0).unwrap().into(),
        _ => with_dtype!(dtype, T => random::uniform::<T>(n, 4).unwrap().into()),
    }
}

/// Integers are compared exactly, through their low 64 bits and their nearest f64; float sums to rounding.
#[allow(clippy::unnecessary_cast, reason = "one of the six types is f64")]
fn matches_naive(op: Op, keys: &Column, values: &Column, input: &Input, reduce: Reduce) {
    let case = format!("{op} of {} {} by {}", keys.len(), values.dtype(), keys.dtype());
    let (got_keys, got) = reduce(input).unwrap().finish();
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
            assert!(recipe.check(&runs).is_err(), "{op}, row {row}");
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
fn gpu_runs_go_on_from_part_to_part() {
    let gpu = Gpu::open(0).unwrap();
    every_type_and_op(600, &|input| gpu::reduce(&gpu, input, 130));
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
    let reduce: Reduce = &|input| gpu::reduce(&gpu, input, N);
    for scale in [3000, 2 << 20] {
        let keys = keys(DType::I32, N, mixed(scale));
        let input = Input::new(Op::Sum, &keys, Some(&values));
        matches_naive(Op::Sum, &keys, &values, &input, reduce);
        let first = reduce(&input).unwrap();
        assert!((0..10).all(|_| reduce(&input).unwrap() == first));
    }
}
