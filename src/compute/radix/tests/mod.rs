mod on_gpu;

use bytemuck::cast_slice;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::bench::count_plainly;
use super::verify::{Fingerprint, compare};
use super::*;
use crate::data::{DType, with_dtype};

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

/// Stretches and interleavings of a few shapes: clusters of any width, heavy keys, specials, extremes and distributions.
fn mixture<T: Element>(len: usize, seed: u64) -> Vec<T> {
    let choice = |turn: u64| random::bits(!seed, turn);
    let ingredient = |turn: u64| -> Vec<T> {
        let (centre, spread) = (choice(10 + turn), u64::MAX >> (choice(20 + turn) % 64));
        let near = |centre: u64| random::generate(len, |at| from_bits(centre ^ (random::bits(seed, at) & spread)));
        match choice(turn) % 6 {
            0 => near(centre).unwrap(),
            1 => near([0, u64::MAX, 1 << 31, 1 << 63][centre as usize % 4]).unwrap(),
            2 => vec![from_bits(centre); len],
            3 => hostile(len, centre),
            _ => Distribution::ALL[centre as usize % Distribution::ALL.len()].generate(len, centre).unwrap(),
        }
    };
    let ingredients: Vec<Vec<T>> = (0..1 + choice(30) % 4).map(ingredient).collect();
    let (stretch, rarity) = (1 << (choice(31) % 16), 1 << (choice(32) % 3 * 5));
    let key = |at: u64| {
        let pick = random::bits(seed ^ 1, at / stretch) as usize;
        ingredients[if (pick >> 32).is_multiple_of(rarity) { pick % ingredients.len() } else { 0 }][at as usize]
    };
    random::generate(len, key).unwrap()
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
fn cpu_agrees_on_mixtures() {
    for seed in 0..24 {
        with_dtype!(DType::ALL[seed as usize % 6], T => agrees(&Device::Cpu, &mixture::<T>(20_000, seed), seed % 4 == 1));
    }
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
fn real_shapes_have_their_marks() {
    let floats = |distribution: Distribution| distribution.generate::<f32>(10_000, 1).unwrap();
    assert_eq!(floats(Distribution::Outlier).iter().filter(|key| key.is_nan()).count(), 1);
    assert!((4800..5200).contains(&floats(Distribution::Relu).iter().filter(|key| key.to_bits() == 0).count()));
    assert!((4800..5200).contains(&floats(Distribution::Lognormal).iter().filter(|&&key| key < 1.0).count()));
    assert!(Distribution::Outlier.generate::<u32>(10, 1).unwrap().contains(&u32::MAX));
    assert!(Distribution::Edges.generate::<i64>(999, 1).unwrap().iter().all(|edge| (*edge as u32) < 40_000_000));
}

#[test]
fn scratch_is_one_copy_and_a_tenth() {
    for (key_width, value_size) in [0, 4, 8].into_iter().flat_map(|size| [(Width::Four, size), (Width::Eight, size)]) {
        for len in (0..34).map(|power| 1 << power) {
            let shape = Shape { len, key_width, value_size };
            assert!(
                shape.scratch_bytes() <= shape.bytes() * 11 / 10 + (64 << 10),
                "{len} of {key_width:?}+{value_size}"
            );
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
