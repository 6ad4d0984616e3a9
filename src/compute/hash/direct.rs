//! A table with a place for every key up to the largest. It serves on the CPU where few of those places stay empty, as
//! for row numbers, job ids and the numbers that stand for text.

use bytemuck::{cast_slice, zeroed_vec};

use super::{Answers, Mode, Word};
use crate::data::{Column, Width};
use crate::device::prefetch_after;
use crate::process::parallel;

/// At most this many places for each pair, which is no more memory than hashing would take.
const PLACES_A_PAIR: usize = 2;
/// Fewer queries than this are not worth a thread.
const TASK: usize = 1 << 14;
/// How many keys ahead a place is fetched.
const AHEAD: usize = 32;

pub struct Table<W> {
    /// 0 for a missing key.
    values: Vec<W>,
    /// A bit for each key.
    present: Vec<u64>,
    distinct_keys: usize,
}

/// The places that a table of these keys needs, if it suits them.
pub fn places(mode: Mode, keys: &Column) -> Option<usize> {
    match keys.dtype().width() {
        _ if mode == Mode::Multi => None,
        Width::Four => places_of::<u32>(cast_slice(keys.bytes())),
        Width::Eight => places_of::<u64>(cast_slice(keys.bytes())),
    }
}

fn places_of<K: Word>(keys: &[K]) -> Option<usize> {
    let (most, mut largest) = (PLACES_A_PAIR * keys.len(), 0);
    // Keys that do not suit mostly show it in their first stretch.
    for stretch in keys.chunks(TASK) {
        largest = stretch.iter().copied().fold(K::from_index(largest), K::max).index();
        if largest >= most {
            return None;
        }
    }
    Some(largest + 1)
}

impl<W: Word> Table<W> {
    /// `values` is not read in `compact` mode.
    pub fn build<K: Word>(mode: Mode, places: usize, keys: &[K], values: &[W]) -> Self {
        let mut table = Self { values: zeroed_vec(places), present: zeroed_vec(places.div_ceil(64)), distinct_keys: 0 };
        for (row, key) in keys.iter().map(|key| key.index()).enumerate() {
            table.fetch(keys.get(row + AHEAD));
            let is_new = !table.has(key);
            match mode {
                Mode::Map => table.values[key] = values[row],
                Mode::Compact if is_new => table.values[key] = W::from_index(table.distinct_keys),
                Mode::Compact => {}
                Mode::Multi => unreachable!("a key has one place"),
            }
            table.present[key / 64] |= 1 << (key % 64);
            table.distinct_keys += usize::from(is_new);
        }
        table
    }

    pub fn find<K: Word>(&self, queries: &[K], answers: &mut Answers<W>) {
        let parts = answers.values.chunks_mut(TASK).zip(answers.found.chunks_mut(TASK));
        parallel::each(parts.zip(queries.chunks(TASK)), |((values, found), queries)| {
            for (row, key) in queries.iter().map(|key| key.index()).enumerate() {
                self.fetch(queries.get(row + AHEAD));
                (values[row], found[row]) = (self.values.get(key).copied().unwrap_or_default(), self.has(key).into());
            }
        });
    }

    pub fn distinct_keys(&self) -> usize {
        self.distinct_keys
    }

    #[inline]
    fn has(&self, key: usize) -> bool {
        self.present.get(key / 64).is_some_and(|bits| bits >> (key % 64) & 1 != 0)
    }

    #[inline]
    fn fetch<K: Word>(&self, key: Option<&K>) {
        key.and_then(|key| self.values.get(key.index())).inspect(|&value| prefetch_after(value, 0));
    }
}
