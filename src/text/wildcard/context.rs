//! The lines around the selected ones.
//!
//! Blocks are searched apart, on any thread. So each also gives its first and its last lines, in case a neighbour has a
//! selected line near them, and a [`Trimmer`], which sees the batches in order, drops those that nothing needs.

use std::collections::VecDeque;

use super::batch::{Batch, Line};
use super::pattern::ones;

/// How many lines to show on each side of a selected one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Context {
    pub before: usize,
    pub after: usize,
}

impl Context {
    /// Adds the lines of `block` that may be shown. The bitmaps have a bit on the newline of a line.
    pub(super) fn copy_lines(self, block: &[u8], selected: &[u64], newlines: &[u64], batch: &mut Batch) {
        let (mut ends, mut chosen) = (Vec::with_capacity(newlines.len()), Vec::new());
        for (word, (&selected, &newlines)) in selected.iter().zip(newlines).enumerate() {
            chosen.extend(ones(selected).map(|bit| ends.len() + (newlines & ((1 << bit) - 1)).count_ones() as usize));
            ends.extend(ones(newlines).map(|bit| 64 * word + bit));
        }
        let around = |&index: &usize| index.saturating_sub(self.before)..(index + 1).saturating_add(self.after);
        let (first, last) = (0..self.after, ends.len().saturating_sub(self.before)..ends.len());
        let mut copied = 0;
        for wanted in [first].into_iter().chain(chosen.iter().map(around)).chain([last]) {
            let wanted = wanted.start.max(copied)..wanted.end.min(ends.len());
            copied = copied.max(wanted.end);
            for index in wanted {
                let (start, end) = (index.checked_sub(1).map_or(0, |previous| ends[previous] + 1), ends[index]);
                let (number, is_context) =
                    (batch.scanned + index as u64 + 1, selected[end / 64] >> (end % 64) & 1 == 0);
                batch.push(Line { number, text: &block[start..end], is_context });
            }
        }
        batch.scanned += ends.len() as u64;
    }
}

pub struct Trimmer {
    context: Context,
    /// The number of the last line that follows a selected one closely enough.
    shown_until: u64,
    /// The latest lines that were not shown, with their numbers.
    held: VecDeque<(u64, Vec<u8>)>,
}

impl Trimmer {
    pub fn new(context: Context) -> Self {
        Self { context, shown_until: 0, held: VecDeque::new() }
    }

    /// The lines to show. As in grep, one that matches after `room` others can still be their context.
    pub fn trim(&mut self, batch: &Batch, room: u64) -> Batch {
        let mut shown = Batch::default();
        for line in batch.lines() {
            let first_wanted = line.number.saturating_sub(self.context.before as u64);
            while self.held.front().is_some_and(|&(number, _)| number < first_wanted) {
                self.held.pop_front();
            }
            if !line.is_context && shown.selected < room {
                self.held
                    .drain(..)
                    .for_each(|(number, text)| shown.push(Line { number, text: &text, is_context: true }));
                shown.push(line);
                shown.selected += 1;
                self.shown_until = line.number.saturating_add(self.context.after as u64);
            } else if line.number <= self.shown_until {
                shown.push(Line { is_context: true, ..line });
            } else {
                self.held.push_back((line.number, line.text.to_vec()));
            }
        }
        shown
    }

    pub fn wants_lines_after(&self, number: u64) -> bool {
        number < self.shown_until
    }
}
