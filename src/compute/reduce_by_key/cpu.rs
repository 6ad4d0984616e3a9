//! Reduction on the CPU: mark where runs end, a bit an item, then fold the values between the marks.

use std::hint::select_unpredictable;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::Input;
use super::fold::{Fold, with_fold};
use super::runs::Runs;
use super::tree::OpenRun;
use crate::data::Width;
use crate::device::vectorised;
use crate::error::Result;
use crate::process::{parallel, require_memory};

/// Items whose marks share a word.
const WORD: usize = u64::BITS as usize;
/// Items that a thread takes at once. A power of two, so that they form a subtree.
const CHUNK: usize = 1 << 16;

pub fn reduce(input: &Input) -> Result<Runs> {
    match input.key_dtype.width() {
        Width::Four => reduce_keyed::<u32>(cast_slice(input.keys), input),
        Width::Eight => reduce_keyed::<u64>(cast_slice(input.keys), input),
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
        with_fold!(pass, fold => fold_runs(fold, &ends, &input.typed_values(), cast_slice_mut(totals.bytes_mut())));
    }
    Ok(runs)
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
        let counts = parallel::map(words.chunks_mut(CHUNK / WORD).enumerate(), |(chunk, words)| {
            vectorised(
                #[inline(always)]
                || mark_words(&keys[chunk * CHUNK..], words),
            )
        });
        Self { words, counts }
    }

    /// Calls `work` in parallel with each chunk's first position, its words, and its rows of `out`.
    fn each_chunk<T: Send, R: Send>(
        &self,
        mut out: &mut [T],
        work: impl Fn(usize, &[u64], &mut [T]) -> R + Sync,
    ) -> Vec<R> {
        let rows = self.counts.iter().map(|&count| out.split_off_mut(..count).expect("a row a run"));
        let chunks = rows.zip(self.words.chunks(CHUNK / WORD)).enumerate();
        parallel::map(chunks, |(chunk, (rows, words))| work(chunk * CHUNK, words, rows))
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
    let (mut run, mut row) = (OpenRun::new(fold), 0);
    for (chunk, (open, &count)) in open_totals.into_iter().zip(&ends.counts).enumerate() {
        if count > 0 {
            totals[row] = fold.finish(run.close(fold.resume(totals[row])));
        }
        run.take(chunk, open);
        row += count;
    }
}

/// Writes the total of each run that ends in the chunk, and returns that of the values after the last.
#[inline(always)]
fn fold_chunk<F: Fold>(fold: F, words: &[u64], values: &[F::Value], mut totals: &mut [F::Total]) -> F::Total {
    let mut run = OpenRun::new(fold);
    let mut so_far = [fold.identity(); WORD];
    for (index, (&word, values)) in words.iter().zip(values.chunks(WORD)).enumerate() {
        if let (0, Some(values)) = (word, values.first_chunk()) {
            run.take(index, fold_word(fold, values));
            continue;
        }
        if F::ROUNDS {
            scan_as_tree(fold, word, values, &mut so_far);
        } else {
            scan_in_turn(fold, word, values, &mut so_far);
        }
        let first_end = &mut so_far[word.trailing_zeros() as usize];
        *first_end = run.close(*first_end);
        let last_is_end = word >> (WORD - 1) == 1;
        run.take(index, select_unpredictable(last_is_end, fold.identity(), so_far[WORD - 1]));
        so_far.iter_mut().for_each(|total| *total = fold.finish(*total));
        pick(word, &so_far, &mut totals);
    }
    run.close(fold.identity())
}

/// The total of a word's values, among which no run ends.
#[inline(always)]
fn fold_word<F: Fold>(fold: F, values: &[F::Value; WORD]) -> F::Total {
    #[inline(always)]
    fn pairs<F: Fold, const PAIRS: usize>(fold: F, totals: &[F::Total]) -> [F::Total; PAIRS] {
        let mut pairs = [fold.identity(); PAIRS];
        for (pair, &[earlier, later]) in pairs.iter_mut().zip(totals.as_chunks().0) {
            *pair = fold.combine(earlier, later);
        }
        pairs
    }
    if !F::ROUNDS {
        return values.iter().fold(fold.identity(), |total, &value| fold.combine(total, fold.lift(value)));
    }
    let mut totals = [fold.identity(); WORD];
    totals.iter_mut().zip(values).for_each(|(total, &value)| *total = fold.lift(value));
    let eights = pairs::<F, 8>(fold, &pairs::<F, 16>(fold, &pairs::<F, 32>(fold, &totals)));
    pairs::<F, 1>(fold, &pairs::<F, 2>(fold, &pairs::<F, 4>(fold, &eights)))[0]
}

/// Gives each item the total of its run from the start of the word up to it. No branch depends on the marks, which
/// short runs make unpredictable.
#[inline(always)]
fn scan_in_turn<F: Fold>(fold: F, word: u64, values: &[F::Value], so_far: &mut [F::Total; WORD]) {
    let mut open = fold.identity();
    for (i, (&value, total)) in values.iter().zip(so_far).enumerate() {
        *total = fold.combine(open, fold.lift(value));
        open = select_unpredictable(word >> i & 1 == 1, fold.identity(), *total);
    }
}

/// The same in the order of the tree.
#[inline(always)]
fn scan_as_tree<F: Fold>(fold: F, word: u64, values: &[F::Value], so_far: &mut [F::Total; WORD]) {
    so_far.iter_mut().zip(values).for_each(|(total, &value)| *total = fold.lift(value));
    join_halves::<F, 1>(fold, word, so_far);
    join_halves::<F, 2>(fold, word, so_far);
    join_halves::<F, 4>(fold, word, so_far);
    join_halves::<F, 8>(fold, word, so_far);
    join_halves::<F, 16>(fold, word, so_far);
    join_halves::<F, 32>(fold, word, so_far);
}

/// In each subtree of `2 * HALF` items, the run that crosses the middle gets its total within the lower half.
#[inline(always)]
fn join_halves<F: Fold, const HALF: usize>(fold: F, word: u64, so_far: &mut [F::Total; WORD]) {
    for middle in (HALF..WORD).step_by(2 * HALF) {
        let (lower, crossing) = (so_far[middle - 1], (word >> (middle - 1)).trailing_zeros() as usize);
        for (i, total) in so_far[middle..][..HALF].iter_mut().enumerate() {
            *total = select_unpredictable(i < crossing, fold.combine(lower, *total), *total);
        }
    }
}
