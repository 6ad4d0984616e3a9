//! The fixed text in a pattern, and its grams: pieces of up to eight bytes, which fit in a word.

use super::super::character::Atom;
use super::super::pattern::Pattern;

/// The bit in which the cases of an ASCII letter differ. Grams have it set in every byte, so they ignore case.
pub const CASE: u8 = 0x20;

pub const WIDEST_GRAM: usize = size_of::<u64>();

/// The first `width` bytes of `text`, the first in the lowest byte. Those past its end count as zeros.
#[inline(always)]
pub fn gram(text: &[u8], width: usize) -> u64 {
    let word = match text.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (word | u64::from_le_bytes([CASE; _])) & u64::MAX >> (8 * (WIDEST_GRAM - width))
}

/// Text that every line that matches a pattern holds.
pub struct Literal {
    pub bytes: Vec<u8>,
    /// For each byte, [`CASE`] if it is a letter of either case, and otherwise 0.
    ignored: Vec<u8>,
    /// The pattern is this text between two stars, so every line that holds it matches.
    pub is_decisive: bool,
}

impl Literal {
    /// Line ends are left out, so that an occurrence never spans lines or takes in the CR of a CRLF.
    pub fn all_of(pattern: &Pattern) -> Vec<Self> {
        let is_fixed = |atom: &Atom| match atom {
            Atom::Exactly(c) => !matches!(c, '\r' | '\n'),
            Atom::OneOf(set) => set.letter().is_some(),
        };
        let is_decisive = matches!(&pattern.runs[..], [head, only, tail]
            if head.is_empty() && tail.is_empty() && only.iter().all(is_fixed));
        let pieces = pattern.runs.iter().flat_map(|run| run.split(|atom| !is_fixed(atom)));
        pieces.filter(|atoms| !atoms.is_empty()).map(|atoms| Self::new(atoms, is_decisive)).collect()
    }

    fn new(atoms: &[Atom], is_decisive: bool) -> Self {
        let (mut bytes, mut ignored) = (Vec::with_capacity(atoms.len()), Vec::with_capacity(atoms.len()));
        for atom in atoms {
            match atom {
                Atom::Exactly(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                Atom::OneOf(set) => bytes.extend(set.letter()),
            }
            ignored.resize(bytes.len(), if atom.exact().is_some() { 0 } else { CASE });
        }
        Self { bytes, ignored, is_decisive }
    }

    #[inline]
    pub fn starts(&self, text: &[u8]) -> bool {
        let same = |((byte, ignored), found): ((&u8, &u8), &u8)| found | ignored == *byte;
        text.len() >= self.bytes.len() && self.bytes.iter().zip(&self.ignored).zip(text).all(same)
    }
}
