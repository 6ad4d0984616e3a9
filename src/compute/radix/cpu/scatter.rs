//! The counting passes that move items, keeping the order of those that tie.

use std::slice::IterMut;

use bytemuck::Pod;

use super::run::Run;
use super::{Counters, MOST_BITS, TASK};
use crate::device::{prefetch_after, vectorised};
use crate::process::parallel;
use crate::sink::Progress;

/// Masking a digit with this shows the compiler that it is within a table.
const MASK: usize = (1 << MOST_BITS) - 1;
/// More tasks than threads, so that one slow thread does not hold up the rest.
const TASKS_PER_THREAD: usize = 4;
const BATCH: usize = 256;

/// Moves the items into `parts` consecutive parts of `to`, on all threads. Returns the parts' lengths.
pub fn partition<K: Pod + Send + Sync, V: Pod + Send + Sync>(
    from: &Run<K, V>,
    mut to: Run<K, V>,
    parts: usize,
    part_of: impl Fn(K) -> usize + Copy + Sync,
    progress: &dyn Progress,
) -> Vec<usize> {
    let task_len = from.len().div_ceil(TASKS_PER_THREAD * rayon::current_num_threads()).max(TASK);
    let counts = parallel::map(from.keys.chunks(task_len), |keys| count(keys, parts, part_of));
    let mut rooms: Vec<Vec<(IterMut<K>, IterMut<V>)>> = counts.iter().map(|_| Vec::with_capacity(parts)).collect();
    for part in 0..parts {
        for (rooms, counts) in rooms.iter_mut().zip(&counts) {
            let Run { keys, values } = to.split_off(counts[part]);
            rooms.push((keys.iter_mut(), values.iter_mut()));
        }
    }
    parallel::each(rooms.into_iter().enumerate(), |(task, mut rooms)| {
        let items = task * task_len..from.len().min((task + 1) * task_len);
        let mut room_for_parts = [0; BATCH];
        for (keys, values) in from.keys[items.clone()].chunks(BATCH).zip(from.values[items.clone()].chunks(BATCH)) {
            for ((&key, &value), &part) in keys.iter().zip(values).zip(parts_of(keys, part_of, &mut room_for_parts)) {
                let (keys, values) = &mut rooms[usize::from(part)];
                append(keys, key);
                append(values, value);
            }
        }
        progress.advance(items.len() as u64);
    });
    (0..parts).map(|part| counts.iter().map(|counts| counts[part]).sum()).collect()
}

/// The part of each key of a batch. Apart from the loops that use them, they are found a vector at a time.
fn parts_of<'a, K: Pod>(keys: &[K], part_of: impl Fn(K) -> usize, room: &'a mut [u16; BATCH]) -> &'a [u16] {
    let parts = &mut room[..keys.len()];
    vectorised(
        #[inline(always)]
        || {
            let part_of = part_of;
            parts.iter_mut().zip(keys).for_each(|(part, &key)| *part = part_of(key) as u16)
        },
    );
    parts
}

fn count<K: Pod>(keys: &[K], parts: usize, part_of: impl Fn(K) -> usize + Copy) -> Vec<usize> {
    // With several tables, equal neighbours do not wait for each other.
    let (mut counts, mut room) = ([[0; 4]; MASK + 1], [0; BATCH]);
    for keys in keys.chunks(BATCH) {
        let (fours, rest) = parts_of(keys, part_of, &mut room).as_chunks::<4>();
        for four in fours {
            (0..4).for_each(|table| counts[usize::from(four[table]) & MASK][table] += 1);
        }
        rest.iter().for_each(|&part| counts[usize::from(part)][0] += 1);
    }
    counts[..parts].iter().map(|tables| tables.iter().sum()).collect()
}

#[inline(always)]
fn append<T>(room: &mut IterMut<T>, item: T) {
    if size_of::<T>() == 0 {
        return;
    }
    let place = room.next().expect("there is room for each item that was counted");
    // The hardware's prefetcher cannot follow so many streams.
    prefetch_after(std::ptr::from_ref(place), 64);
    *place = item;
}

/// Finds where each value of the two digits of `prefix` starts. Copying on the way brings `to`
/// into the cache, at less cost than scattered writes would.
pub fn copy_and_count<K: Pod, V: Pod>(
    from: &Run<K, V>,
    to: &mut Run<K, V>,
    bits: u32,
    prefix: impl Fn(K) -> usize,
    [lower, upper]: &mut Counters,
) {
    let mask = ((1 << bits) - 1) & MASK;
    lower[..=mask].fill(0);
    upper[..=mask].fill(0);
    let places = to.keys.iter_mut().zip(&mut *to.values);
    for ((&key, &value), (to_key, to_value)) in from.keys.iter().zip(&*from.values).zip(places) {
        (*to_key, *to_value) = (key, value);
        lower[prefix(key) & mask] += 1;
        upper[prefix(key) >> bits & MASK] += 1;
    }
    let mut next = (0, 0);
    for (lower, upper) in lower[..=mask].iter_mut().zip(&mut upper[..=mask]) {
        next = (next.0 + std::mem::replace(lower, next.0), next.1 + std::mem::replace(upper, next.1));
    }
}

/// Orders `run` by the digits that were counted.
pub fn two_passes<K: Pod, V: Pod>(
    run: &mut Run<K, V>,
    spare: &mut Run<K, V>,
    bits: u32,
    prefix: impl Fn(K) -> usize + Copy,
    [lower, upper]: &mut Counters,
) {
    let mask = ((1 << bits) - 1) & MASK;
    pass(run.keys, run.values, spare.keys, spare.values, move |key| prefix(key) & mask, lower);
    pass(spare.keys, spare.values, run.keys, run.values, move |key| prefix(key) >> bits & MASK, upper);
}

fn pass<K: Pod, V: Pod>(
    keys: &[K],
    values: &[V],
    to_keys: &mut [K],
    to_values: &mut [V],
    digit: impl Fn(K) -> usize,
    places: &mut [u32; MASK + 1],
) {
    let to_values = &mut to_values[..to_keys.len()];
    for (&key, &value) in keys.iter().zip(values) {
        let place = &mut places[digit(key)];
        (to_keys[*place as usize], to_values[*place as usize]) = (key, value);
        *place += 1;
    }
}
