//! The work of scalar.cu, and its exact answers.

use std::array;

use super::tuning::*;
use super::visit::{Answer, Work, fold, fold_f64};
use crate::device::{Arg, Gpu, Module, module};
use crate::error::Result;

static KERNELS: Module = module!("cores_scalar");

const LANES: usize = THREADS / WARPS;

/// Each unit, with what a faulty one gives. Integers come first, since the other tests rest on them.
pub const UNITS: [(u32, &str); 8] = [
    (INTEGERS, "integer results"),
    (FLOATS, "f32 results"),
    (DOUBLES, "f64 results"),
    (HALVES, "f16 results"),
    (SPECIAL_FUNCTIONS, "special functions"),
    (SHUFFLES, "shuffles"),
    (SHARED_MEMORY, "words of shared memory"),
    (ATOMICS, "atomics"),
];

pub fn work(gpu: &Gpu, unit: u32, seed: u32, steps: u32) -> Result<Work<'_>> {
    let shared_words = (gpu.info.shared_bytes / size_of::<u32>()) as u32;
    let arguments = [unit, seed, steps, shared_words].map(|number| Box::new(number) as Box<dyn Arg>);
    // SAFETY: these are the kernel's parameters, and a block has that many words of shared memory.
    let mut work = unsafe { Work::new(gpu, &KERNELS, "scalar", arguments.into())? };
    work.exact = match unit {
        INTEGERS => Some(chains(seed, steps, |lanes| lanes.map(with_integers))),
        FLOATS => Some(chains(seed, steps, |lanes| lanes.map(with_f32))),
        DOUBLES => Some(chains(seed, steps, |lanes| lanes.map(with_f64))),
        SHUFFLES => Some(chains(seed, steps, with_shuffles)),
        SHARED_MEMORY => Some(shared_memory(seed, shared_words)),
        ATOMICS => Some(atomics(seed, steps)),
        // Special functions are approximate, and the CPU has no f16.
        _ => None,
    };
    Ok(work)
}

fn chains(seed: u32, steps: u32, step: impl Fn([u32; LANES]) -> [u32; LANES]) -> Answer {
    let chain = |first: usize| {
        let start = array::from_fn(|lane| fold(seed.wrapping_add((first + lane) as u32), 0));
        (0..steps).fold(start, |lanes, done| step(lanes).map(|x| x.wrapping_add(done)))
    };
    (0..ANSWER_WORDS).step_by(LANES).flat_map(chain).collect()
}

fn with_integers(x: u32) -> u32 {
    let y = fold(x, 1);
    let high_product = ((u64::from(x) * u64::from(y)) >> 32) as u32;
    fold(fold(x, high_product), ((x >> (y & 31)) ^ x.min(y)).wrapping_add(y.count_ones()))
}

fn with_f32(x: u32) -> u32 {
    let some = |bits: u32| f32::from_bits((bits & 0x87FF_FFFF) | 0x3800_0000);
    let y = fold(x, 1);
    let (a, b, c) = (some(x), some(y), some(fold(y, 2)));
    fold(fold(fold(x, a.mul_add(b, c).to_bits()), (a * c).to_bits()), (b + c).to_bits())
}

fn with_f64(x: u32) -> u32 {
    let some =
        |high: u32, low: u32| f64::from_bits(u64::from((high & 0x80FF_FFFF) | 0x3F00_0000) << 32 | u64::from(low));
    let y = fold(x, 1);
    let z = fold(y, 2);
    let (a, b, c) = (some(x, y), some(y, z), some(z, x));
    fold_f64(fold_f64(fold_f64(x, a.mul_add(b, c)), a * c), b + c)
}

fn with_shuffles(lanes: [u32; LANES]) -> [u32; LANES] {
    let ballot = lanes.iter().rfold(0, |ballot, x| ballot << 1 | (x >> 26 & 1));
    lanes.map(|x| fold(fold(x, lanes[(x >> 27) as usize]), ballot))
}

fn shared_memory(seed: u32, words: u32) -> Answer {
    let mut answer = vec![0; ANSWER_WORDS];
    for inversion in [0, u32::MAX] {
        for at in 0..words {
            let signature = &mut answer[at as usize % ANSWER_WORDS];
            *signature = fold(*signature, fold(seed.wrapping_add(at), at) ^ inversion);
        }
    }
    answer
}

fn atomics(seed: u32, steps: u32) -> Answer {
    let mut counters = vec![0u32; ANSWER_WORDS];
    for lane in 0..LANES as u32 {
        let mut x = seed.wrapping_add(lane);
        for done in 0..steps {
            x = fold(x, done);
            let [added, toggled, greatest] =
                [x >> 25, 128 + (x >> 19 & 63), 192 + (x >> 13 & 63)].map(|at| at as usize);
            counters[added] = counters[added].wrapping_add(x);
            counters[toggled] ^= x;
            counters[greatest] = counters[greatest].max(x);
        }
    }
    counters
}
