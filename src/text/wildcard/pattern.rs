//! Matches one line, in one pass and with no backtracking.
//!
//! What lies between two stars has a fixed number of characters, so its leftmost occurrence is always the
//! best one to take.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem::Finder;

use super::bitstream::Program;
use super::character::{self, Atom};
use super::parse::{Remark, Syntax, parse};
use super::sieve::{self, Probe};

/// Each way of matching is compiled when it is first used, since most patterns of a long list never are.
pub struct Pattern {
    /// What the stars separate. Only the first and the last may be empty.
    pub(super) runs: Vec<Vec<Atom>>,
    /// One for each run between two stars.
    finders: OnceLock<Vec<Run>>,
    probes: OnceLock<Vec<Vec<Probe>>>,
    program: OnceLock<Program>,
}

impl Pattern {
    pub fn new(pattern: &[u8], syntax: Syntax) -> (Self, Vec<Remark>) {
        let (runs, remarks) = parse(pattern, syntax);
        (Self { runs, finders: OnceLock::new(), probes: OnceLock::new(), program: OnceLock::new() }, remarks)
    }

    /// Roughly the bytes that a pattern takes, with its place in a dictionary.
    pub fn memory_for(pattern: &[u8]) -> usize {
        4 * size_of::<Self>() + 2 * size_of::<Atom>() * pattern.len()
    }

    pub(super) fn probes(&self) -> &[Vec<Probe>] {
        self.probes.get_or_init(|| sieve::probes(&self.runs))
    }

    pub(super) fn program(&self) -> &Program {
        self.program.get_or_init(|| Program::new(&self.runs))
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
        let (head, rest) = self.runs.split_first()?;
        let mut at = after(head, text)?;
        found(0..at);
        let Some((tail, middle)) = rest.split_last() else { return (at == text.len()).then_some(()) };
        let end = at + before(tail, &text[at..])?;
        let finders = self.finders.get_or_init(|| middle.iter().map(|atoms| Run::new(atoms)).collect());
        for (finder, atoms) in finders.iter().zip(middle) {
            let span = finder.find(atoms, &text[at..end])?;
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

/// Finds what lies between two stars. It is always given the atoms that it was made from.
enum Run {
    Literal(Box<Finder<'static>>),
    Mixed(ShiftAnd),
}

impl Run {
    fn new(atoms: &[Atom]) -> Self {
        match atoms.iter().map(Atom::exact).collect::<Option<String>>() {
            Some(text) => Self::Literal(Box::new(Finder::new(&text).into_owned())),
            None => Self::Mixed(ShiftAnd::new(atoms)),
        }
    }

    fn find(&self, atoms: &[Atom], text: &[u8]) -> Option<Range<usize>> {
        match self {
            Self::Literal(finder) => finder.find(text).map(|start| start..start + finder.needle().len()),
            Self::Mixed(automaton) => {
                let end = match automaton.words.len() {
                    1 => automaton.end(atoms, text, &mut [0]),
                    words => automaton.end(atoms, text, &mut vec![0; words]),
                }?;
                Some(before(atoms, &text[..end])?..end)
            }
        }
    }
}

/// Baeza-Yates and Gonnet's search: bit `i` of the state says that the text so far ends with atoms `0..=i`.
struct ShiftAnd {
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
    fn new(atoms: &[Atom]) -> Self {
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
        Self { words: atoms.chunks(64).map(word).collect() }
    }

    /// Where the leftmost occurrence ends. Inlined so that a state of one word stays in a register.
    #[inline(always)]
    fn end(&self, atoms: &[Atom], text: &[u8], state: &mut [u64]) -> Option<usize> {
        let complete = 1 << ((atoms.len() - 1) % 64);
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
                        let accepts = |&bit: &usize| atoms[64 * index + bit].accepts(code);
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
