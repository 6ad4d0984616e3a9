use bytemuck::cast_slice;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::bench::count_plainly;
use super::verify::{Fingerprint, compare};
use super::*;
use crate::data::{DType, with_dtype};

fn gpu() -> Device {
    Device::Gpu(Box::new(Gpu::open(0).unwrap()))
}

fn from_bits<T: Element>(bits: u64) -> T {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}

/// Any bits, and often the extremes of each type: both zeros, infinities, and NaNs of either sign.
fn hostile<T: Element>(len: usize, seed: u64) -> Vec<T> {
    let (sign, infinite) = if size_of::<T>() == 4 { (1 << 31, u32::INFINITE.into()) } else { (1 << 63, u64::INFINITE) };
    let key = |position| {
        let bits = random::bits(seed, position);
        let magnitudes = [0, 0, 1, infinite, infinite + 1, sign - 1, bits, bits];
        from_bits(magnitudes[(bits >> 40) as usize % 8] ^ ((bits >> 50 & 1) * sign))
    };
    random::generate(len, key).unwrap()
}

/// Uniform keys, of which every `period`th has only the bits of `mask`.
fn masked<T: Element>(len: usize, mask: u64, period: u64) -> Vec<T> {
    let key = |position: u64| random::mix(position) & if position.is_multiple_of(period) { mask } else { u64::MAX };
    random::generate(len, |position| T::uniform(key(position))).unwrap()
}

/// Keys alone, an argsort and wide values, against the standard library's stable sort.
#[track_caller]
fn agrees<T: Element>(device: &Device, input: &[T], descending: bool) {
    let case = format!("{} keys of {}, descending: {descending}", input.len(), T::DTYPE);
    let mut positions: Vec<i64> = (0..input.len() as i64).collect();
    positions.sort_by(|&a, &b| compare(&input[a as usize], &input[b as usize], descending));
    let expected: Vec<T> = positions.iter().map(|&position| input[position as usize]).collect();
    let is_expected = |keys: &[T]| cast_slice::<T, u8>(keys) == cast_slice::<T, u8>(&expected);

    let mut keys = input.to_vec();
    sort::<T, u32>(device, &mut keys, &mut [], descending, &()).unwrap();
    assert!(is_expected(&keys), "alone, {case}");
    let mut keys = input.to_vec();
    assert!(argsort(device, &mut keys, descending, &()).unwrap() == positions && is_expected(&keys), "argsort, {case}");
    let (mut keys, mut values): (_, Vec<i64>) = (input.to_vec(), (0..input.len() as i64).map(|at| !at).collect());
    sort(device, &mut keys, &mut values, descending, &()).unwrap();
    assert!(values.iter().map(|value| !value).eq(positions) && is_expected(&keys), "pairs, {case}");
}

/// For arrays that a reference would take too long over.
#[track_caller]
fn sorts_alone<T: Element>(device: &Device, mut keys: Vec<T>, descending: bool) {
    let fingerprint = Fingerprint::of::<T, u32>(&keys, &[]);
    sort::<T, u32>(device, &mut keys, &mut [], descending, &()).unwrap();
    let checked = fingerprint.check::<T, u32>(&keys, &[], descending);
    assert!(checked.is_ok(), "{} keys of {}: {checked:?}", keys.len(), T::DTYPE);
}

fn agrees_on_hostile_keys(device: &Device, lens: &[usize]) {
    for (turn, (dtype, &len)) in
        DType::ALL.into_iter().flat_map(|dtype| lens.iter().map(move |len| (dtype, len))).enumerate()
    {
        with_dtype!(dtype, T => agrees(device, &hostile::<T>(len, 1), turn % 2 == 1));
    }
}

fn sorts_each_distribution(device: &Device, dtypes: &[DType], len: usize) {
    for (turn, &dtype) in dtypes.iter().enumerate() {
        for distribution in Distribution::ALL {
            let descending = (turn + distribution as usize) % 2 == 1;
            with_dtype!(dtype, T => sorts_alone::<T>(device, distribution.generate(len, 2).unwrap(), descending));
        }
    }
}

fn counts_each_width(device: &Device) {
    for (k, bits) in [(0, 1), (1, 8), (2, 11), (1, 16)] {
        let digit = Digit { k, bits };
        for len in [0, 3, 40_001] {
            let (narrow, wide) = (hostile::<i32>(len, 3), hostile::<f64>(len, 4));
            assert!(histogram(device, &narrow, digit).unwrap() == count_plainly(&narrow, digit), "{digit:?}");
            assert!(histogram(device, &wide, digit).unwrap() == count_plainly(&wide, digit), "{digit:?}");
        }
    }
    assert_eq!(histogram(device, &[-1i32, 1 << 30, 5], Digit { k: 15, bits: 2 }).unwrap(), [1, 1, 0, 1]);
}

