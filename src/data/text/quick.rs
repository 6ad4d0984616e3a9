//! The fast paths: rows as programs write them. Any other row is left to `rows` and `cell`.
//!
//! Plain rows are read a column at a time, by `by_columns`. Others, such as those with quotes, are read here, one by one.

use std::ops::Range;

use super::Delimiter;
use super::by_columns::ByColumns;
use super::chunk::{Part, Plan};
use super::grid::STRETCH;
use super::scanner::Scanner;
use super::step::{Step, starts_data};

/// The bytes that are read row by row once a row was not plain, so that little is tried in vain.
const PAUSE: usize = 4 * STRETCH;

pub struct ShortCuts {
    /// A space stands for any run of spaces and tabs.
    separator: u8,
    steps: Vec<(Step, usize)>,
    by_columns: Option<ByColumns>,
    /// The offset from which that is worth trying.
    paused_until: usize,
}

impl ShortCuts {
    /// None for the tables that only the plain path reads.
    pub fn new(plan: &Plan) -> Option<Self> {
        let separator = match plan.layout.syntax.delimiter {
            _ if plan.layout.syntax.nccl => return None,
            Delimiter::Byte(byte) => byte,
            Delimiter::Spaces => b' ',
            Delimiter::Several(_) | Delimiter::Aligned(_) => return None,
        };
        let mut steps: Vec<_> = plan.columns.iter().map(|column| (column.into(), column.part)).collect();
        if separator != b' ' {
            // A row's first cell may show that it is no data, and its last ends in no separator.
            for column in (1..steps.len().saturating_sub(2)).rev() {
                if let (Step::Unread(_), Step::Unread(following)) = (steps[column].0, steps[column + 1].0) {
                    steps[column].0 = Step::Unread(following + 1);
                }
            }
        }
        Some(Self { separator, by_columns: ByColumns::new(separator, &steps), steps, paused_until: 0 })
    }

    /// Reads the rows that start in `range`, and returns where the first one that it cannot read starts.
    pub fn rows(&mut self, text: &[u8], range: Range<usize>, plan: &Plan, parts: &mut [Part]) -> usize {
        let (scanner, Range { start: mut at, end }) = (Scanner { text, separator: self.separator }, range);
        while at < end {
            if at >= self.paused_until {
                if let Some(by_columns) = &mut self.by_columns {
                    at = by_columns.rows(scanner, at..end, &self.steps, plan, parts);
                }
                self.paused_until = at + PAUSE;
            }
            let until = end.min(self.paused_until);
            at = self.one_by_one(scanner, at..until, plan, parts);
            if at < until {
                break;
            }
        }
        at
    }

    fn one_by_one(&self, scanner: Scanner, range: Range<usize>, plan: &Plan, parts: &mut [Part]) -> usize {
        let Range { start: mut at, end } = range;
        // A list of numbers is the commonest file, and gets loops that choose nothing.
        match (&self.steps[..], &mut *parts) {
            (&[(Step::Integer { largest, key }, _)], [part]) => {
                return scanner.list(at, end, &mut part.items, |at| scanner.integer(at, largest, key));
            }
            (&[(Step::F64 { exact }, _)], [part]) => {
                return scanner.list(at, end, &mut part.items, |at| scanner.f64(at, exact));
            }
            _ => {}
        }
        while at < end {
            let mut done = 0;
            let Some(next) = self.row(scanner, at, plan, parts, &mut done) else {
                for &(step, part) in &self.steps[..done] {
                    if !matches!(step, Step::Blank | Step::Unread(_)) {
                        parts[part].items.pop();
                    }
                }
                break;
            };
            if let Some(part) = plan.offsets {
                parts[part].items.push(at as u64);
            }
            at = next;
        }
        at
    }

    /// `done` counts the cells that have been stored.
    #[inline(always)]
    fn row(&self, scanner: Scanner, mut at: usize, plan: &Plan, parts: &mut [Part], done: &mut usize) -> Option<usize> {
        let mut column = 0;
        while let Some(&(step, part)) = self.steps.get(column) {
            at = scanner.spaces(if column == 0 { at } else { scanner.separator(at)? })?;
            let (bits, after) = match step {
                Step::Integer { largest, key } => scanner.integer(at, largest, key)?,
                Step::F32 => scanner.f32(at)?,
                Step::F64 { exact } => scanner.f64(at, exact)?,
                Step::Unpadded => scanner.unpadded(at)?,
                Step::WithUnit => {
                    let (word, after) = cell(scanner, at, column, plan)?;
                    (plan.columns[column].bits(&scanner.text[word]).ok()?, after)
                }
                Step::Text => {
                    let (word, after) = cell(scanner, at, column, plan)?;
                    let (onward, word) = (&scanner.text[word.start..], &scanner.text[word]);
                    if word.is_empty() || plan.columns[column].skips.is_some_and(|skips| skips(word)) {
                        return None;
                    }
                    (parts[part].words.add(onward, word.len()).ok()?.into(), after)
                }
                Step::Blank | Step::Unread(_) => {
                    if let Step::Unread(count @ 2..) = step
                        && let (passed @ 1.., end) = scanner.plain_cells(at, count)
                    {
                        (at, column) = (end, column + passed);
                        continue;
                    }
                    let (word, after) = cell(scanner, at, column, plan)?;
                    if matches!(step, Step::Blank) && !word.is_empty() {
                        return None;
                    }
                    (at, column) = (after, column + 1);
                    continue;
                }
                Step::Never => return None,
            };
            parts[part].items.push(bits);
            column += 1;
            (at, *done) = (after, column);
        }
        scanner.line_end(at)
    }
}

/// A word, unless as the first of its row it may mean that this is no row of data.
#[inline(always)]
fn cell(scanner: Scanner, at: usize, column: usize, plan: &Plan) -> Option<(Range<usize>, usize)> {
    scanner.word(at).filter(|(word, _)| column > 0 || starts_data(&scanner.text[word.clone()], plan))
}
