//! Inferring what parts a table's cells.

use super::Delimiter;
use super::cell::{digits, is_number, shown, starts_as_number};
use super::header::has_header_word;
use super::rows::{Cell, Fault, aligned_cells, lines};
use super::sample::{Clues, Sample};
use super::unit::Unit;
use crate::error::Error;

/// Lines that are looked at as they stand.
const LINES: usize = 100;

/// Whole lines are read as cells that tabs would part.
const TAB: Delimiter = Delimiter::Byte(b'\t');

/// The first rows of `text`, cut by the separator that suits them best.
pub fn infer<'a>(text: &'a [u8], clues: &Clues) -> Result<Sample<'a>, Fault> {
    if let Some(aligned) = by_rule(text, clues) {
        return Ok(aligned);
    }
    let usual = by_mark(text, clues).unwrap_or_else(|| Ok(by_spaces(text, clues)));
    let bars = Sample::take(text, Delimiter::Byte(b'|'), clues);
    if first_is_parted(&bars)
        && most_are_parted(&bars)
        && usual.as_ref().ok().is_none_or(|usual| beats(&bars, usual, clues))
    {
        return Ok(bars);
    }
    usual
}

fn is_parted(row: &[Cell]) -> bool {
    row.iter().skip(1).any(|cell| !cell.is_empty())
}

fn first_is_parted(sample: &Sample) -> bool {
    // sacct leaves many a last cell empty.
    let is_bar = sample.syntax.delimiter == Delimiter::Byte(b'|');
    sample.rows.first().is_some_and(|row| is_parted(row) || is_bar && row.len() > 1)
}

fn most_are_parted(sample: &Sample) -> bool {
    let is_bar = sample.syntax.delimiter == Delimiter::Byte(b'|');
    2 * sample.rows.iter().filter(|row| is_parted(row) || is_bar && row.len() > 1).count() > sample.rows.len()
}

/// Slurm's cells hold commas and spaces, and those of other tables may hold bars.
fn beats(bars: &Sample, usual: &Sample, clues: &Clues) -> bool {
    let is_named =
        |sample: &Sample| sample.rows.iter().take(1).flatten().any(|cell| !is_number(cell) && clues.asks_for(cell));
    if is_named(bars) != is_named(usual) {
        return is_named(bars);
    } else if usual.width() <= 1 {
        // A list of keys may hold bars.
        let has_header = bars.rows[0].iter().any(|cell| has_header_word(cell));
        return !(clues.only_keys && (clues.one_column || bars.count_numbers() == 0 && !has_header));
    } else if usual.fault.is_some() || !usual.is_even() {
        return true;
    }
    let (ours, theirs) = (bars.count_numbers(), usual.count_numbers());
    ours > theirs || ours == theirs && usual.syntax.delimiter == Delimiter::Spaces
}

/// sacct's own layout: a run of dashes under each header gives its column, whose cells may be empty or hold spaces.
fn by_rule<'a>(text: &'a [u8], clues: &Clues) -> Option<Sample<'a>> {
    let filled = || lines(text, 0).map(|(_, line)| line).filter(|line| !matches!(line.trim_ascii(), [] | [b'#', ..]));
    let rule = filled().nth(1)?.trim_ascii_end();
    if !rule.iter().all(|byte| b"- ".contains(byte)) || !rule.windows(3).any(|three| three == b"---") {
        return None;
    }
    let gaps: Vec<usize> = (1..rule.len()).filter(|&at| rule[at - 1..=at] == *b"- ").collect();
    let fits = !gaps.is_empty() && filled().take(LINES).all(|line| aligned_cells(line, &gaps).is_some());
    fits.then(|| Sample::take(text, Delimiter::Aligned(gaps), clues))
}

/// The first of tab, semicolon and comma that parts the first row and most others.
fn by_mark<'a>(text: &'a [u8], clues: &Clues) -> Option<Result<Sample<'a>, Fault>> {
    let mut samples = Vec::from([b'\t', b';', b','].map(|byte| Sample::take(text, Delimiter::Byte(byte), clues)));
    // In `a,<tab>b` the tab is only padding.
    let is_padded = |sample: &Sample| {
        sample.syntax.delimiter == TAB
            && sample.rows.iter().any(|row| is_parted(row))
            && sample.rows.iter().all(|row| matches!(row[0].last(), Some(b',' | b';')))
    };
    samples.retain(|sample| !is_padded(sample));
    let is_trailing = |sample: &Sample| {
        sample.syntax.delimiter != TAB && !sample.rows.is_empty() && sample.rows.iter().all(|row| row.len() > 1)
    };
    let tests: [&dyn Fn(&Sample) -> bool; 4] = [
        &|sample| first_is_parted(sample) && most_are_parted(sample),
        &first_is_parted,
        &most_are_parted,
        &is_trailing,
    ];
    let best = tests.iter().find_map(|test| samples.iter().position(test))?;
    let sample = samples.swap_remove(best);
    Some(if sample.syntax.delimiter == Delimiter::Byte(b',') { unless_decimal(sample, clues) } else { Ok(sample) })
}

