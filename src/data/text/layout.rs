//! All that is inferred from a table's first rows.

use std::ops::Range;

use super::cell::{digits, is_missing_number, is_number, is_total, job_step, shown, starts_as_number};
use super::header::{First, has_header_word};
use super::rows::{Cell, Fault, Line, Rows, Syntax, line_number, lines, next_line};
use super::sample::{Clues, Sample, is_name};
use super::{Delimiter, separator};
use crate::error::Error;

/// What a column's first cells are like.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    /// Unnamed and empty, as a separator at the end of each line leaves it.
    pub blank: bool,
    /// Each cell that is there is a number, with or without a unit.
    pub numeric: bool,
    /// Some cell is neither a plain number nor missing.
    pub has_text: bool,
    /// The cells could be Slurm's job steps, which a float does not hold: 1001.10 is not 1001.1.
    pub like_steps: bool,
    /// Some cell is a job step, and not only a job.
    pub has_point: bool,
}

pub struct Layout {
    pub syntax: Syntax,
    /// The offset of the first row, and of the first line that may be data.
    pub first: usize,
    pub body: usize,
    /// The number of the first row's line.
    pub first_line: usize,
    /// The lines that name the columns.
    pub heading: Range<usize>,
    /// The header's cells, if a row that is the same is surely a repeat of it.
    pub header: Vec<Vec<u8>>,
    /// For each cell of a row.
    pub looks: Vec<Look>,
    /// The cells that the first rows have, and the most that a row may have, counting empty ones at its end.
    pub usual_cells: usize,
    pub most_cells: usize,
    /// The positions of the columns that count: those neither blank nor pandas' index.
    pub columns: Vec<usize>,
    /// Their headers, if they have any.
    pub names: Vec<String>,
    pub has_index: bool,
    /// Guesses that the user should hear of.
    pub doubts: Vec<String>,
}

impl Layout {
    /// None if there are no rows.
    pub fn infer(text: &[u8], clues: &Clues) -> Result<Option<Self>, Fault> {
        let mut sample = match clues.dialect.delimiter {
            Some(delimiter) => Sample::take(text, delimiter.clone(), clues),
            None => separator::infer(text, clues)?,
        };
        // A later quote may close in the next window. If it does not, reading the rows will say so.
        if let Some(fault) = sample.fault.take().filter(|_| sample.rows.len() < 3) {
            return Err(fault);
        }
        let Some(first) = sample.rows.first() else { return Ok(None) };
        refuse_title(&sample, clues)?;
        let verdict = sample.first_row(clues)?;
        let has_header = verdict.is_header();
        let data: Vec<&Vec<Cell>> = if has_header { sample.others().collect() } else { sample.rows.iter().collect() };
        let looks: Vec<Look> = (0..first.len()).map(|column| look(&sample, &data, column)).collect();
        let has_index = has_header && sample.has_index() && !looks[0].blank;
        let columns: Vec<usize> =
            (usize::from(has_index)..first.len()).filter(|&column| !looks[column].blank).collect();
        let body = if has_header { after_rules(&sample) } else { sample.first };
        let (heading, names) = if has_header {
            (sample.first..body, first.clone())
        } else {
            sample.commented_header(clues).map(|(at, names)| (at..next_line(text, at), names)).unwrap_or_default()
        };
        let name = |&column: &usize| Some(String::from_utf8_lossy(names.get(column)?.trim_ascii()).into_owned());
        let may_repeat = has_header && !is_number(&first[0]);
        // Some programs end each row with a separator, but not the header.
        let fewest = data.iter().map(|row| row.len()).min().filter(|_| data.len() > 1);
        let usual_cells = fewest.unwrap_or(0).max(sample.width());
        let mut layout = Self {
            syntax: sample.syntax.clone(),
            first: sample.first,
            body,
            first_line: line_number(text, sample.first),
            heading,
            header: first.iter().filter(|_| may_repeat).map(|cell| cell.to_vec()).collect(),
            usual_cells,
            most_cells: if spare_cells_may_be_harmless(&sample, &data, &columns) { usize::MAX } else { usual_cells },
            names: columns.iter().filter_map(name).collect(),
            looks,
            columns,
            has_index,
            doubts: Vec::new(),
        };
        let doubts = [sample.doubt.clone(), first_row_doubt(&sample, verdict), layout.cut_name_doubt(&sample, clues)];
        layout.doubts = doubts.into_iter().chain([layout.comment_above_doubt(text)]).flatten().collect();
        Ok(Some(layout))
    }

    /// The header of the column at this position in a row. Empty if it has none.
    pub fn name_at(&self, position: usize) -> &str {
        let mut named = self.columns.iter().zip(&self.names);
        named.find(|&(&column, _)| column == position).map_or("", |(_, name)| name)
    }

    /// Whether a line that starts with `#` would be a good row without being taken for a comment.
    pub fn is_like_row(&self, comment: &[u8]) -> bool {
        let cells = Rows::literal_cells(comment, &self.syntax);
        if cells.len() != self.looks.len() || cells.iter().all(|cell| cell.iter().all(|&byte| byte == b'#')) {
            return false;
        }
        let uncommented = cells[0].get(1..).unwrap_or_default();
        if is_total(uncommented.trim_ascii()) {
            return false;
        } else if cells.len() == 1 && is_number(uncommented) {
            return !uncommented.starts_with(b" ");
        }
        let numeric = || cells.iter().zip(&self.looks).filter(|(_, look)| look.numeric).map(|(cell, _)| cell);
        if numeric().any(|cell| !cell.starts_with(b"#") && starts_as_number(cell)) {
            return numeric().all(|cell| starts_as_number(cell) || is_missing_number(cell));
        }
        // With no number to go by, prose has a space after its `#`.
        let is_prose = cells[0].get(1).is_none_or(|next| b" #!".contains(next));
        numeric().next().is_none() && !is_prose && !cells.iter().any(|cell| has_header_word(cell))
    }

