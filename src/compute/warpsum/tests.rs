use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::data::{DType, random, with_dtype};
use crate::device::Gpu;

/// Around a group, a tile of either width, a block, and a CPU task.
const AWKWARD: [usize; 17] = [0, 1, 2, 31, 32, 33, 127, 511, 512, 513, 1023, 1024, 1025, 8191, 8193, 65_535, 200_001];

/// Floats of mixed sign and size, whose sum shows any change of order; integers of every size.
fn items<T: Summand>(len: usize, seed: u64) -> Vec<T> {
    let item = |position| {
        let bits = random::bits(seed, position);
        let float = f64::from(bits as i32) * 1.1f64.powi((bits >> 56) as i32 - 128);
        match T::DTYPE {
            DType::F32 => bytemuck::cast(float as f32),
            DType::F64 => bytemuck::cast(float),
            _ => T::uniform(bits),
        }
    };
    random::generate(len, item).unwrap()
}

#[track_caller]
fn agrees<T: Summand>(device: &Device, items: &[T]) {
    let case = format!("{} items of {}", items.len(), T::DTYPE);
    assert_eq!(sum(device, items).unwrap(), reference::sum(items), "{case}");
    assert_eq!(reference::first_wrong_group(items, &per_warp(device, items).unwrap()), None, "{case}");
}

fn agrees_at_awkward_lengths(device: &Device) {
    for (dtype, len) in DType::ALL.into_iter().flat_map(|dtype| AWKWARD.map(|len| (dtype, len))) {
        with_dtype!(dtype, T => agrees(device, &items::<T>(len, 1)));
    }
}

fn gets_extremes_right(device: &Device) {
    let n = 3000;
    let integer = |item: i128| Total::Integer(item * n as i128);
    assert_eq!(sum(device, &vec![u32::MAX; n]).unwrap(), integer(u32::MAX.into()));
    assert_eq!(sum(device, &vec![i32::MIN; n]).unwrap(), integer(i32::MIN.into()));
    assert_eq!(sum(device, &vec![u64::MAX; n]).unwrap(), integer(u64::MAX.into()));
    assert_eq!(sum(device, &vec![i64::MIN; n]).unwrap(), integer(i64::MIN.into()));
    assert_eq!(per_warp(device, &[u64::MAX; 33]).unwrap(), [32 * i128::from(u64::MAX), u64::MAX.into()]);

    let (inf, nan) = (f64::INFINITY, f64::from_bits(0x7FF8 << 48));
    let odd_nan = f64::from_bits(0xFFF8_0000_0000_1234);
    for (items, expected) in [
        (&[][..], 0.0),
        (&[-0.0; 5], -0.0),
        (&[inf, 1.0], inf),
        (&[inf, -inf], nan),
        (&[odd_nan], nan),
        (&[5e-324; 2], 1e-323),
    ] {
        assert_eq!(sum(device, items).unwrap(), Total::Float(expected), "{items:?}");
        agrees(device, items);
    }
    assert_eq!(sum(device, &[f32::MAX; 2]).unwrap(), Total::Float(2.0 * f64::from(f32::MAX)));
    assert_eq!(sum(device, &[f32::from_bits(1)]).unwrap(), Total::Float(f32::from_bits(1).into()));
}

/// Stretches of random lengths: mixed items, copies of one, zeros of one sign, the largest, or now and then any bits.
fn mixture<T: Summand>(len: usize, seed: u64) -> Vec<T> {
    let (mixed, stretch) = (items::<T>(len, seed), 1 + random::bits(seed, !0) % (len as u64 / 4 + 1));
    let from_top_bits = |bits: u64| bytemuck::pod_read_unaligned(&bits.to_le_bytes()[8 - size_of::<T>()..]);
    let item = |at: u64| match random::bits(!seed, at / stretch) % 8 {
        0 => mixed[(at / stretch) as usize],
        1 => from_top_bits(1 << 63),
        2 if !T::DTYPE.is_float() => from_top_bits(u64::MAX >> (seed % 2)),
        3 if seed.is_multiple_of(3) && at.is_multiple_of(97) => from_top_bits(random::bits(seed, at)),
        _ => mixed[at as usize],
    };
    random::generate(len, item).unwrap()
}

fn agrees_on_mixtures(device: &Device) {
    for (seed, dtype) in (0..5).flat_map(|seed| DType::ALL.map(|dtype| (seed, dtype))) {
        with_dtype!(dtype, T => agrees(device, &mixture::<T>(random::mix(seed) as usize % 40_000, seed)));
    }
}

#[test]
fn cpu_agrees_at_awkward_lengths_and_extremes() {
    agrees_at_awkward_lengths(&Device::Cpu);
    gets_extremes_right(&Device::Cpu);
    agrees_on_mixtures(&Device::Cpu);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cpu_agrees_at_any_length(dtype in prop::sample::select(&DType::ALL[..]), len in 0..150_000usize, seed: u64) {
        with_dtype!(dtype, T => agrees(&Device::Cpu, &items::<T>(len, seed)));
    }

    #[test]
    fn the_reference_is_a_sum(items in prop::collection::vec(any::<i32>(), 0..3000)) {
        let exact: i64 = items.iter().copied().map(i64::from).sum();
        prop_assert_eq!(reference::sum(&items), Total::Integer(exact.into()));
        let floats: Vec<f64> = items.into_iter().map(f64::from).collect();
        prop_assert_eq!(reference::sum(&floats), Total::Float(exact as f64));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_at_awkward_lengths_and_extremes() {
    let device = Device::Gpu(Box::new(Gpu::open(0).unwrap()));
    agrees_at_awkward_lengths(&device);
    gets_extremes_right(&device);
    agrees_on_mixtures(&device);
    // More blocks than one warp sums.
    agrees(&device, &items::<f64>(129 * 4096 + 7, 2));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_streams_parts_without_changing_the_bits() {
    let (gpu, items) = (Gpu::open(0).unwrap(), items::<f32>(90_001, 3));
    assert_eq!(gpu::sum(&gpu, &items, 16 * TILE_BYTES).unwrap(), reference::sum(&items));
    let mut sums = group_sums::<f32>(items.len()).unwrap();
    gpu::per_warp(&gpu, &items, &mut sums, 16 * TILE_BYTES).unwrap();
    assert_eq!(reference::first_wrong_group(&items, &sums), None);
}
