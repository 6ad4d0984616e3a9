//! The two benchmarks: on seeded pairs, and on the user's own.

use std::borrow::Cow;

use super::own::SortedPairs;
use super::rows::is_wide;
use super::trial::{Footprint, Questions, Trial, require_room};
use super::word::words;
use super::workload::{Batch, Distribution, Workload};
use super::{Answers, Mode, Spec, Word};
use crate::data::{Column, DType, Width, random};
use crate::device::Device;
use crate::error::{Result, bail};
use crate::report::Measurement;
use crate::timing::Sampler;

#[derive(Clone, Copy)]
pub struct Benchmark {
    pub spec: Spec,
    /// Of the keys and the values. Only its width matters.
    pub dtype: DType,
    pub distribution: Distribution,
    pub n: usize,
    pub seed: u64,
    pub sampler: Sampler,
}

pub struct OwnBenchmark<'a> {
    pub spec: Spec,
    pub keys: &'a Column,
    /// None in `compact` mode alone.
    pub values: Option<&'a Column>,
    /// Of the type of the keys.
    pub queries: Option<&'a Column>,
    pub seed: u64,
    pub sampler: Sampler,
}

/// The measurements are `hash-build`, `hash-hit` and `hash-miss`.
pub fn benchmark(device: &Device, benchmark: &Benchmark) -> Result<(Footprint, Vec<Measurement>)> {
    match benchmark.dtype.width() {
        Width::Four => seeded::<u32>(device, benchmark),
        Width::Eight => seeded::<u64>(device, benchmark),
    }
}

/// The measurements are `hash-build` and `hash-query`, or without queries `hash-hit` on keys drawn from the pairs.
pub fn benchmark_on(device: &Device, benchmark: &OwnBenchmark) -> Result<(Footprint, Vec<Measurement>)> {
    let run = if is_wide(benchmark.keys, benchmark.values) { own::<u64> } else { own::<u32> };
    run(device, benchmark)
}

fn seeded<W: Word>(device: &Device, benchmark: &Benchmark) -> Result<(Footprint, Vec<Measurement>)> {
    let &Benchmark { spec, dtype, distribution, n, seed, sampler } = benchmark;
    let workload = &Workload::<W>::new(distribution, n, seed)?;
    // Keys, values and three batches.
    require_room::<W>(device, spec, n, n, 5 * n as u128)?;
    let check = |batch| move |answers: &Answers<W>, grouped: &[W]| workload.check(spec.mode, batch, answers, grouped);
    let trial = Trial {
        spec,
        keys: &workload.keys()?,
        values: &if spec.mode == Mode::Compact { Vec::new() } else { workload.values()? },
        every_key: Questions { queries: &workload.queries(Batch::Every)?, check: &check(Batch::Every) },
        batches: &[
            ("hash-hit", Questions { queries: &workload.queries(Batch::Hit)?, check: &check(Batch::Hit) }),
            ("hash-miss", Questions { queries: &workload.queries(Batch::Miss)?, check: &check(Batch::Miss) }),
        ],
    };
    let (footprint, measurements) = trial.run(device, &sampler)?;
    let described = |m: Measurement| m.param("dtype", dtype.name()).param("distribution", distribution.to_string());
    Ok((footprint, measurements.into_iter().map(described).collect()))
}

fn own<W: Word>(device: &Device, benchmark: &OwnBenchmark) -> Result<(Footprint, Vec<Measurement>)> {
    let &OwnBenchmark { spec, keys, values, queries, seed, sampler } = benchmark;
    let (keys, values) = (words::<W>(keys)?, values.map(words::<W>).transpose()?.unwrap_or_default());
    let n = keys.len();
    let (name, queries) = match queries {
        Some(queries) => ("hash-query", words::<W>(queries)?),
        None => ("hash-hit", Cow::Owned(random::generate(n, |at| keys[random::bits(seed, at) as usize % n])?)),
    };
    if queries.len() >= u32::MAX as usize {
        bail!("a benchmark takes under 2^32 queries, not {}", queries.len(); "use fewer, or leave out --bench");
    }
    require_room::<W>(device, spec, n, queries.len(), (SortedPairs::<W>::WORDS as u128 + 1) * n as u128)?;
    let sorted = SortedPairs::new(spec.mode, &keys, &values);
    let distinct = sorted.distinct_keys();
    // A frequent key may be asked for often, so its values are all looked at only once.
    let check_all = |answers: &Answers<W>, grouped: &[W]| sorted.check(&distinct, answers, grouped, usize::MAX);
    let check_first = |answers: &Answers<W>, grouped: &[W]| sorted.check(&queries, answers, grouped, 1);
    let trial = Trial {
        spec,
        keys: &keys,
        values: &values,
        every_key: Questions { queries: &distinct, check: &check_all },
        batches: &[(name, Questions { queries: &queries, check: &check_first })],
    };
    let (footprint, measurements) = trial.run(device, &sampler)?;
    Ok((footprint, measurements.into_iter().map(|m| m.param("dtype", W::DTYPE.name())).collect()))
}
