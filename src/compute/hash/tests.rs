use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::workload::{Batch, Workload};
use super::*;
use crate::data::{DType, random};
use crate::device::{Device, Gpu};
use crate::timing::Sampler;

struct Case<W> {
    keys: Vec<W>,
    values: Vec<W>,
    queries: Vec<W>,
}

impl<W: Word> Case<W> {
    /// `key` maps random bits to a key. About half of the queries are keys of the pairs.
    fn new(len: usize, seed: u64, key: impl Fn(u64) -> u64 + Sync) -> Self {
        Self::with_keys(random::generate(len, |row| W::cut(key(random::bits(seed, row)))).unwrap(), seed)
    }

    fn with_keys(keys: Vec<W>, seed: u64) -> Self {
        let len = keys.len();
        let extremes = [0, 1, u64::MAX, u64::MAX - 1, 1 << 31, 1 << 63, u64::MAX >> 1, u32::MAX.into()].map(W::cut);
        let mut queries: Vec<W> = random::uniform(len.min(5000), !seed).unwrap();
        queries.extend(extremes.iter().chain(&keys).copied().collect::<std::collections::BTreeSet<W>>());
        queries.extend(keys.first().into_iter().cycle().take(3));
        queries.sort_by_cached_key(|query| random::mix(query.bits()));
        Self { keys, values: random::uniform(len, seed + 1).unwrap(), queries }
    }

    fn values(&self, mode: Mode) -> &[W] {
        if mode == Mode::Compact { &[] } else { &self.values }
    }

    #[track_caller]
    fn check(&self, mode: Mode, distinct_keys: usize, answers: &Answers<W>, grouped: &[W]) {
        let mut naive: BTreeMap<W, Vec<W>> = BTreeMap::new();
        for (&key, &value) in self.keys.iter().zip(&self.values) {
            let number = W::from_index(naive.len());
            let held = naive.entry(key).or_default();
            match mode {
                Mode::Map => *held = vec![value],
                Mode::Multi => held.push(value),
                Mode::Compact => held.resize(1, number),
            }
        }
        let case = format!("{mode} of {} pairs of {}", self.keys.len(), W::DTYPE);
        assert_eq!(distinct_keys, naive.len(), "{case}");
        for (query, key) in self.queries.iter().enumerate() {
            let (found, value) = (answers.found[query], &answers.values[query..=query]);
            let held =
                if mode == Mode::Multi { &grouped[value[0].index()..][..answers.counts[query].index()] } else { value };
            assert_eq!((found == 1).then_some(held), naive.get(key).map(Vec::as_slice), "{key:?} in {case}");
            assert!(found == 1 || value == [W::default()], "{key:?} in {case}");
        }
    }

    fn on_cpu(&self, spec: Spec, shards: usize) {
        let table = cpu::Table::with_shards(spec, &self.keys, self.values(spec.mode), shards);
        let mut answers = Answers::new(spec.mode, self.queries.len());
        table.find(&self.queries, &mut answers);
        self.check(spec.mode, table.distinct_keys(), &answers, &table.grouped);
    }

    fn directly(&self, mode: Mode) {
        let places = direct::places(mode, &self.keys.clone().into()).unwrap();
        let table = direct::Table::build(mode, places, &self.keys, self.values(mode));
        let mut answers = Answers::new(mode, self.queries.len());
        table.find(&self.queries, &mut answers);
        self.check(mode, table.distinct_keys(), &answers, &[]);
    }

    /// Asks directly in several batches, and then through bins.
    fn on_gpu(&self, gpu: &Gpu, mode: Mode, plan: gpu::Plan) {
        let pairs = gpu::Pairs::upload(gpu, mode, &self.keys, self.values(mode)).unwrap();
        let builder = gpu::Builder::build(gpu, plan, &pairs).unwrap();
        // A builder must leave its scratch fit for another build.
        (0..self.keys.len() % 3).for_each(|_| builder.queue().unwrap());
        let table = builder.finish().unwrap();
        let n = self.queries.len();
        let (mut direct, mut binned) = (Answers::new(mode, n), Answers::new(mode, n));
        table.find(&self.queries, &mut direct, n / 2 + 1).unwrap();
        self.check(mode, table.distinct_keys(), &direct, &table.grouped().unwrap());

        let finder = gpu::Finder::with_bins(&table, n, Some(n % 500 + 1)).unwrap();
        gpu.write(finder.queries.span(), &self.queries).unwrap();
        finder.queue(n).unwrap();
        finder.read(&mut binned, 0..n).unwrap();
        assert!(binned.found == direct.found && binned.values == direct.values && binned.counts == direct.counts);
    }

