//! Matches one line, in one pass and with no backtracking.
//!
//! What lies between two stars has a fixed number of characters, so its leftmost occurrence is always the
//! best one to take.

use std::ops::Range;

use memchr::memmem::Finder;

use super::bitstream::Program;
use super::character::{self, Atom};
use super::parse::{Remark, Syntax, parse};
use super::sieve::{self, Probe};

pub struct Pattern {
    /// What precedes the first star; the whole pattern if it has none.
    head: Vec<Atom>,
    middle: Vec<Run>,
    /// What follows the last star, if there is one.
    tail: Option<Vec<Atom>>,
    pub(super) probes: Vec<Vec<Probe>>,
    pub(super) program: Program,
}

impl Pattern {
    pub fn new(pattern: &[u8], syntax: Syntax) -> (Self, Vec<Remark>) {
        let (runs, remarks) = parse(pattern, syntax);
        let (probes, program) = (sieve::probes(&runs), Program::new(&runs));
        let mut runs = runs.into_iter();
        let (head, tail) = (runs.next().unwrap_or_default(), runs.next_back());
        (Self { head, middle: runs.map(Run::new).collect(), tail, probes, program }, remarks)
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        self.walk(text, |_| ()).is_some()
    }

    /// If `text` matches, the parts of it that no star stands for, in order.
    pub fn spans(&self, text: &[u8]) -> Option<Vec<Range<usize>>> {
        let mut spans = Vec::new();
        self.walk(text, |span| spans.extend((!span.is_empty()).then_some(span)))?;
        Some(spans)
    }

    fn walk(&self, text: &[u8], mut found: impl FnMut(Range<usize>)) -> Option<()> {
        let mut at = after(&self.head, text)?;
        found(0..at);
        let Some(tail) = &self.tail else { return (at == text.len()).then_some(()) };
        let end = at + before(tail, &text[at..])?;
        for run in &self.middle {
            let span = run.find(&text[at..end])?;
            found(at + span.start..at + span.end);
            at += span.end;
        }
        found(end..text.len());
        Some(())
    }
}

/// Where `atoms` end, if `text` starts with them.
fn after(atoms: &[Atom], text: &[u8]) -> Option<usize> {
    atoms.iter().try_fold(0, |at, atom| {
        let (code, length) = character::first(&text[at..])?;
        atom.accepts(code).then_some(at + length)
    })
}

/// Where `atoms` start, if `text` ends with them.
fn before(atoms: &[Atom], text: &[u8]) -> Option<usize> {
    atoms.iter().try_rfold(text.len(), |at, atom| {
        let (code, length) = character::last(&text[..at])?;
        atom.accepts(code).then_some(at - length)
    })
}

/// What lies between two stars.
enum Run {
    Literal(Box<Finder<'static>>),
    Mixed(ShiftAnd),
}

impl Run {
    fn new(atoms: Vec<Atom>) -> Self {
        match atoms.iter().map(Atom::exact).collect::<Option<String>>() {
            Some(text) => Self::Literal(Box::new(Finder::new(&text).into_owned())),
            None => Self::Mixed(ShiftAnd::new(atoms)),
        }
    }

    fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        match self {
            Self::Literal(finder) => finder.find(text).map(|start| start..start + finder.needle().len()),
            Self::Mixed(automaton) => {
                let end = match automaton.words.len() {
                    1 => automaton.end(text, &mut [0]),
                    words => automaton.end(text, &mut vec![0; words]),
                }?;
                Some(before(&automaton.atoms, &text[..end])?..end)
            }
        }
    }
}

/// Baeza-Yates and Gonnet's search: bit `i` of the state says that the text so far ends with atoms `0..=i`.
struct ShiftAnd {
    atoms: Vec<Atom>,
    words: Vec<Word>,
}

/// Which of 64 atoms accept a character.
struct Word {
    ascii: [u64; 128],
    /// The atoms that accept everything beyond ASCII, and those that have to be asked.
    always: u64,
    sometimes: u64,
}

impl ShiftAnd {
    fn new(atoms: Vec<Atom>) -> Self {
        let word = |atoms: &[Atom]| {
            let bits = |test: &dyn Fn(&Atom) -> bool| atoms.iter().rfold(0, |bits, a| bits << 1 | u64::from(test(a)));
            let beyond_ascii = |atom: &Atom| match atom {
                Atom::Exactly(c) => c.is_ascii().then_some(false),
                Atom::OneOf(set) => set.beyond_ascii,
            };
            Word {
                ascii: std::array::from_fn(|code| bits(&|atom| atom.accepts(code as u32))),
                always: bits(&|atom| beyond_ascii(atom) == Some(true)),
                sometimes: bits(&|atom| beyond_ascii(atom).is_none()),
            }
        };
        Self { words: atoms.chunks(64).map(word).collect(), atoms }
    }

    /// Where the leftmost occurrence ends. Inlined so that a state of one word stays in a register.
    #[inline(always)]
    fn end(&self, text: &[u8], state: &mut [u64]) -> Option<usize> {
        let complete = 1 << ((self.atoms.len() - 1) % 64);
        let mut at = 0;
        while state[state.len() - 1] & complete == 0 {
            let (code, length) = character::first(&text[at..])?;
            at += length;
            let mut carry = 1;
            for (index, (bits, word)) in state.iter_mut().zip(&self.words).enumerate() {
                let next = *bits << 1 | carry;
                carry = *bits >> 63;
                *bits = next
                    & word.ascii.get(code as usize).copied().unwrap_or_else(|| {
                        let accepts = |&bit: &usize| self.atoms[64 * index + bit].accepts(code);
                        ones(next & word.sometimes).filter(accepts).fold(word.always, |bits, bit| bits | 1 << bit)
                    });
            }
        }
        Some(at)
    }
}

/// The positions of the set bits, lowest first.
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
