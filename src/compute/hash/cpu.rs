//! A hashbrown table for each thread. Every thread reads all the keys and takes those whose hash
//! is its own, so that it meets them in input order and shares nothing.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::zeroed_vec;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Answers, Mode, Spec, Word};
use crate::process::{self, parallel};

/// With more, hashing the keys of other shards takes longer than inserting one's own.
const MOST_SHARDS: usize = 32;
/// Fewer items than this are not worth a thread.
const TASK: usize = 1 << 14;
/// hashbrown grows rather than fill more of its slots.
const HIGHEST_LOAD: f64 = 7.0 / 8.0;

type Shard<W> = HashTable<(W, W)>;

pub struct Table<W> {
    router: Router,
    shards: Vec<Shard<W>>,
    /// In `multi` mode, the values with those of each key together.
    pub grouped: Vec<W>,
    /// In `multi` mode, at each key's start in `grouped`, how many values it has.
    counts: Vec<W>,
}

struct Router {
    hasher: DefaultHashBuilder,
    shards: usize,
}

impl Router {
    #[inline]
    fn hash<W: Word>(&self, key: W) -> u64 {
        self.hasher.hash_one(key)
    }

    /// hashbrown takes the lowest bits and the highest seven, so this takes those below the seven.
    #[inline]
    fn shard(&self, hash: u64) -> usize {
        ((u64::from((hash >> 25) as u32) * self.shards as u64) >> 32) as usize
    }

    /// Calls `visit(rows, key, hash)` for each run of one key that is the shard's, in order.
    #[inline]
    fn each_of<W: Word>(&self, shard: usize, keys: &[W], mut visit: impl FnMut(Range<usize>, W, u64)) {
        const BLOCK: usize = 1024;
        let (mut own, mut end) = ([(0, 0); BLOCK], 0);
        while end < keys.len() {
            // Picked without a branch, which would be mispredicted between one cache miss and the next.
            let (start, mut picked) = (end, 0);
            let block = &keys[start..keys.len().min(start + BLOCK)];
            for (offset, &key) in block.iter().enumerate() {
                let hash = self.hash(key);
                own[picked] = (start + offset, hash);
                picked += usize::from(self.shard(hash) == shard);
            }
            for &(row, hash) in &own[..picked] {
                if row >= end {
                    let key = keys[row];
                    end = row + 1 + keys[row + 1..].iter().take_while(|&&next| next == key).count();
                    visit(row..end, key, hash);
                }
            }
            end = end.max(start + block.len());
        }
    }
}

fn shard_count(pairs: usize) -> usize {
    (pairs / TASK).clamp(1, process::threads().min(MOST_SHARDS))
}

/// The keys that each shard makes room for.
fn shard_capacity(pairs: usize, shards: usize, load: f64) -> usize {
    (pairs.div_ceil(shards) as f64 * (HIGHEST_LOAD / load).max(1.0)) as usize
}

impl<W: Word> Table<W> {
    /// About the memory that building takes.
    pub fn bytes_for(spec: Spec, pairs: usize) -> u128 {
        let shards = shard_count(pairs);
        let slots = (shard_capacity(pairs, shards, spec.load) as u128 * 8 / 7).next_power_of_two() * shards as u128;
        let word = size_of::<W>() as u128;
        slots * (2 * word + 1) + if spec.mode == Mode::Multi { 2 * word * pairs as u128 } else { 0 }
    }

    /// `values` is not read in `compact` mode. `W` must be able to count the keys.
    pub fn build(spec: Spec, keys: &[W], values: &[W]) -> Self {
        Self::with_shards(spec, keys, values, shard_count(keys.len()))
    }

    pub fn with_shards(spec: Spec, keys: &[W], values: &[W], shards: usize) -> Self {
        let router = Router { hasher: DefaultHashBuilder::default(), shards };
        let capacity = shard_capacity(keys.len(), shards, spec.load);
        let shards = parallel::map(0..shards, |shard| {
            let mut table = Shard::with_capacity(capacity);
            router.each_of(shard, keys, |rows, key, hash| {
                let entry = table.entry(hash, |pair| pair.0 == key, |pair| router.hash(pair.0));
                match spec.mode {
                    Mode::Map => drop(entry.insert((key, values[rows.end - 1]))),
                    Mode::Compact => drop(entry.or_insert((key, W::from_index(rows.start)))),
                    Mode::Multi => add(&mut entry.or_insert((key, W::default())).into_mut().1, rows.len()),
                }
            });
            table
        });
        let mut table = Self { shards, router, grouped: Vec::new(), counts: Vec::new() };
        match spec.mode {
            Mode::Map => {}
            Mode::Compact => table.number_first_rows(keys.len()),
            Mode::Multi => table.group(keys, values),
        }
        table
    }