    fn plan(&self, load: f64) -> gpu::Plan {
        gpu::Plan::new::<W>(self.keys.len(), load).unwrap()
    }

    /// The quickest route, and each that the plan would take for more pairs.
    fn on_every_route(&self, gpu: &Gpu, mode: Mode, load: f64, slices: usize) {
        let plan = self.plan(load).with_slices(slices).unwrap();
        let gathered = |tile| gpu::Plan { route: gpu::Route::Gathered { tile }, ..plan.clone() };
        self.on_gpu(gpu, mode, gathered(tuning::TILE_THREADS));
        self.on_gpu(gpu, mode, gathered(plan.long_tile()));
        self.on_gpu(gpu, mode, plan.clone().partitioned(slices, 512).unwrap());
        self.on_gpu(gpu, mode, plan);
    }

    /// Stretches of random lengths, each of a shape of its own.
    fn mixture(len: usize, seed: u64) -> Self {
        let stretch = 1 + random::bits(seed, 0) % (len as u64 / 2 + 1);
        let shape = |row: u64| SHAPES[random::bits(seed, 1 + row / stretch) as usize % SHAPES.len()];
        Self::with_keys(random::generate(len, |row| W::cut(shape(row)(random::bits(!seed, row)))).unwrap(), seed)
    }
}

/// Distinct, repeated, equal, strided, extreme, and a few frequent among rare ones.
const SHAPES: [fn(u64) -> u64; 6] = [
    |bits| bits,
    |bits| bits % 3000,
    |_| u64::MAX,
    |bits| (bits % 4096) << 40 | (bits % 4096) << 20,
    |bits| (bits % 4).wrapping_sub(2) ^ (bits & 8) << 60 ^ (bits & 16) << 27,
    |bits| bits >> (bits % 64).max(bits % 3 * 31),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cpu_agrees_with_a_naive_table(
        mode in prop::sample::select(&Mode::ALL[..]),
        (load, shape, shards) in (LOADS, 0..SHAPES.len(), 1..6usize),
        len in prop_oneof![0..5usize, 0..6000usize],
        seed: u32,
    ) {
        Case::<u32>::new(len, seed.into(), SHAPES[shape]).on_cpu(Spec { mode, load }, shards);
        Case::<u64>::new(len, seed.into(), SHAPES[shape]).on_cpu(Spec { mode, load }, shards);
    }

    #[test]
    fn a_direct_table_agrees_with_a_naive_one(
        mode in prop::sample::select(&[Mode::Map, Mode::Compact][..]),
        len in prop_oneof![0..5usize, 0..20_000usize],
        (share, seed) in (0.0..2.0, any::<u32>()),
    ) {
        let span = (len as f64 * share) as u64;
        Case::<u32>::new(len, seed.into(), |bits| bits % span.max(1)).directly(mode);
        Case::<u64>::new(len, seed.into(), |bits| bits % span.max(1)).directly(mode);
        prop_assert_eq!(direct::places(mode, &[vec![0; len], vec![-1]].concat().into()), None);
    }

    #[test]
    fn a_plan_has_enough_slices_and_few_to_spare(slices in 1..1_000_000usize) {
        let plan = gpu::Plan::new::<u32>(0, 0.5).unwrap().partitioned(slices, 512).unwrap();
        prop_assert!((slices..slices + slices / 10 + 2).contains(&plan.slices()), "{plan:?}");
        prop_assert!(plan.bins.iter().all(|bins| bins % 2 == 0 && *bins <= 512), "{plan:?}");
    }
}

#[test]
fn a_plan_refuses_what_32_bits_cannot_count() {
    assert!(gpu::Plan::new::<u32>(3 << 30, 0.5).is_ok());
    for (pairs, load) in [(u32::MAX as usize - 5, 0.5), (1 << 30, 0.01), (usize::MAX, 0.01)] {
        assert!(gpu::Plan::new::<u32>(pairs, load).is_err(), "{pairs} at {load}");
    }
}

