//! Sends the same work to every multiprocessor, and finds those that answer wrongly. visit.cuh is the GPU's side.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::tuning::{ANSWER_WORDS, FOLD_FACTOR, THREADS, Visit};
use crate::device::{Arg, Buffer, Gpu, Kernel, Module};
use crate::error::Result;

/// What every warp should give.
pub type Answer = Vec<u32>;

/// Adds a value to a signature, as the kernels do.
pub fn fold(signature: u32, value: u32) -> u32 {
    signature.rotate_left(5).wrapping_mul(FOLD_FACTOR).wrapping_add(value)
}

pub fn fold_f64(signature: u32, value: f64) -> u32 {
    fold(fold(signature, value.to_bits() as u32), (value.to_bits() >> 32) as u32)
}

/// A kernel with its arguments, ready to run on every SM.
pub struct Work<'a> {
    gpu: &'a Gpu,
    kernel: Kernel<'a>,
    /// Those after the visits.
    arguments: Vec<Box<dyn Arg>>,
    visits: Buffer<Visit>,
    /// None where the rounding is the hardware's, so that the SMs can only be held against each other.
    pub exact: Option<Answer>,
}

impl<'a> Work<'a> {
    /// # Safety
    /// The kernel must take the visits and then `arguments`, which must keep it within its buffers.
    pub unsafe fn new(gpu: &'a Gpu, module: &Module, name: &str, arguments: Vec<Box<dyn Arg>>) -> Result<Self> {
        // A block that takes all of the shared memory has its SM to itself.
        let kernel = gpu.kernel(module, name)?.with_shared(gpu.info.shared_bytes)?;
        Ok(Self { gpu, kernel, arguments, visits: gpu.alloc(gpu.info.multiprocessors)?, exact: None })
    }

    pub fn queue(&self) -> Result<()> {
        self.gpu.stream.fill(self.visits.span(), 0)?;
        let mut arguments: Vec<&dyn Arg> = vec![&self.visits];
        arguments.extend(self.arguments.iter().map(|argument| &**argument));
        // SAFETY: there is a visit for each block, and the caller of `new` vouched for the rest.
        unsafe { self.kernel.launch(self.visits.len(), THREADS, &arguments) }
    }

    /// Waits for what was queued, and adds it to `tally`.
    pub fn collect(&self, tally: &mut Tally) -> Result<()> {
        tally.add(&self.gpu.download(self.visits.span())?, self.exact.as_deref());
        Ok(())
    }
}

/// What the runs of one piece of work have shown.
#[derive(Default)]
pub struct Tally {
    /// The best time of each SM that was reached, by its number.
    pub nanoseconds: BTreeMap<u32, u32>,
    pub wrong: BTreeSet<u32>,
    /// The exact answer, or else the commonest one of the first run.
    right: Option<Answer>,
}

impl Tally {
    pub fn add(&mut self, visits: &[Visit], exact: Option<&[u32]>) {
        let right = self.right.get_or_insert_with(|| exact.unwrap_or_else(|| commonest(visits)).to_vec());
        for visit in visits {
            let best = self.nanoseconds.entry(visit.multiprocessor).or_insert(u32::MAX);
            *best = visit.nanoseconds.min(*best);
            if visit.answers.chunks(ANSWER_WORDS).any(|answer| answer != right) {
                self.wrong.insert(visit.multiprocessor);
            }
        }
    }

    /// The slowest SM, and how many times as long as the median one it took.
    pub fn slowest(&self) -> Option<(u32, f64)> {
        let mut times: Vec<(u32, u32)> = self.nanoseconds.iter().map(|(&sm, &time)| (time, sm)).collect();
        times.sort();
        let (&(longest, sm), (median, _)) = (times.last()?, times[(times.len() - 1) / 2]);
        Some((sm, f64::from(longest) / f64::from(median.max(1))))
    }
}

/// Each SM has one vote, that of its first warp.
fn commonest(visits: &[Visit]) -> &[u32] {
    let mut votes: HashMap<&[u32], usize> = HashMap::new();
    for visit in visits {
        *votes.entry(&visit.answers[..ANSWER_WORDS]).or_default() += 1;
    }
    votes.into_iter().max_by_key(|&(answer, count)| (count, answer)).expect("a GPU has an SM").0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::tuning::WARPS;
    use super::*;

    fn healthy(count: u32) -> Vec<Visit> {
        let answers = std::array::from_fn(|word| (word % ANSWER_WORDS) as u32);
        (0..count).rev().map(|multiprocessor| Visit { multiprocessor, nanoseconds: 1000, answers }).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn one_flipped_bit_names_its_sm(block in 0..9usize, word in 0..WARPS * ANSWER_WORDS, bit in 0..32u32, exact: bool) {
            let (mut visits, mut tally) = (healthy(9), Tally::default());
            let right = visits[0].answers[..ANSWER_WORDS].to_vec();
            visits[block].answers[word] ^= 1u32 << bit;
            tally.add(&visits, exact.then_some(&right));
            prop_assert_eq!(Vec::from_iter(tally.wrong), [visits[block].multiprocessor]);
        }
    }

    #[test]
    fn a_later_run_must_repeat_the_first() {
        let (mut visits, mut tally) = (healthy(3), Tally::default());
        tally.add(&visits, None);
        visits.iter_mut().for_each(|visit| visit.answers.fill(7));
        tally.add(&visits, None);
        assert_eq!(tally.wrong.len(), 3);
    }

    #[test]
    fn an_sm_is_slow_only_if_it_is_so_every_time() {
        let (mut visits, mut tally) = (healthy(5), Tally::default());
        (visits[0].nanoseconds, visits[1].nanoseconds) = (9000, 2000);
        tally.add(&visits, None);
        visits[0].nanoseconds = 1000;
        tally.add(&visits, None);
        assert_eq!(tally.slowest(), Some((3, 2.0)));
    }
}