#[test]
fn the_reference_order_is_numpys() {
    let sorted = |descending| {
        let mut keys = [f64::NAN, 0.0, f64::INFINITY, -f64::NAN, -0.0, -1.0];
        keys.sort_by(|a, b| compare(a, b, descending));
        keys.map(f64::to_bits)
    };
    assert_eq!(sorted(false), [-1.0, 0.0, -0.0, f64::INFINITY, f64::NAN, -f64::NAN].map(f64::to_bits));
    assert_eq!(sorted(true), [f64::INFINITY, 0.0, -0.0, -1.0, f64::NAN, -f64::NAN].map(f64::to_bits));
}

#[test]
fn cpu_agrees_on_hostile_keys() {
    agrees_on_hostile_keys(&Device::Cpu, &[0, 1, 2, 24, 25, 1000, 70_001]);
}

#[test]
fn cpu_sorts_each_distribution() {
    sorts_each_distribution(&Device::Cpu, &DType::ALL, 70_001);
}

#[test]
fn cpu_sorts_every_short_length() {
    for len in (0..300).chain(4090..4230) {
        sorts_alone(&Device::Cpu, masked::<i32>(len, 0xFF, 3), false);
        sorts_alone(&Device::Cpu, masked::<f64>(len, 0xFF, 5), true);
    }
}

#[test]
fn cpu_shares_partitions_among_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    pool.install(|| sorts_each_distribution(&Device::Cpu, &[DType::U32], 330_001));
    // Most of these keys lie in the lowest sliver of any range that holds them.
    let falling = random::generate(330_001, |at| random::mix(at) >> (random::mix(!at) % 64)).unwrap();
    pool.install(|| sorts_alone(&Device::Cpu, falling, false));
}

#[test]
fn cpu_counts_each_width() {
    counts_each_width(&Device::Cpu);
}

#[test]
fn sorted_and_reversed_keys_are_so_in_every_type() {
    for dtype in DType::ALL {
        with_dtype!(dtype, T => {
            assert!(Distribution::Sorted.generate::<T>(999, 1).unwrap().is_sorted_by(|a, b| a < b));
            assert!(Distribution::Reversed.generate::<T>(999, 1).unwrap().is_sorted_by(|a, b| a > b));
        });
    }
}

