//! Each test runs in every instruction set that this CPU has, against the standard library's sort.

use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{cast_slice, cast_slice_mut};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulp::x86::{V3, V4};

use super::*;
use crate::compute::radix::verify::compare;
use crate::data::random::{bits, mix};
use crate::data::{DType, Element, with_dtype};

macro_rules! on_each_cpu {
    ($cpu:ident => $test:expr) => {{
        if let Some($cpu) = V3::try_new() {
            $test;
        }
        if let Some($cpu) = V4::try_new() {
            $test;
        }
    }};
}

impl Progress for AtomicU64 {
    fn advance(&self, units: u64) {
        self.fetch_add(units, Ordering::Relaxed);
    }
}

#[track_caller]
fn agrees<T: Element>(input: &[T], descending: bool) {
    let mut expected = input.to_vec();
    expected.sort_by(|a, b| compare(a, b, descending));
    let order = Order::new(T::DTYPE, descending);
    on_each_cpu!(cpu => {
        let (mut keys, progress) = (input.to_vec(), AtomicU64::new(0));
        match size_of::<T>() {
            4 => sort_with::<_, u32>(cpu, cast_slice_mut(&mut keys), order, &progress),
            _ => sort_with::<_, u64>(cpu, cast_slice_mut(&mut keys), order, &progress),
        }
        let case = format!("{} keys of {} in {cpu:?}, descending: {descending}", input.len(), T::DTYPE);
        assert!(cast_slice::<T, u8>(&keys) == cast_slice::<T, u8>(&expected), "{case}");
        assert_eq!(progress.into_inner(), 2 * input.len() as u64, "{case}");
    });
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Any,
    /// Both zeros, infinities, NaNs with payloads, and the ends of the integers.
    Special,
    Zero,
    OneKey,
    FewKeys,
    /// Most lie in the lowest sliver of any range that holds them.
    Falling,
    Clusters,
    Sawtooth,
}

impl Shape {
    const ALL: [Self; 8] = [
        Self::Any,
        Self::Special,
        Self::Zero,
        Self::OneKey,
        Self::FewKeys,
        Self::Falling,
        Self::Clusters,
        Self::Sawtooth,
    ];

    fn key<T: Element>(self, seed: u64, position: u64) -> T {
        let (random, width) = (bits(seed, position), 8 * size_of::<T>() as u64);
        let (sign, infinite) = if width == 32 { (1 << 31, u32::INFINITE.into()) } else { (1 << 63, u64::INFINITE) };
        let key = match self {
            Self::Any => random,
            Self::Special => {
                [0, 1, infinite, infinite + 1 + random % 999, sign - 1][mix(random) as usize % 5] ^ (random & sign)
            }
            Self::Zero => seed & sign,
            Self::OneKey => mix(seed),
            Self::FewKeys => mix(seed ^ (random % 7)),
            Self::Falling => random >> (64 - width + mix(random) % width),
            Self::Clusters => mix(seed ^ (random % 40)) ^ (random >> 55),
            Self::Sawtooth => position % 63,
        };
        bytemuck::pod_read_unaligned(&key.to_le_bytes()[..size_of::<T>()])
    }
}

/// Keys of the first shape, but for one in `rarity` of the second.
fn mixture<T: Element>(shapes: [Shape; 2], rarity: u64, len: usize, seed: u64) -> Vec<T> {
    let key = |position| shapes[usize::from(bits(!seed, position).is_multiple_of(rarity))].key(seed, position);
    (0..len as u64).map(key).collect()
}

#[test]
fn sorts_every_length_of_a_network_and_of_a_partition() {
    for len in (0..300).chain(4090..4100) {
        agrees(&mixture::<i32>([Shape::Any, Shape::Special], 9, len, len as u64), false);
        agrees(&mixture::<f64>([Shape::Clusters, Shape::Special], 9, len / 2, len as u64), true);
    }
}

#[test]
fn keeps_the_order_of_zeros_and_of_nans_across_pieces_and_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let stretches = [(Shape::Zero, 0), (Shape::Special, 1), (Shape::Zero, u64::MAX), (Shape::Any, 2), (Shape::Zero, 0)];
    let stretch = |(shape, seed): (Shape, u64)| (0..30_000).map(move |position| shape.key::<f32>(seed, position));
    let keys: Vec<f32> = stretches.into_iter().flat_map(stretch).collect();
    pool.install(|| agrees(&keys, true));
}

#[test]
fn a_long_run_of_equal_keys_is_turned_back() {
    agrees(&mixture::<f32>([Shape::OneKey, Shape::Any], 1000, 2 * TASK, 3), false);
}

#[test]
fn keys_that_defeat_the_samples_are_still_sorted() {
    on_each_cpu!(cpu => {
        let sorter = Sorter { cpu, order: Order::new(DType::I64, false), share: TASK, progress: &() };
        let defeated = Bounds { lopsided: u8::MAX, ..Bounds::unknown() };
        for len in [1000, 5000, TASK + 1] {
            let mut keys = mixture::<u64>([Shape::Any; 2], 1, len, 4);
            let mut expected: Vec<i64> = keys.iter().map(|ordinal| (ordinal ^ u64::SIGN) as i64).collect();
            expected.sort_unstable();
            sorter.sort_on_all_threads(&mut keys, defeated);
            assert!(cast_slice::<u64, i64>(&keys) == expected, "{len} keys in {cpu:?}");
        }
        let mut keys = mixture::<u64>([Shape::Any; 2], 1, 1000, 5);
        let (mut expected, mut sorted) = (keys.clone(), vec![0; 1000]);
        expected.sort_unstable();
        sorter.sort_batch(&mut keys, &mut [0; 1000], 0..1000, defeated, &mut sorted);
        assert!(sorted == expected, "a batch in {cpu:?}");
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn agrees_on_mixtures_of_shapes(
        dtype in prop::sample::select(&DType::ALL[..]),
        shapes in prop::array::uniform2(prop::sample::select(&Shape::ALL[..])),
        rarity in prop::sample::select(&[2, 10, 3000][..]),
        len in 0..12_000usize,
        seed: u64,
        descending: bool,
    ) {
        with_dtype!(dtype, T => agrees(&mixture::<T>(shapes, rarity, len, seed), descending));
    }
}
