//! The benchmark's pairs and queries. Each is a formula of its position, and so is every right
//! answer, which makes the check independent of any table.

use std::fmt::{self, Display};
use std::marker::PhantomData;

use rayon::prelude::*;

use super::{Answers, Mode, Word};
use crate::data::random;
use crate::error::{Error, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// Distinct random keys.
    Uniform,
    /// Distinct keys whose low bits are all 0: `j << 40`, or as far as the type leaves room.
    Strided,
    /// Random keys that come eight times each, in four pairs.
    Repeated,
    /// One key.
    Equal,
}

impl Distribution {
    pub const ALL: [Self; 4] = [Self::Uniform, Self::Strided, Self::Repeated, Self::Equal];
}

impl Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["uniform", "strided", "repeated", "equal"][*self as usize])
    }
}

/// A batch of queries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batch {
    /// Each distinct key once.
    Every,
    /// As many keys as there are pairs, drawn at random from those in the table.
    Hit,
    /// As many distinct keys that are not in the table.
    Miss,
}

/// Row `i` has the value `i`, and key number `(i >> run_bits) % distinct`.
pub struct Workload<W> {
    n: u64,
    run_bits: u32,
    distinct: u64,
    /// How often the rows go through all the keys, and the rows that are then left.
    rounds: (u64, u64),
    /// How far strided keys are shifted.
    shift: Option<u32>,
    seed: u64,
    word: PhantomData<W>,
}

impl<W: Word> Workload<W> {
    pub fn new(distribution: Distribution, n: usize, seed: u64) -> Result<Self> {
        let n = n as u64;
        let needed = u128::BITS - (2 * u128::from(n)).saturating_sub(1).leading_zeros();
        let Some(spare) = (8 * size_of::<W>() as u32).checked_sub(needed) else {
            bail!(
                "{} bits cannot tell {n} keys and as many missing ones apart", 8 * size_of::<W>();
                "use a smaller --n; 32-bit keys reach 2G"
            );
        };
        let (run_bits, distinct) = match distribution {
            Distribution::Uniform | Distribution::Strided => (0, n),
            Distribution::Repeated => (1, n.div_ceil(8)),
            Distribution::Equal => (0, n.min(1)),
        };
        let shift = (distribution == Distribution::Strided).then_some(spare.min(40));
        let period = distinct.max(1) << run_bits;
        Ok(Self { n, run_bits, distinct, rounds: (n / period, n % period), shift, seed, word: PhantomData })
    }

    /// Distinct for numbers below `2 * n`. With seed 0, 32-bit keys are those of tests/peers/hash.cu.
    fn key(&self, number: u64) -> W {
        W::cut(match self.shift {
            Some(shift) => number << shift,
            None if size_of::<W>() == 8 => random::bits(self.seed, number),
            None => {
                let x = (number as u32).wrapping_add(1).wrapping_add((self.seed as u32).wrapping_mul(0x9E37_79B9));
                let x = (x ^ (x >> 16)).wrapping_mul(0x7FEB_352D);
                let x = (x ^ (x >> 15)).wrapping_mul(0x846C_A68B);
                (x ^ (x >> 16)).into()
            }
        })
    }

    pub fn keys(&self) -> Result<Vec<W>> {
        random::generate(self.n as usize, |row| self.key((row >> self.run_bits) % self.distinct))
    }

    pub fn values(&self) -> Result<Vec<W>> {
        random::generate(self.n as usize, W::cut)
    }

    pub fn queries(&self, batch: Batch) -> Result<Vec<W>> {
        let len = if batch == Batch::Every { self.distinct } else { self.n };
        random::generate(len as usize, |query| self.key(self.number(batch, query)))
    }

    fn number(&self, batch: Batch, query: u64) -> u64 {
        match batch {
            Batch::Every => query,
            Batch::Hit => random::bits(self.seed, query) % self.distinct,
            Batch::Miss => self.n + query,
        }
    }

    fn count(&self, number: u64) -> u64 {
        let ((rounds, left), run) = (self.rounds, 1 << self.run_bits);
        rounds * run + left.saturating_sub(number * run).min(run)
    }

    /// The row in which a key has its `copy`th value.
    fn row(&self, number: u64, copy: u64) -> u64 {
        let run = 1 << self.run_bits;
        ((copy >> self.run_bits) * self.distinct + number) * run + (copy & (run - 1))
    }

    /// In `multi` mode, [`Batch::Every`] checks all of a key's values and [`Batch::Hit`] its first.
    pub fn check(&self, mode: Mode, batch: Batch, answers: &Answers<W>, grouped: &[W]) -> Result<()> {
        let right = |query: usize| {
            let (found, value) = (answers.found[query], answers.values[query]);
            let count = answers.counts.get(query).map_or(0, |count| count.bits());
            if batch == Batch::Miss {
                return (found, value.bits(), count) == (0, 0, 0);
            }
            let number = self.number(batch, query as u64);
            let holds = |copy: u64| {
                let held = grouped.get(value.index().saturating_add(copy as usize));
                held.is_some_and(|held| held.bits() == self.row(number, copy))
            };
            let value_is_right = match mode {
                Mode::Map => value.bits() == self.row(number, self.count(number) - 1),
                Mode::Compact => value.bits() == number,
                Mode::Multi if batch == Batch::Hit => count == self.count(number) && holds(0),
                Mode::Multi => count == self.count(number) && (0..count).all(holds),
            };
            found == 1 && value_is_right
        };
        match (0..answers.found.len()).into_par_iter().with_min_len(1 << 14).find_any(|&query| !right(query)) {
            Some(query) => {
                let key = self.key(self.number(batch, query as u64));
                Err(Error::no(format!("wrong result: the answer for the key {key:?} is not what the pairs say")))
            }
            None => Ok(()),
        }
    }
}
