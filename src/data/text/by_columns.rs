//! The fastest path: a stretch of plain rows, a column at a time, so that no loop has a choice to make.

use std::ops::Range;

use super::chunk::{Part, Plan};
use super::grid::Grid;
use super::scanner::Scanner;
use super::step::{Step, starts_data};

pub struct ByColumns {
    grid: Box<Grid>,
    /// The items that each part had before the stretch.
    earlier: Vec<usize>,
}

impl ByColumns {
    /// None where rows are better read one by one. Each step comes with the part that it fills.
    pub fn new(separator: u8, steps: &[(Step, usize)]) -> Option<Self> {
        let read = || steps.iter().filter(|(step, _)| !matches!(step, Step::Unread(_)));
        let is_matrix = read().zip(read().skip(1)).any(|(one, next)| one.1 == next.1);
        let is_list_of_numbers = matches!(steps, [(Step::Integer { .. } | Step::F64 { .. }, _)]);
        let has_rare_step = read().any(|(step, _)| matches!(step, Step::WithUnit | Step::Blank | Step::Never));
        (!is_matrix && !is_list_of_numbers && !has_rare_step)
            .then(|| Self { grid: Box::new(Grid::new(separator, steps.len())), earlier: Vec::new() })
    }

    /// Reads rows from the start of `range`, and returns where the first one that it has not read starts.
    pub fn rows(
        &mut self,
        scanner: Scanner,
        mut range: Range<usize>,
        steps: &[(Step, usize)],
        plan: &Plan,
        parts: &mut [Part],
    ) -> usize {
        loop {
            let covered = self.grid.cover(scanner.text, range.clone());
            self.earlier.clear();
            self.earlier.extend(parts.iter().map(|part| part.items.len()));
            let mut rows = covered;
            for (column, &(step, part)) in steps.iter().enumerate() {
                rows = Cells { scanner, grid: &self.grid, column, rows }.read(step, plan, parts, part);
            }
            if let Some(part) = plan.offsets {
                parts[part].items.extend((0..rows).map(|row| self.grid.start_of(row) as u64));
            }
            parts.iter_mut().zip(&self.earlier).for_each(|(part, earlier)| part.items.truncate(earlier + rows));
            range.start = self.grid.start_of(rows);
            if rows == 0 || rows < covered {
                return range.start;
            }
        }
    }
}

/// A column's cells in the first rows of a grid. Each method returns how many it read before one that it could not.
#[derive(Clone, Copy)]
struct Cells<'a> {
    scanner: Scanner<'a>,
    grid: &'a Grid,
    column: usize,
    rows: usize,
}

impl Cells<'_> {
    fn read(self, step: Step, plan: &Plan, parts: &mut [Part], part: usize) -> usize {
        let scanner = self.scanner;
        match step {
            Step::Integer { largest, key } => self.numbers(&mut parts[part], |at| scanner.integer(at, largest, key)),
            Step::F32 => self.numbers(&mut parts[part], |at| scanner.f32(at)),
            Step::F64 { exact } => self.numbers(&mut parts[part], |at| scanner.f64(at, exact)),
            Step::Unpadded => self.numbers(&mut parts[part], |at| scanner.unpadded(at)),
            Step::Text => self.words(&mut parts[part], plan),
            Step::Unread(_) if self.column == 0 => self.rows_of_data(plan),
            Step::Unread(_) => self.rows,
            Step::WithUnit | Step::Blank | Step::Never => 0,
        }
    }

    /// Without the spaces around it, or the CR of a CRLF.
    #[inline(always)]
    fn cell(self, row: usize) -> Range<usize> {
        let (text, Range { mut start, mut end }) = (self.scanner.text, self.grid.cell(row, self.column));
        if !self.grid.has_spaces {
            return start..end;
        }
        while text[start] == b' ' && start < end {
            start += 1;
        }
        while start < end && text[end - 1] <= b' ' {
            end -= 1;
        }
        start..end
    }

    fn rows_of_data(self, plan: &Plan) -> usize {
        (0..self.rows).take_while(|&row| starts_data(&self.scanner.text[self.cell(row)], plan)).count()
    }

    #[inline(never)]
    fn numbers(self, part: &mut Part, number: impl Fn(usize) -> Option<(u64, usize)>) -> usize {
        for (row, item) in self.room(&mut part.items).iter_mut().enumerate() {
            let cell = self.cell(row);
            match number(cell.start) {
                Some((bits, end)) if end == cell.end => *item = bits,
                _ => return row,
            }
        }
        self.rows
    }

    #[inline(never)]
    fn words(self, part: &mut Part, plan: &Plan) -> usize {
        let skips = plan.columns[self.column].skips;
        // As a local, it can stay in registers.
        let (mut words, mut rows) = (std::mem::take(&mut part.words), 0);
        for item in self.room(&mut part.items) {
            let cell = self.cell(rows);
            let (onward, word) = (&self.scanner.text[cell.start..], &self.scanner.text[cell]);
            if word.is_empty() || self.column == 0 && !starts_data(word, plan) || skips.is_some_and(|skips| skips(word))
            {
                break;
            }
            let Ok(place) = words.add(onward, word.len()) else { break };
            (*item, rows) = (place.into(), rows + 1);
        }
        part.words = words;
        rows
    }

    #[inline(always)]
    fn room(self, items: &mut Vec<u64>) -> &mut [u64] {
        let earlier = items.len();
        items.resize(earlier + self.rows, 0);
        &mut items[earlier..]
    }
}
