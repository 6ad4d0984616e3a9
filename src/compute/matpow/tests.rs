use super::bench::Chain;
use super::cublas::Cublas;
use super::*;
use crate::data::random;
use crate::device::Gpu;
use crate::sink::Quiet;

fn plain(side: usize, exponent: u64) -> Power {
    Power { side, exponent, stochastic: false }
}

/// One multiplication by the base after another.
fn naive(base: &[f64], power: Power) -> Vec<f64> {
    let n = power.side;
    let identity = (0..n * n).map(|at| f64::from(at % (n + 1) == 0)).collect();
    (0..power.exponent).fold(identity, |now: Vec<f64>, _| {
        (0..n * n).map(|at| (0..n).map(|k| now[at / n * n + k] * base[k * n + at % n]).sum()).collect()
    })
}

/// Small integers multiply exactly in any order, so the answers must be equal.
fn matches_naive<T: Real>(cases: &[(usize, u64)], raise: impl Fn(&[T], Power) -> Vec<T>) {
    for &(side, exponent) in cases {
        let base = random::generate(side * side, |at| (random::bits(exponent, at) % 3) as f64 - 1.0).unwrap();
        let typed: Vec<T> = base.iter().map(|&cell| T::nearest(cell)).collect();
        let raised: Vec<f64> = raise(&typed, plain(side, exponent)).into_iter().map(Into::into).collect();
        assert!(raised == naive(&base, plain(side, exponent)), "{} side {side} power {exponent}", T::DTYPE);
    }
}

/// Seeded sides and powers of matrices whose rows are of mixed kinds: empty, a single cell, sparse, constant or dense.
/// No cell of a power reaches 2^24, so all of them are exact.
fn matches_naive_on_mixtures<T: Real>(most_side: u64, raise: impl Fn(&[T], Power) -> Vec<T>) {
    for seed in 0..8 {
        let (side, exponent) = (1 + random::mix(seed) % most_side, 1 + seed % 4);
        let cell = |at: u64| {
            let (row_bits, sign) = (random::bits(seed, at / side), (random::bits(!seed, at) % 3) as f64 - 1.0);
            let single = f64::from(at % side == (row_bits >> 8) % side);
            [0.0, single, sign * f64::from(at.is_multiple_of(7)), -1.0, sign][row_bits as usize % 5]
        };
        let (base, power) = (random::generate(side.pow(2) as usize, cell).unwrap(), plain(side as usize, exponent));
        let typed: Vec<T> = base.iter().map(|&cell| T::nearest(cell)).collect();
        let raised: Vec<f64> = raise(&typed, power).into_iter().map(Into::into).collect();
        assert!(raised == naive(&base, power), "{} mixture {seed}", T::DTYPE);
    }
}

fn holds_at_huge_powers<T: Real>(side: usize, raise: impl Fn(&[T], Power) -> Vec<T>) {
    for exponent in [1_000_000_000_000_000_000, u64::MAX] {
        let power = Power { side, exponent, stochastic: true };
        let chain = Chain::new::<T>(power, 1).unwrap();
        chain.verify(&raise(&chain.matrix(), power)).unwrap();
    }
}

fn on<T: Real>(device: &Device) -> impl Fn(&[T], Power) -> Vec<T> {
    |base, power| raise(device, base, power, None, &Quiet).unwrap().cells
}

const SMALL: [(usize, u64); 10] =
    [(1, 9), (2, 0), (3, 1), (3, 13), (7, 6), (17, 5), (32, 2), (50, 5), (57, 3), (64, 3)];
const LARGE: [(usize, u64); 4] = [(5, 7), (65, 1), (65, 5), (130, 2)];

#[test]
fn powers_match_repeated_multiplication() {
    matches_naive::<f32>(&SMALL, on(&Device::Cpu));
    matches_naive::<f64>(&SMALL, on(&Device::Cpu));
    matches_naive_on_mixtures::<f32>(40, on(&Device::Cpu));
    holds_at_huge_powers::<f32>(9, on(&Device::Cpu));
    holds_at_huge_powers::<f64>(9, on(&Device::Cpu));
}

#[test]
fn a_vector_gets_the_same_answer_by_stepping_as_by_squaring() {
    let (base, vector) = (random::uniform::<f64>(24 * 24, 1).unwrap(), random::uniform::<f64>(24, 2).unwrap());
    for (exponent, engine) in [(0, Engine::Direct), (3, Engine::Direct), (4, Engine::Gemm)] {
        let raised = raise(&Device::Cpu, &base, plain(24, exponent), Some(Vector::Column(&vector)), &Quiet).unwrap();
        let expected = apply(&naive(&base, plain(24, exponent)), &vector);
        assert_eq!(raised.engine, engine);
        assert!(raised.cells.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-11));
    }
}

#[test]
fn the_closed_form_accepts_only_the_right_power() {
    for (side, exponent) in [(1, 5), (4, 1), (4, 2), (6, 100), (11, 7)] {
        let chain = Chain::new::<f64>(plain(side, exponent), 0).unwrap();
        let mut right = naive(&chain.matrix(), plain(side, exponent));
        chain.verify(&right).unwrap();
        let other = naive(&chain.matrix(), plain(side, exponent + side as u64));
        assert!(side == 1 || chain.verify(&other).is_err());
        right[0] = f64::NAN;
        assert!(chain.verify(&right).is_err());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_fused_powers_match_repeated_multiplication() {
    let device = Device::Gpu(Box::new(Gpu::open(0).unwrap()));
    matches_naive::<f32>(&SMALL, on(&device));
    matches_naive::<f64>(&SMALL, on(&device));
    matches_naive_on_mixtures::<f32>(64, on(&device));
    matches_naive_on_mixtures::<f64>(64, on(&device));
    holds_at_huge_powers::<f32>(9, on(&device));
    holds_at_huge_powers::<f64>(35, on(&device));
    // An overflow must not spread through the zeros that pad the matrix.
    assert_eq!(on::<f64>(&device)(&[1e200, 1e200, 1e200, 1e200], plain(2, 8)), [f64::INFINITY; 4]);
}

fn chains_match<T: Real>(gpu: &Gpu, with_cublas: bool) {
    let raise = |base: &[T], power| {
        let plan = Plan::chain(gpu, power, with_cublas.then(|| Cublas::open(gpu).unwrap())).unwrap();
        let mut staging = Staging::new(gpu, power).unwrap();
        staging.base.copy_from_slice(base);
        plan.raise_staged(&mut staging).unwrap();
        staging.result.to_vec()
    };
    matches_naive(&LARGE, raise);
    matches_naive_on_mixtures(100, raise);
    holds_at_huge_powers(if with_cublas { 70 } else { 9 }, raise);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_tiled_powers_match_repeated_multiplication() {
    let gpu = Gpu::open(0).unwrap();
    chains_match::<f32>(&gpu, false);
    chains_match::<f64>(&gpu, false);
}

#[test]
#[ignore = "needs a GPU and cuBLAS"]
fn gpu_huge_cublas_powers_match_repeated_multiplication() {
    let gpu = Gpu::open(0).unwrap();
    chains_match::<f32>(&gpu, true);
    chains_match::<f64>(&gpu, true);
}