    fn comment_above_doubt(&self, text: &[u8]) -> Option<String> {
        let mut above = lines(&text[..self.first], 0).filter(|_| self.body == self.first);
        let (at, line) = above.find(|(_, line)| line.trim_ascii().starts_with(b"#") && self.is_like_row(line))?;
        let (number, line) = (line_number(text, at), shown(line));
        Some(format!("line {number}, {line}, is left out as a comment; add --no-comments if it is a row"))
    }

    /// Where only keys are read, text in the second column may be the rest of the key: `gpu01,gpu03`.
    fn cut_name_doubt(&self, sample: &Sample, clues: &Clues) -> Option<String> {
        let &[key, rest] = &self.columns[..] else { return None };
        let is_inferred = clues.dialect.delimiter.is_none() && self.syntax.delimiter != Delimiter::Byte(b'\t');
        let is_text = self.looks[rest].has_text && !self.looks[rest].numeric;
        (clues.only_keys && !clues.one_column && is_inferred && self.names.is_empty() && is_text).then(|| {
            let [key, rest] = [key, rest].map(|column| shown(&sample.rows[0][column]));
            format!(
                "{key} is taken as the key, without {rest}; add --keys 1 if so, or --delimiter tab to take whole lines"
            )
        })
    }
}

fn first_row_doubt(sample: &Sample, verdict: First) -> Option<String> {
    let (taken, other) = match verdict {
        First::LikelyHeader => ("a header", "--no-header"),
        First::LikelyData => ("data", "--header"),
        First::Header | First::Data => return None,
    };
    let (line, cell) = (line_number(sample.text, sample.first), shown(&sample.rows[0][0]));
    Some(format!("line {line}, {cell}, is taken as {taken}; add {other} if it is not"))
}

/// The offset past the header, and past a rule that underlines it.
fn after_rules(sample: &Sample) -> usize {
    let mut rows = Rows::new(sample.text, sample.second, &sample.syntax);
    if rows.line(&mut Vec::new()) == Ok(Line::Rule) { rows.at } else { sample.second }
}

fn look(sample: &Sample, data: &[&Vec<Cell>], column: usize) -> Look {
    let cells = || data.iter().filter_map(|row| row.get(column));
    let present: Vec<&Cell> = cells().filter(|cell| !is_missing_number(cell)).collect();
    let steps: Vec<(&[u8], &[u8])> = present.iter().filter_map(|cell| job_step(cell)).collect();
    let jobs = present.iter().filter(|cell| cell.iter().all(u8::is_ascii_digit)).count();
    // Small numbers with the same count of decimals are measurements.
    let are_measured =
        !steps.is_empty() && steps.iter().all(|(job, step)| job.len() < 3 && step.len() == steps[0].1.len());
    // Slurm's fields stand where they were asked for, though some be always empty.
    let is_field = sample.syntax.delimiter.is_slurms() && (1..sample.width() - 1).contains(&column);
    Look {
        blank: sample.width() > 1
            && !is_field
            && sample.rows[0][column].is_empty()
            && cells().all(|cell| cell.is_empty()),
        numeric: !present.is_empty() && present.iter().all(|cell| starts_as_number(cell)),
        has_text: present.iter().any(|cell| !is_number(cell)),
        like_steps: steps.len() + jobs == present.len() && !are_measured,
        has_point: !steps.is_empty(),
    }
}

/// Spare separators at the end of a line do no harm, unless the last cell may be empty: then one of them may stand
/// inside an unquoted cell, and have shifted the rest.
fn spare_cells_may_be_harmless(sample: &Sample, data: &[&Vec<Cell>], columns: &[usize]) -> bool {
    let ends_empty =
        |row: &&Vec<Cell>| columns.last().and_then(|&last| row.get(last)).is_some_and(|cell| cell.is_empty());
    !sample.syntax.delimiter.is_slurms() && !data.iter().any(ends_empty)
}

fn refuse_title(sample: &Sample, clues: &Clues) -> Result<(), Fault> {
    let (first, others) = (&sample.rows[0], &sample.rows[1..]);
    let filled = |row: &Vec<Cell>| row.iter().filter(|cell| !cell.is_empty()).count();
    let is_alone =
        filled(first) == 1 && !first[0].is_empty() && !others.is_empty() && others.iter().all(|row| filled(row) > 1);
    // Under a title that was saved with its empty cells, nothing else would fail for sure.
    let over_header = others.first().is_some_and(|second| second.iter().all(|cell| cell.is_empty() || is_name(cell)));
    let may_be_title = first.len() == 1 || is_name(&first[0]) && (over_header || !clues.dialect.skip_missing);
    if !is_alone || !may_be_title {
        return Ok(());
    }
    let numbers = others.iter().all(|row| row.len() == 2 && row.iter().all(|cell| digits(cell).is_some()));
    let error = if numbers && sample.syntax.delimiter == Delimiter::Byte(b',') {
        Error::new("it has one cell, and the rows below have two, or else decimal commas")
            .hint("write numbers as 1234.5; if the row is a title, start it with #")
    } else {
        Error::new(format!("{} is alone in its row, above rows of several cells", shown(&first[0])))
            .hint("if it is a title, remove it or start it with #; otherwise fill in the row, or add --skip-missing")
    };
    Err(Fault(sample.first, error))
}