#[test]
fn scratch_is_one_copy_and_a_tenth() {
    for (key_size, value_size) in [(4, 0), (4, 4), (4, 8), (8, 0), (8, 4), (8, 8)] {
        for len in (0..34).map(|power| 1 << power) {
            let shape = Shape { len, key_size, value_size };
            assert!(shape.scratch_bytes() <= shape.bytes() * 11 / 10 + (64 << 10), "{len} of {key_size}+{value_size}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cpu_agrees_whichever_bits_differ(
        dtype in prop::sample::select(&DType::ALL[..]), len in 0..50_000usize, masks: [u64; 2], period in 1..3u64, descending: bool,
    ) {
        with_dtype!(dtype, T => agrees(&Device::Cpu, &masked::<T>(len, masks[0] & masks[1], period), descending));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_counts_each_width() {
    counts_each_width(&gpu());
    let (keys, digit) = (hostile::<u64>(50_001, 5), Digit { k: 7, bits: 8 });
    let streamed = gpu::histogram::histogram(&Gpu::open(0).unwrap(), cast_slice(&keys), 8, digit, 1 << 16);
    assert_eq!(streamed.unwrap(), count_plainly(&keys, digit));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_on_hostile_keys() {
    agrees_on_hostile_keys(&gpu(), &[8193]);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_sorts_each_distribution() {
    sorts_each_distribution(&gpu(), &[DType::I32, DType::F64], 20_001);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_leaves_out_digits_that_order_nothing() {
    let device = gpu();
    agrees(&device, &masked::<u64>(7000, 0xFF_0000_F000, 1), false);
    for descending in [false, true] {
        agrees(&device, &(0..7000).map(|at| (random::mix(at) % 600) as i64 - 300).collect::<Vec<_>>(), descending);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_queues_pairs_and_leaves_the_input() {
    let (gpu, input) = (Gpu::open(0).unwrap(), masked::<i32>(7001, 0x8001_0101, 2));
    let positions: Vec<u32> = (0..input.len() as u32).collect();
    let from = (gpu.upload(&input).unwrap(), gpu.upload(&positions).unwrap());
    let to = (gpu.alloc(input.len()).unwrap(), gpu.alloc(input.len()).unwrap());
    let scratch = gpu.alloc(Shape::of::<i32, u32>(input.len()).scratch_bytes() as usize).unwrap();
    let sorter = Sorter::new(&gpu, scratch.span()).unwrap();
    sorter.queue_pairs((from.0.span(), from.1.span()), (to.0.span(), to.1.span())).unwrap();
    let (keys, values) = (gpu.download(to.0.span()).unwrap(), gpu.download(to.1.span()).unwrap());
    Fingerprint::of(&input, &positions).check(&keys, &values, false).unwrap();
    assert!(gpu.download(from.0.span()).unwrap() == input);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_sorts_crowded_buckets_apart() {
    let device = gpu();
    sorts_alone(&device, masked::<i32>(100_000, 0x4000_0FFF, 7), false);
    sorts_alone(&device, masked::<f64>(100_000, 0xFF, 9), true);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_splits_even_keys_twice_after_one_count() {
    sorts_alone(&gpu(), random::uniform::<u64>(3_600_001, 9).unwrap(), true);
}

/// Keys of 40 bits on both sides of 0, of which every `period`th is the same.
fn with_a_common_key(len: usize, period: u64) -> Vec<i64> {
    random::generate(len, |at| if at.is_multiple_of(period) { 77 } else { random::mix(at) as i64 >> 24 }).unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_finishes_pairs_in_buckets() {
    let device = gpu();
    agrees(&device, &masked::<u32>(20_001, 0x1F_FF0F, 1), true);
    agrees(&device, &with_a_common_key(20_001, 100), false);
}

#[test]
#[ignore = "needs a GPU, and too long for a stand-in"]
fn gpu_huge_arrays_of_pairs() {
    fn stays_stable<T: Element, P: Word>(device: &Device, mut keys: Vec<T>, descending: bool) {
        let mut positions = random::generate(keys.len(), P::truncate).unwrap();
        let fingerprint = Fingerprint::of(&keys, &positions);
        sort(device, &mut keys, &mut positions, descending, &()).unwrap();
        fingerprint.check(&keys, &positions, descending).unwrap();
    }
    let (device, len) = (gpu(), 20_000_003);
    for distribution in [Distribution::Uniform, Distribution::Normal, Distribution::LowEntropy] {
        stays_stable::<i32, u32>(&device, distribution.generate(len, 7).unwrap(), true);
        stays_stable::<u32, u64>(&device, distribution.generate(len, 7).unwrap(), false);
        stays_stable::<i64, u32>(&device, distribution.generate(len, 7).unwrap(), false);
        stays_stable::<u64, u64>(&device, distribution.generate(len, 7).unwrap(), true);
    }
    stays_stable::<i64, u32>(&device, with_a_common_key(len, 1000), true);
    stays_stable::<f32, u32>(&device, hostile(len, 8), true);
}

#[test]
#[ignore = "needs a GPU, and too long for a stand-in"]
fn gpu_huge_arrays_of_any_skew() {
    let device = gpu();
    agrees_on_hostile_keys(&device, &[0, 1, 2, 33, 3584, 5120, 6144, 7168, 8192, 300_007]);
    for len in [4353, 5889, 1 << 20, 5_000_001] {
        sorts_each_distribution(&device, &DType::ALL, len);
    }
    for period in [1, 2, 50] {
        for mask in [0, 0xFFF, 0xC000_0000_C000_00FF, 0xFFFF_0000_FFFF_0000] {
            sorts_alone(&device, masked::<i32>(30_000_001, mask, period), period == 2);
            sorts_alone(&device, masked::<f64>(20_000_003, mask, period), period == 1);
        }
    }
}

#[test]
#[ignore = "needs a GPU with 36 GiB of memory, and as much on the host"]
fn gpu_huge_lengths_pass_32_bits() {
    let (device, len, digit) = (gpu(), (1 << 32) + 33, Digit { k: 0, bits: 8 });
    assert_eq!(histogram(&device, &vec![0u32; len], digit).unwrap()[0], len as u64);
    sorts_alone(&device, random::uniform::<u32>(len, 6).unwrap(), false);
}
