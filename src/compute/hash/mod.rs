//! Hash tables that are built once, from pairs, and then answer batches of queries.
//!
//! Keys and values are only bits here, in words of 32 or 64. The CPU's table is hashbrown's, and
//! table.cuh describes the GPU's. Both seed their hash afresh, which no answer depends on.

mod bench;
mod cpu;
mod direct;
mod gpu;
mod own;
mod rows;
#[cfg(test)]
mod tests;
mod trial;
mod tuning;
mod word;
mod workload;

pub use bench::{Benchmark, OwnBenchmark, benchmark, benchmark_on};
pub use rows::{job, look_up};
pub use workload::Distribution;

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use word::Word;

pub const LOADS: RangeInclusive<f64> = 0.01..=0.95;

/// What a table does with a repeated key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The last value wins.
    Map,
    /// All values are kept, in input order.
    Multi,
    /// There are no values: distinct keys are numbered from 0, in order of first appearance.
    Compact,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Map, Self::Multi, Self::Compact];
}

impl Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["map", "multi", "compact"][*self as usize])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub mode: Mode,
    /// The share of the slots that distinct keys may fill, within [`LOADS`].
    pub load: f64,
}

/// What a table says to each of a batch of queries. All is 0 for a missing key.
struct Answers<W> {
    found: Vec<u8>,
    /// In `multi` mode, where the key's values start among the table's grouped values.
    values: Vec<W>,
    /// In `multi` mode, how many values the key has. Otherwise empty.
    counts: Vec<W>,
}

impl<W: Word> Answers<W> {
    fn new(mode: Mode, queries: usize) -> Self {
        let counts = bytemuck::zeroed_vec(if mode == Mode::Multi { queries } else { 0 });
        Self { found: vec![0; queries], values: bytemuck::zeroed_vec(queries), counts }
    }

    fn bytes(mode: Mode, queries: usize) -> u128 {
        queries as u128 * (1 + size_of::<W>() as u128 * if mode == Mode::Multi { 2 } else { 1 })
    }
}
