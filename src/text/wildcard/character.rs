//! Characters of text that need not be valid UTF-8, and the sets that `?` and brackets stand for.

use std::ops::RangeInclusive;

/// A Unicode code point, or [`INVALID`] plus a byte that belongs to no valid sequence.
pub type Code = u32;

const INVALID: Code = 0x11_0000;

/// The first character of `text`, and its length in bytes.
#[inline]
pub fn first(text: &[u8]) -> Option<(Code, usize)> {
    let lead = *text.first()?;
    if lead.is_ascii() {
        return Some((lead.into(), 1));
    }
    let length = lead.leading_ones() as usize;
    let decoded = text.get(..length).and_then(|bytes| str::from_utf8(bytes).ok()?.chars().next());
    Some(decoded.map_or((INVALID + Code::from(lead), 1), |c| (c.into(), length)))
}

/// The last character of `text`, and its length in bytes.
pub fn last(text: &[u8]) -> Option<(Code, usize)> {
    let ending_here = |length| first(&text[text.len() - length..]).filter(|&(_, found)| found == length);
    // One byte always decodes, so longer sequences must be tried first.
    (1..=text.len().min(4)).rev().find_map(ending_here)
}

pub fn codes(mut text: &[u8]) -> Vec<Code> {
    let mut codes = Vec::new();
    while let Some((code, length)) = first(text) {
        codes.push(code);
        text = &text[length..];
    }
    codes
}

/// `c` in upper case and in folded case, where those are single characters.
///
/// Case never crosses the edge of ASCII (the Kelvin sign is no `k`), so ASCII patterns can work on bytes.
pub fn cases(c: char) -> [char; 2] {
    fn single(c: char, mut mapped: impl ExactSizeIterator<Item = char>) -> char {
        let single = if mapped.len() == 1 { mapped.next() } else { None };
        single.filter(|other| other.is_ascii() == c.is_ascii()).unwrap_or(c)
    }
    let upper = single(c, c.to_uppercase());
    [upper, single(upper, upper.to_lowercase())]
}

pub type Class = fn(char) -> bool;

/// The class that `[:name:]` stands for.
pub fn class(name: &str) -> Option<Class> {
    fn alnum(c: char) -> bool {
        c.is_alphabetic() || c.is_ascii_digit()
    }
    fn graph(c: char) -> bool {
        !c.is_control() && !c.is_whitespace()
    }
    Some(match name {
        "alnum" => alnum,
        "alpha" => char::is_alphabetic,
        "blank" => |c| c == '\t' || (c.is_whitespace() && !c.is_control()),
        "cntrl" => char::is_control,
        "digit" => |c| c.is_ascii_digit(),
        "graph" => graph,
        "lower" => char::is_lowercase,
        "print" => |c| !c.is_control(),
        "punct" => |c| graph(c) && !alnum(c),
        "space" => char::is_whitespace,
        "upper" => char::is_uppercase,
        "xdigit" => |c| c.is_ascii_hexdigit(),
        _ => return None,
    })
}

/// The members of a set, as a bracket lists them.
#[derive(Default)]
pub struct Members {
    pub ranges: Vec<RangeInclusive<Code>>,
    pub classes: Vec<Class>,
    pub negated: bool,
    pub ignore_case: bool,
}

impl Members {
    pub fn add(&mut self, code: Code) {
        self.ranges.push(code..=code);
        // Final sigma is no case of any other letter; only its folded form is.
        if let Some(c) = char::from_u32(code).filter(|_| self.ignore_case) {
            let [_, folded] = cases(c);
            self.ranges.push(folded.into()..=folded.into());
        }
    }

    fn contain(&self, code: Code) -> bool {
        let listed = |code: Code| {
            self.ranges.iter().any(|range| range.contains(&code))
                || char::from_u32(code).is_some_and(|c| self.classes.iter().any(|class| class(c)))
        };
        let in_another_case = || char::from_u32(code).is_some_and(|c| cases(c).into_iter().any(|c| listed(c.into())));
        self.negated != (listed(code) || (self.ignore_case && in_another_case()))
    }
}

pub struct Set {
    /// Bit `c` says whether the ASCII character `c` belongs.
    pub ascii: u128,
    /// Whether the other characters belong, if the answer is the same for all.
    pub beyond_ascii: Option<bool>,
    /// Kept only where the answer is not.
    members: Option<Box<Members>>,
}

impl Set {
    pub fn new(members: Members) -> Self {
        let ascii = (0..128).filter(|&code| members.contain(code)).fold(0, |bits, code| bits | 1 << code);
        let only_ascii = members.classes.is_empty() && members.ranges.iter().all(|range| *range.end() < 128);
        Self {
            ascii,
            beyond_ascii: only_ascii.then_some(members.negated),
            members: (!only_ascii).then(|| members.into()),
        }
    }

    /// What `?` stands for.
    pub fn everything() -> Self {
        Self { ascii: u128::MAX, beyond_ascii: Some(true), members: None }
    }

    pub fn both_cases(letter: u8) -> Self {
        let ascii = 1 << letter.to_ascii_lowercase() | 1 << letter.to_ascii_uppercase();
        Self { ascii, beyond_ascii: Some(false), members: None }
    }

    /// The letter in lower case, if the set is [`both_cases`](Self::both_cases) of one.
    pub fn letter(&self) -> Option<u8> {
        let last = self.ascii.checked_ilog2()? as u8;
        let is_pair = last.is_ascii_lowercase() && self.ascii == Self::both_cases(last).ascii;
        (is_pair && self.beyond_ascii == Some(false)).then_some(last)
    }

    #[inline]
    pub fn contains(&self, code: Code) -> bool {
        if code < 128 {
            self.ascii >> code & 1 == 1
        } else {
            self.beyond_ascii.unwrap_or_else(|| self.members.as_ref().is_some_and(|members| members.contain(code)))
        }
    }
}

/// What one character of a line must be.
pub enum Atom {
    Exactly(char),
    OneOf(Set),
}

impl Atom {
    #[inline]
    pub fn accepts(&self, code: Code) -> bool {
        match self {
            Self::Exactly(c) => Code::from(*c) == code,
            Self::OneOf(set) => set.contains(code),
        }
    }

    pub fn exact(&self) -> Option<char> {
        if let Self::Exactly(c) = self { Some(*c) } else { None }
    }
}