#[test]
fn the_benchmark_notices_each_kind_of_wrong_answer() {
    let workload = Workload::<u32>::new(Distribution::Repeated, 1001, 7).unwrap();
    for (mode, batch) in
        Mode::ALL.into_iter().flat_map(|mode| [Batch::Every, Batch::Hit, Batch::Miss].map(|batch| (mode, batch)))
    {
        let table = cpu::Table::build(Spec { mode, load: 0.5 }, &workload.keys().unwrap(), &workload.values().unwrap());
        let queries = workload.queries(batch).unwrap();
        let passes = |damage: fn(&mut Answers<u32>)| {
            let mut answers = Answers::new(mode, queries.len());
            table.find(&queries, &mut answers);
            damage(&mut answers);
            workload.check(mode, batch, &answers, &table.grouped).is_ok()
        };
        assert!(passes(|_| {}));
        assert!(!passes(|answers| answers.found[100] ^= 1) && !passes(|answers| answers.values[100] += 1));
        assert!(mode != Mode::Multi || !passes(|answers| answers.counts[100] += 1));
    }
}

#[test]
fn the_check_of_own_pairs_notices_each_kind_of_wrong_answer() {
    let case = Case::<u32>::mixture(3000, 1);
    for mode in Mode::ALL {
        let table = cpu::Table::build(Spec { mode, load: 0.5 }, &case.keys, case.values(mode));
        let sorted = own::SortedPairs::new(mode, &case.keys, case.values(mode));
        assert_eq!(sorted.distinct_keys().len(), table.distinct_keys());
        let passes = |damage: &dyn Fn(&mut Answers<u32>, &mut [u32])| {
            let (mut answers, mut grouped) = (Answers::new(mode, case.queries.len()), table.grouped.clone());
            table.find(&case.queries, &mut answers);
            damage(&mut answers, &mut grouped);
            sorted.check(&case.queries, &answers, &grouped, usize::MAX).is_ok()
        };
        assert!(passes(&|_, _| {}));
        for at in 0..12 {
            assert!(!passes(&|answers, _| answers.found[at] ^= 1) && !passes(&|answers, _| answers.values[at] ^= 1));
            assert!(mode != Mode::Multi || !passes(&|answers, _| answers.counts[at] += 1));
            assert!(mode != Mode::Multi || !passes(&|_, grouped| grouped[at * 250] ^= 1));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_with_a_naive_table_at_awkward_lengths() {
    let gpu = Gpu::open(0).unwrap();
    for (index, len) in [0, 1, 2, 3, 4, 5, 33, 513, 7168, 7169, 14_335, 14_337].into_iter().enumerate() {
        let (mode, load) = (Mode::ALL[index % 3], [0.5, 0.95, 0.01, 0.9][index % 4]);
        let (narrow, wide) = (Case::<u32>::new(len, 1, SHAPES[0]), Case::<u64>::new(len, 2, SHAPES[0]));
        narrow.on_gpu(&gpu, mode, narrow.plan(if len > 1000 { 0.95 } else { load }));
        wide.on_gpu(&gpu, Mode::ALL[(index + 1) % 3], wide.plan(if len > 1000 { 0.3 } else { load }));
    }
    for mode in Mode::ALL {
        let empty = Case::<u32>::new(0, 1, SHAPES[0]);
        empty.on_gpu(&gpu, mode, empty.plan(0.5));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_on_skewed_keys_through_several_levels() {
    let gpu = Gpu::open(0).unwrap();
    for (index, (shape, mode)) in SHAPES.into_iter().flat_map(|shape| Mode::ALL.map(|mode| (shape, mode))).enumerate() {
        let most_bins = [512, 4, 2][(index + index / 3) % 3];
        if index % 2 == 0 {
            let case = Case::<u32>::new(16_000, 3, shape);
            case.on_gpu(&gpu, mode, case.plan(0.9).partitioned(8, most_bins).unwrap());
        } else {
            let case = Case::<u64>::new(8000, 4, shape);
            case.on_gpu(&gpu, mode, case.plan(0.5).partitioned(8, most_bins).unwrap());
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_on_mixtures_of_shapes_by_every_route() {
    let gpu = Gpu::open(0).unwrap();
    for seed in 0..6 {
        let (mode, load) = (Mode::ALL[seed as usize % 3], [0.5, 0.95, 0.3][seed as usize / 2]);
        let (len, slices) = (random::mix(seed) as usize % 16_000, 2 + random::mix(!seed) as usize % 20);
        if seed % 2 == 0 {
            Case::<u32>::mixture(len, seed).on_every_route(&gpu, mode, load, slices);
        } else {
            Case::<u64>::mixture(len / 2, seed).on_every_route(&gpu, mode, load, slices);
        }
    }
    for len in [1, 1024, 8193] {
        Case::<u32>::new(len, 1, SHAPES[0]).on_every_route(&gpu, Mode::Map, 0.5, 4);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_frequent_queries_spill_from_their_bins() {
    fn spills<W: Word>(gpu: &Gpu, seed: u64, bins: usize) {
        let mut case = Case::<W>::mixture(5000, seed);
        case.queries = Case::<W>::mixture(45_000, seed).keys;
        case.queries[9000..40_000].iter_mut().step_by(1 + seed as usize % 2).for_each(|query| *query = case.keys[7]);
        let table = gpu::build(gpu, Spec { mode: Mode::Map, load: 0.5 }, &case.keys, &case.values).unwrap();
        let (n, mut answers) = (case.queries.len(), Answers::new(Mode::Map, case.queries.len()));
        let finder = gpu::Finder::with_bins(&table, n, Some(bins)).unwrap();
        gpu.write(finder.queries.span(), &case.queries).unwrap();
        finder.queue(n).unwrap();
        finder.read(&mut answers, 0..n).unwrap();
        case.check(Mode::Map, table.distinct_keys(), &answers, &[]);
    }
    let gpu = Gpu::open(0).unwrap();
    spills::<u32>(&gpu, 0, 3);
    spills::<u32>(&gpu, 1, 40);
    spills::<u64>(&gpu, 2, 7);
}

#[test]
#[ignore = "needs a real GPU, to be quick"]
fn gpu_huge_mixtures_agree_where_routes_change() {
    let gpu = Gpu::open(0).unwrap();
    for (seed, len) in (0..).zip([8192, 8193, 16_384, 16_385, 262_144, 262_145, 1 << 20, (1 << 20) + 1]) {
        let (narrow, wide) = (Case::<u32>::mixture(len, seed), Case::<u64>::mixture(len, seed));
        narrow.on_gpu(&gpu, Mode::ALL[seed as usize % 3], narrow.plan(0.5));
        wide.on_gpu(&gpu, Mode::ALL[(seed as usize + 1) % 3], wide.plan(0.9));
    }
    let case = Case::<u32>::mixture(100_000, 9);
    for slices in [4092, 4094, 4095] {
        case.on_gpu(&gpu, Mode::Map, case.plan(0.5).with_slices(slices).unwrap());
    }
}

#[test]
#[ignore = "needs a GPU, with 2 GiB of its memory"]
fn gpu_huge_numbers_of_slices_take_three_levels() {
    let (gpu, case) = (Gpu::open(0).unwrap(), Case::<u32>::new(300_000, 6, SHAPES[5]));
    case.on_gpu(&gpu, Mode::Map, case.plan(0.5).with_slices(300_000).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_grows_a_full_table() {
    let (gpu, case) = (Gpu::open(0).unwrap(), Case::<u32>::new(20_000, 5, SHAPES[0]));
    for mode in Mode::ALL {
        case.on_gpu(&gpu, mode, case.plan(0.95).partitioned(2, 512).unwrap());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_fills_the_share_of_slots_that_was_asked_for() {
    let (device, sampler) = (Device::Gpu(Box::new(Gpu::open(0).unwrap())), Sampler::new(Some(1)));
    for load in [0.1, 0.5, 0.95] {
        let (spec, distribution) = (Spec { mode: Mode::Map, load }, Distribution::Strided);
        let (table, _) =
            benchmark(&device, &Benchmark { spec, dtype: DType::U64, distribution, n: 8000, seed: 0, sampler })
                .unwrap();
        assert!((table.distinct_keys as f64 / table.slots as f64 / load - 1.0).abs() < 0.01, "{table:?} at {load}");
    }
}