    /// Replaces each key's first row with how many first rows come before it.
    fn number_first_rows(&mut self, rows: usize) {
        let firsts: Vec<AtomicU64> = (0..rows.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        parallel::each(&self.shards, |shard| {
            for &(_, row) in shard {
                firsts[row.index() / 64].fetch_or(1 << (row.index() % 64), Relaxed);
            }
        });
        let mut total = 0;
        let with_rank = |marks: AtomicU64| {
            let (before, marks) = (total, marks.into_inner());
            total += u64::from(marks.count_ones());
            (before, marks)
        };
        let ranks: Vec<(u64, u64)> = firsts.into_iter().map(with_rank).collect();
        parallel::each(&mut self.shards, |shard| {
            for (_, row) in shard {
                let (before, marks) = ranks[row.index() / 64];
                *row = W::cut(before + u64::from((marks & ((1 << (row.index() % 64)) - 1)).count_ones()));
            }
        });
    }

    /// Replaces each key's count with its start, and puts its values there.
    fn group(&mut self, keys: &[W], values: &[W]) {
        (self.grouped, self.counts) = (zeroed_vec(keys.len()), zeroed_vec(keys.len()));
        let sizes: Vec<usize> = parallel::map(&self.shards, |table| table.iter().map(|pair| pair.1.index()).sum());
        let (mut grouped, mut counts, router) = (&mut self.grouped[..], &mut self.counts[..], &self.router);
        rayon::scope(|scope| {
            for (shard, (table, size)) in self.shards.iter_mut().zip(sizes).enumerate() {
                let base = keys.len() - grouped.len();
                let [grouped, counts] =
                    [&mut grouped, &mut counts].map(|rest| rest.split_off_mut(..size).expect("the sizes add up"));
                scope.spawn(move |_| {
                    let mut next = base;
                    for (_, count) in table.iter_mut() {
                        next += std::mem::replace(count, W::from_index(next)).index();
                    }
                    router.each_of(shard, keys, |rows, key, hash| {
                        let pair = table.find(hash, |pair| pair.0 == key).expect("every key was inserted");
                        let start = pair.1.index() - base;
                        let (next, values) = (start + counts[start].index(), &values[rows]);
                        grouped[next..][..values.len()].copy_from_slice(values);
                        add(&mut counts[start], values.len());
                    });
                });
            }
        });
    }

    pub fn find(&self, queries: &[W], answers: &mut Answers<W>) {
        let parts = answers.values.chunks_mut(TASK).zip(answers.found.chunks_mut(TASK));
        parallel::each(parts.zip(queries.chunks(TASK)), |((values, found), queries)| {
            for ((value, found), &key) in values.iter_mut().zip(found).zip(queries) {
                let hash = self.router.hash(key);
                let pair = self.shards[self.router.shard(hash)].find(hash, |pair| pair.0 == key);
                (*value, *found) = pair.map_or((W::default(), 0), |pair| (pair.1, 1));
            }
        });
        parallel::fill(&mut answers.counts, |query| {
            if answers.found[query] != 0 { self.counts[answers.values[query].index()] } else { W::default() }
        });
    }

    pub fn distinct_keys(&self) -> usize {
        self.shards.iter().map(Shard::len).sum()
    }

    pub fn slots(&self) -> usize {
        self.shards.iter().map(Shard::num_buckets).sum()
    }

    pub fn bytes(&self) -> usize {
        self.shards.iter().map(Shard::allocation_size).sum::<usize>() + 2 * size_of_val(&self.grouped[..])
    }
}

#[inline]
fn add<W: Word>(count: &mut W, more: usize) {
    *count = W::from_index(count.index() + more);
}
