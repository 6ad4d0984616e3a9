//! Checks what a table makes of the user's own pairs, against those pairs sorted by key.

use rayon::prelude::*;

use super::{Answers, Mode, Word};
use crate::error::{Error, Result};

pub struct SortedPairs<'a, W> {
    mode: Mode,
    values: &'a [W],
    /// Each key with its row, in rising order.
    rows: Vec<(W, W)>,
    /// The row in which each distinct key first appears, in rising order.
    first_rows: Vec<W>,
}

impl<'a, W: Word> SortedPairs<'a, W> {
    /// The words that this takes for each pair, at most.
    pub const WORDS: usize = 3;

    /// `W` must be able to count the keys.
    pub fn new(mode: Mode, keys: &[W], values: &'a [W]) -> Self {
        let mut rows: Vec<_> = keys.par_iter().enumerate().map(|(row, &key)| (key, W::from_index(row))).collect();
        rows.par_sort_unstable();
        let mut first_rows: Vec<W> = rows.chunk_by(|a, b| a.0 == b.0).map(|copies| copies[0].1).collect();
        first_rows.par_sort_unstable();
        Self { mode, values, rows, first_rows }
    }

    pub fn distinct_keys(&self) -> Vec<W> {
        self.rows.chunk_by(|a, b| a.0 == b.0).map(|copies| copies[0].0).collect()
    }

    /// In `multi` mode, the first `most_values` of each answer's values are looked at.
    pub fn check(&self, queries: &[W], answers: &Answers<W>, grouped: &[W], most_values: usize) -> Result<()> {
        let right = |query: usize| {
            let (found, value) = (answers.found[query], answers.values[query]);
            let count = answers.counts.get(query).map_or(0, |count| count.index());
            let copies = self.copies_of(queries[query]);
            let (Some(first), Some(last)) = (copies.first(), copies.last()) else {
                return (found, value.bits(), count) == (0, 0, 0);
            };
            let holds = |(copy, (_, row)): (usize, &(W, W))| {
                grouped.get(value.index().saturating_add(copy)) == Some(&self.values[row.index()])
            };
            let value_is_right = match self.mode {
                Mode::Map => value == self.values[last.1.index()],
                Mode::Compact => self.first_rows.get(value.index()) == Some(&first.1),
                Mode::Multi => count == copies.len() && copies.iter().take(most_values).enumerate().all(holds),
            };
            found == 1 && value_is_right
        };
        match (0..queries.len()).into_par_iter().with_min_len(1 << 12).find_any(|&query| !right(query)) {
            Some(query) => {
                Err(Error::no(format!("wrong result: the answer to query {query} is not what the pairs say")))
            }
            None => Ok(()),
        }
    }

    fn copies_of(&self, key: W) -> &[(W, W)] {
        let from_key = &self.rows[self.rows.partition_point(|pair| pair.0 < key)..];
        // Most keys have few copies, so the search for their end starts near.
        let mut reach = 1;
        while from_key.get(reach).is_some_and(|pair| pair.0 == key) {
            reach *= 2;
        }
        &from_key[..from_key[..reach.min(from_key.len())].partition_point(|pair| pair.0 == key)]
    }
}