/// Commas that only ever stand between digits may be decimal.
fn unless_decimal<'a>(commas: Sample<'a>, clues: &Clues) -> Result<Sample<'a>, Fault> {
    let between_digits = |pair: &[Cell]| {
        let (before, after) = (pair[0].rsplit(|&byte| byte == b' ').next(), pair[1].split(|&byte| byte == b' ').next());
        before.and_then(digits).is_some() && after.is_some_and(|after| digits(after).is_some() || after.contains(&b'E'))
    };
    if !commas.rows.iter().all(|row| row.windows(2).all(between_digits)) {
        return Ok(commas);
    }
    let spaces = Sample::take(commas.text, Delimiter::Spaces, clues);
    let is_padded = spaces.rows.iter().flatten().any(|cell| cell.ends_with(b","));
    if spaces.width() <= 1 || !spaces.is_even() || is_padded {
        Ok(commas)
    } else if commas.width() == 1 && !is_number(&commas.rows[0][0]) {
        Ok(spaces)
    } else if commas.rows.iter().all(|row| row.iter().any(|cell| cell.contains(&b' '))) {
        let error = Error::new("the commas may part cells, or be decimal commas in cells that spaces part");
        Err(Fault(commas.first, error.hint("add --delimiter , or write numbers as 1234.5")))
    } else {
        Ok(commas)
    }
}

/// Runs of spaces, unless they belong to the cells of one column.
fn by_spaces<'a>(text: &'a [u8], clues: &Clues) -> Sample<'a> {
    let (mut spaces, mut whole) = (Sample::take(text, Delimiter::Spaces, clues), Sample::take(text, TAB, clues));
    if spaces.rows.is_empty() || clues.whole && spaces.rows[0].iter().all(|cell| is_number(cell)) {
        return spaces;
    }
    // One column may have a header of several words, and text keys may hold spaces.
    let ends_in_number = |row: &Vec<Cell>| row.len() > 1 && is_number(&row[row.len() - 1]);
    let single = spaces.rows.iter().skip(1).all(|row| row.len() == 1);
    let words = !spaces.rows.iter().any(ends_in_number);
    let has_named_columns =
        spaces.width() > 1 && spaces.rows[0].iter().any(|cell| !is_number(cell) && clues.asks_for(cell));
    if !spaces.is_even() && (single || words && !has_named_columns) || holds_measures(&whole, clues) {
        return whole;
    } else if !clues.only_keys || whole.fault.is_some() {
        return spaces;
    }
    let Some(spaced) = whole.rows.iter().map(|row| &row[0]).find(|cell| cell.contains(&b' ')).map(|cell| shown(cell))
    else {
        return if spaces.width() == 1 { whole } else { spaces };
    };
    let is_padded = whole.rows.iter().any(|row| row[0].windows(2).any(|pair| pair == b"  "));
    let has_values = spaces.others().all(|row| row.len() > 1 && starts_as_number(&row[row.len() - 1]))
        && (spaces.rows.len() > 1 || ends_in_number(&spaces.rows[0]));
    // Two words may as well be a key and a text value. Names have capitals, and no header of two words.
    let is_capitalised = spaces.rows.iter().all(|row| row[0].iter().any(u8::is_ascii_uppercase));
    let has_header = spaces.width() > 1 && spaces.rows[0].iter().all(|cell| has_header_word(cell));
    let is_pairs = !clues.one_column && spaces.width() == 2 && spaces.is_even() && (has_header || !is_capitalised);
    if is_padded || is_pairs {
        spaces
    } else if !has_values {
        let remark =
            format!("each line, such as {spaced}, is taken as one key; add --delimiter space if spaces part cells");
        whole.doubt = (!clues.one_column && spaces.is_even()).then_some(remark);
        whole
    } else {
        // `RTX 4090` may be a key and its value, or a name.
        if is_capitalised && ends_in_number(&spaces.rows[0]) {
            spaces.doubt = Some(format!(
                "of {spaced}, only the first word is taken as the key; add --delimiter tab to take whole lines"
            ));
        }
        spaces
    }
}

/// Whether the lines are one column such as nvidia-smi prints: `350 W`, perhaps under `power.draw [W]`.
fn holds_measures(whole: &Sample, clues: &Clues) -> bool {
    let Some([first]) = whole.rows.first().map(Vec::as_slice) else { return false };
    let unit = whole.present_below(0).chain([&**first]).next().and_then(Unit::of);
    let Some(unit @ Unit::Shared(_)) = unit else { return false };
    let is_asked_for = clues.names.is_empty() || clues.asks_for(first);
    !clues.keys
        && !clues.whole
        && is_asked_for
        && whole.present_below(0).all(|cell| unit.plain(cell).is_some() || cell == &**first)
}
