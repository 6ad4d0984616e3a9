//! Counts digits on all cores.

use rayon::prelude::*;

use crate::compute::radix::Digit;
use crate::compute::radix::order::Word;

/// Neighbouring keys are counted apart, so that equal ones do not wait for each other.
const COPIES: usize = 4;
/// A task's counters have 32 bits.
const LONGEST_TASK: usize = 1 << 30;

pub fn histogram<K: Word>(keys: &[K], digit: Digit) -> Vec<u64> {
    let task_len = (keys.len() / (4 * rayon::current_num_threads())).clamp(1 << 18, LONGEST_TASK);
    let add = |mut sums: Vec<u64>, counts: Vec<u64>| {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        sums
    };
    keys.par_chunks(task_len).map(|keys| count(keys, digit)).reduce(|| vec![0; digit.values()], add)
}

fn count<K: Word>(keys: &[K], digit: Digit) -> Vec<u64> {
    let mut counts = vec![[0u32; COPIES]; digit.values()];
    let (groups, rest) = keys.as_chunks::<COPIES>();
    for group in groups {
        for (copy, &key) in group.iter().enumerate() {
            counts[digit.of(key.into())][copy] += 1;
        }
    }
    rest.iter().for_each(|&key| counts[digit.of(key.into())][0] += 1);
    counts.iter().map(|copies| copies.iter().sum::<u32>().into()).collect()
}
