//! Reduction on the CPU: mark where runs end, a bit an item, then fold the values between the marks.

use std::hint::select_unpredictable;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::Input;
use super::fold::{Fold, with_fold};
use super::runs::Runs;
use crate::device::vectorised;
use crate::error::Result;
use crate::process::require_memory;

/// Items whose marks share a word.
const WORD: usize = u64::BITS as usize;
/// Items that a thread takes at once. Being fixed, it fixes the order of additions for any number of threads.
const CHUNK: usize = 1 << 16;

pub fn reduce(input: &Input) -> Result<Runs> {
    match input.key_dtype.size() {
        4 => reduce_keyed::<u32>(cast_slice(input.keys), input),
        _ => reduce_keyed::<u64>(cast_slice(input.keys), input),
    }
}

fn reduce_keyed<K: Pod + Eq + Send + Sync>(keys: &[K], input: &Input) -> Result<Runs> {
    require_memory(keys.len() as u128 / 8, format_args!("marking the runs of {} keys", keys.len()))?;
    let ends = Ends::mark(keys);
    let mut runs = Runs::zeroed(input.key_dtype, &input.passes, ends.counts.iter().sum())?;
    ends.each_chunk(cast_slice_mut(runs.keys.bytes_mut()), |start, words, mut out: &mut [K]| {
        for (index, &word) in words.iter().enumerate() {
            pick(word, &keys[start + index * WORD..], &mut out);
        }
    });
    for (&pass, totals) in input.passes.iter().zip(&mut runs.totals) {
        with_fold!(pass, fold => fold_runs(fold, &ends, &values_of(input), cast_slice_mut(totals.bytes_mut())));
    }
    Ok(runs)
}

/// A count's values take no room, and are made up.
fn values_of<'a, T: Pod>(input: &Input<'a>) -> std::borrow::Cow<'a, [T]> {
    if size_of::<T>() == 0 { bytemuck::zeroed_vec(input.len()).into() } else { cast_slice(input.values).into() }
}

struct Ends {
    /// A bit an item, set where it is the last of its run.
    words: Vec<u64>,
    /// How many runs end in each chunk.
    counts: Vec<usize>,
}

impl Ends {
    fn mark<K: Eq + Sync>(keys: &[K]) -> Self {
        let mut words = vec![0; keys.len().div_ceil(WORD)];
        let chunks = words.par_chunks_mut(CHUNK / WORD).enumerate();
        let counts = chunks.map(|(chunk, words)| {
            vectorised(
                #[inline(always)]
                || mark_words(&keys[chunk * CHUNK..], words),
            )
        });
        let counts = counts.collect();
        Self { words, counts }
    }

    /// Calls `work` in parallel with each chunk's first position, its words, and its rows of `out`.
    fn each_chunk<T: Send, R: Send>(
        &self,
        mut out: &mut [T],
        work: impl Fn(usize, &[u64], &mut [T]) -> R + Sync,
    ) -> Vec<R> {
        let rows: Vec<_> = self.counts.iter().map(|&count| out.split_off_mut(..count).expect("a row a run")).collect();
        let chunks = rows.into_par_iter().zip(self.words.par_chunks(CHUNK / WORD)).enumerate();
        chunks.map(|(chunk, (rows, words))| work(chunk * CHUNK, words, rows)).collect()
    }
}

#[inline(always)]
fn mark_words<K: Eq>(keys: &[K], words: &mut [u64]) -> usize {
    let mut count = 0;
    for (index, word) in words.iter_mut().enumerate() {
        let keys = &keys[index * WORD..];
        *word = match keys.first_chunk::<{ WORD + 1 }>() {
            Some(keys) => (0..WORD).fold(0, |word, i| word | u64::from(keys[i] != keys[i + 1]) << i),
            None => (0..keys.len()).fold(0, |word, i| word | u64::from(keys.get(i + 1) != Some(&keys[i])) << i),
        };
        count += word.count_ones() as usize;
    }
    count
}

/// Copies the items that `word` marks to the front of `out`, and moves `out` past them.
#[inline(always)]
fn pick<T: Copy>(mut word: u64, items: &[T], out: &mut &mut [T]) {
    for cell in out.split_off_mut(..word.count_ones() as usize).expect("a row a run") {
        *cell = items[word.trailing_zeros() as usize];
        word &= word - 1;
    }
}

fn fold_runs<F: Fold>(fold: F, ends: &Ends, values: &[F::Value], totals: &mut [F::Total]) {
    let open_totals = ends.each_chunk(totals, |start, words, totals| {
        vectorised(
            #[inline(always)]
            || fold_chunk(fold, words, &values[start..], totals),
        )
    });
    // A chunk's first run may have begun in earlier chunks.
    let (mut earlier, mut row) = (fold.identity(), 0);
    for (open, &count) in open_totals.into_iter().zip(&ends.counts) {
        if count > 0 {
            totals[row] = fold.finish(fold.combine(earlier, fold.resume(totals[row])));
            earlier = fold.identity();
        }
        earlier = fold.combine(earlier, open);
        row += count;
    }
}

/// Writes the total of each run that ends in the chunk, and returns that of the values after the last.
#[inline(always)]
fn fold_chunk<F: Fold>(fold: F, words: &[u64], values: &[F::Value], mut totals: &mut [F::Total]) -> F::Total {
    let mut open = fold.identity();
    let mut so_far = [open; WORD];
    for (&word, values) in words.iter().zip(values.chunks(WORD)) {
        match values.first_chunk() {
            Some(values) if word == 0 => open = fold.combine(open, fold_word(fold, values)),
            _ => {
                // No branch depends on the marks, which short runs make unpredictable.
                for (i, (&value, total)) in values.iter().zip(&mut so_far).enumerate() {
                    open = fold.combine(open, fold.lift(value));
                    *total = fold.finish(open);
                    open = select_unpredictable(word >> i & 1 == 1, fold.identity(), open);
                }
                pick(word, &so_far, &mut totals);
            }
        }
    }
    open
}

/// Separate lanes let float additions be vectorised, in an order that is the same for any width of vector.
#[inline(always)]
fn fold_word<F: Fold>(fold: F, values: &[F::Value; WORD]) -> F::Total {
    let mut lanes = [fold.identity(); 8];
    for values in values.as_chunks::<8>().0 {
        for (lane, &value) in lanes.iter_mut().zip(values) {
            *lane = fold.combine(*lane, fold.lift(value));
        }
    }
    lanes.into_iter().fold(fold.identity(), |a, b| fold.combine(a, b))
}
