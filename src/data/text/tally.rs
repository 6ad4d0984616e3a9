//! Lines that were left out or are in doubt, counted so that the user hears of each kind once.

use super::cell::shown;
use super::rows::line_end;
use super::window::Window;
use crate::sink::Sink;
use crate::spelling::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Missing,
    Rule,
    /// The header again.
    Header,
    /// A comment that would be a good row.
    Comment,
    /// A quoted cell whose lines would be good rows.
    Swallowed,
    /// A row of names that starts as the header does, but goes on otherwise.
    OtherHeader,
    /// A row with more cells than the first ones have, of which the spare ones are empty.
    SpareCells,
    /// A text or key that may go on past what was taken for a remark.
    Remark,
    /// A job step that loses a zero as a float.
    Step,
    /// A cell that sacct cut to its column's width.
    Cut,
}

/// Each sign that was seen, with the offset of its first line and its count.
#[derive(Debug, Default, PartialEq)]
pub struct Tally(Vec<(Sign, usize, usize)>);

impl Tally {
    pub fn count(&mut self, sign: Sign, at: usize) {
        self.add(sign, at, 1);
    }

    /// Takes in the tally of the text that follows.
    pub fn extend(&mut self, later: &Self) {
        later.0.iter().for_each(|&(sign, at, count)| self.add(sign, at, count));
    }

    fn add(&mut self, sign: Sign, at: usize, count: usize) {
        match self.0.iter_mut().find(|seen| seen.0 == sign) {
            Some(seen) => seen.2 += count,
            None => self.0.push((sign, at, count)),
        }
    }
}

/// The tallies of all windows, with lines in place of offsets.
#[derive(Default)]
pub struct Remarks(Vec<Remark>);

struct Remark {
    sign: Sign,
    count: usize,
    line: usize,
    text: String,
}

impl Remarks {
    pub fn add(&mut self, tally: &Tally, window: &Window) {
        for &(sign, at, count) in &tally.0 {
            match self.0.iter_mut().find(|remark| remark.sign == sign) {
                Some(remark) => remark.count += count,
                None => {
                    let text = shown(&window.text[at..line_end(window.text, at)]);
                    self.0.push(Remark { sign, count, line: window.line_number(at), text });
                }
            }
        }
    }

    pub fn tell(&self, file: &str, sink: &dyn Sink) {
        for &Remark { sign, count, line, ref text } in &self.0 {
            let from = if count == 1 { format!("at line {line}") } else { format!("the first at line {line}") };
            let left_out = |noun, why| sink.note(&format!("{file}: left out {}{why}, {from}", counted(count, noun)));
            let others = if count == 1 { String::new() } else { format!(" (and {} more)", count - 1) };
            let warn = |what| sink.warn(&format!("{file}: line {line}{others}, {text}, {what}"));
            match sign {
                Sign::Missing => left_out("row", " with a missing key or value"),
                Sign::Rule => left_out("rule", " of dashes"),
                Sign::Header => left_out("repeat", " of the header"),
                Sign::Comment => warn("is left out as a comment; add --no-comments if it is a row"),
                Sign::Swallowed => warn("opens a quote that takes in the lines below, which look like rows"),
                Sign::OtherHeader => warn("looks like a header of other columns, but is read as data"),
                Sign::SpareCells => warn(
                    "has more separators than the first rows; if one is part of a cell, the later cells are misread",
                ),
                Sign::Remark => {
                    warn("is cut at ` # `, as before a remark; add --no-comments if that is part of the cell")
                }
                Sign::Step => warn(
                    "has a number that prints without its last zero; if it is a job step, \
                     `hash --text-values` and `radix sort --rows` keep its spelling",
                ),
                Sign::Cut => {
                    warn("has a cell that ends in +, as sacct marks one that it cut short; use sacct --parsable2")
                }
            }
        }
    }
}
