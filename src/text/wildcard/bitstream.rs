//! Matches every line of a block at once, with one bit for each byte, as in Cameron's Parabix.
//!
//! A set bit is a marker: the pattern so far matches its line up to there. A character keeps the markers that
//! stand on it and shifts them by one. A star is an addition, whose carry runs to the end of the line. No branch
//! depends on where lines end, and the time is the same for any line length.

use super::character::Atom;
use super::sieve::prefetch;
use super::simd::{Chunk, Comparisons, Sets, Simd, Task};

/// Words in a tile, over which each step runs in turn. A tile and its bits stay in the L1 cache.
const WORDS: usize = 64;
const TILE: usize = 64 * WORDS;

const ASCII_ROWS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bits([u64; WORDS]);

enum Step {
    Byte(u8),
    /// An ASCII set, as the union of eight: one for each high half of a byte.
    Set(Sets),
    Any,
    Star,
}

pub struct Program {
    /// The pattern starts with a star, which is not among the steps.
    floating: bool,
    steps: Vec<Step>,
    /// Some step may stand for a character of several bytes, so it only decides lines of ASCII.
    needs_ascii: bool,
}

impl Program {
    pub fn new(runs: &[Vec<Atom>]) -> Self {
        let floating = runs.len() > 1 && runs[0].is_empty();
        let (mut steps, mut needs_ascii) = (Vec::new(), false);
        for (index, run) in runs.iter().skip(floating.into()).enumerate() {
            steps.extend((index > 0).then_some(Step::Star));
            for atom in run {
                match atom {
                    Atom::Exactly(c) => steps.extend(c.encode_utf8(&mut [0; 4]).bytes().map(Step::Byte)),
                    Atom::OneOf(set) => {
                        needs_ascii |= set.beyond_ascii != Some(false);
                        let entry = |low| (0..8).map(|high| (set.ascii >> (16 * high + low) & 1) << high).sum::<u128>();
                        let sets =
                            Sets { by_low_half: std::array::from_fn(|low| entry(low) as u8), by_high_half: ASCII_ROWS };
                        steps.push(if set.ascii == u128::MAX { Step::Any } else { Step::Set(sets) });
                    }
                }
            }
        }
        Self { floating, steps, needs_ascii }
    }

    /// Sets the bit in `matched` of the newline of each line that matches. `block` is whole lines.
    ///
    /// `undecided` gets the position of the newline of each line that the program cannot decide.
    pub fn run(&self, simd: Simd, block: &[u8], matched: &mut [u64], undecided: &mut dyn FnMut(usize) -> bool) {
        simd.run(Match { program: self, block, matched, undecided });
    }
}

/// Sets the bit in `bits` of each newline.
pub fn newlines(simd: Simd, block: &[u8], bits: &mut [u64]) {
    simd.run(Newlines { block, bits });
}

struct Newlines<'a> {
    block: &'a [u8],
    bits: &'a mut [u64],
}

impl Task for Newlines<'_> {
    #[inline(always)]
    fn run(self, cpu: impl Comparisons) {
        let (whole, rest) = self.block.as_chunks();
        for (bits, chunk) in self.bits.iter_mut().zip(whole) {
            *bits = cpu.equal(chunk, b'\n');
        }
        if let Some(bits) = self.bits.get_mut(whole.len()) {
            *bits = cpu.equal(&padded(rest), b'\n');
        }
    }
}

struct Match<'a> {
    program: &'a Program,
    block: &'a [u8],
    matched: &'a mut [u64],
    undecided: &'a mut dyn FnMut(usize) -> bool,
}

impl Task for Match<'_> {
    #[inline(always)]
    fn run(self, cpu: impl Comparisons) {
        match_tiles(cpu, self);
    }
}

#[inline(always)]
fn padded<const LEN: usize>(bytes: &[u8]) -> [u8; LEN] {
    let mut padded = [0; LEN];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// Sets each word of `$bits` to `$value`. A closure would be compiled without the vector instructions.
macro_rules! fill {
    ($bits:expr, |$word:ident| $value:expr) => {
        for $word in 0..WORDS {
            $bits[$word] = $value;
        }
    };
}

#[inline(always)]
fn match_tiles(cpu: impl Comparisons, Match { program, block, matched, undecided }: Match) {
    let (whole, rest) = block.as_chunks::<TILE>();
    let last = padded(rest);
    let tiles =
        whole.iter().chain([&last]).map(|tile| &tile.as_chunks::<64>().0[..WORDS]).zip(matched.chunks_mut(WORDS));
    let mut carries = vec![0; program.steps.len()];
    let (mut start_carry, mut end_carry, mut wide_carry) = (1, 0, 0);
    let [mut newline, mut body, mut marks, mut class] = [Bits([0; WORDS]); 4];
    let (newline, body, marks, class) = (&mut newline.0, &mut body.0, &mut marks.0, &mut class.0);
    for (index, (tile, out)) in tiles.enumerate() {
        // The body of a line is all but its LF or CRLF.
        tile.iter().for_each(|chunk| prefetch(chunk));
        fill!(newline, |word| cpu.equal(&tile[word], b'\n'));
        fill!(body, |word| !newline[word]);
        let (has_cr, has_wide) = survey(tile);
        if has_cr {
            fill!(class, |word| cpu.equal(&tile[word], b'\r'));
            let following = u64::from(block.get((index + 1) * TILE) == Some(&b'\n'));
            for word in 0..WORDS {
                body[word] &= !(class[word] & (newline[word] >> 1 | newline.get(word + 1).unwrap_or(&following) << 63));
            }
        }
        marks.fill(!0);
        if !program.floating {
            class.fill(!0);
            advance(marks, &mut start_carry, class, newline);
        }
        let mut alive = true;
        for (step, carry) in program.steps.iter().zip(&mut carries) {
            if !alive && *carry == 0 {
                continue;
            }
            match *step {
                Step::Byte(byte) => fill!(class, |word| cpu.equal(&tile[word], byte)),
                Step::Set(sets) => fill!(class, |word| cpu.within([&tile[word]], &[sets])),
                Step::Any => class.fill(!0),
                Step::Star => {
                    spread(marks, carry, body);
                    alive = true;
                    continue;
                }
            }
            alive = advance(marks, carry, class, body);
        }
        // A marker past the body is a match. One on a CR moves on to the LF.
        if has_cr || end_carry != 0 {
            fill!(class, |word| !body[word] & !newline[word]);
            let on_lf = *marks;
            advance(marks, &mut end_carry, class, &[!0; WORDS]);
            marks.iter_mut().zip(on_lf).for_each(|(bits, on_lf)| *bits |= on_lf);
        }
        if program.needs_ascii && (has_wide || wide_carry != 0) {
            fill!(class, |word| cpu.beyond_ascii(&tile[word]));
            spread(class, &mut wide_carry, &newline.map(|bits| !bits));
            for word in 0..WORDS {
                for bit in super::pattern::ones(class[word] & newline[word]) {
                    let matches = undecided(index * TILE + 64 * word + bit);
                    marks[word] = marks[word] & !(1 << bit) | u64::from(matches) << bit;
                }
            }
        }
        out.iter_mut().zip(marks.iter().zip(&*newline)).for_each(|(bits, (marks, newline))| *bits |= marks & newline);
    }
}

/// Whether a tile holds a CR, and whether it holds a byte beyond ASCII.
#[inline(always)]
fn survey(tile: &[Chunk]) -> (bool, bool) {
    let (least, all) =
        tile.as_flattened().iter().fold((u8::MAX, 0), |(least, all), byte| (least.min(byte ^ b'\r'), all | byte));
    (least == 0, !all.is_ascii())
}

/// Moves the markers that stand on a byte of both `class` and `body` one byte on, and drops the others.
/// False if none is left. Spoils `class`.
#[inline(always)]
fn advance(marks: &mut [u64; WORDS], carry: &mut u64, class: &mut [u64; WORDS], body: &[u64; WORDS]) -> bool {
    let mut any = *carry;
    for word in 0..WORDS {
        class[word] &= marks[word] & body[word];
        any |= class[word];
    }
    fill!(marks, |word| class[word] << 1 | if word == 0 { *carry } else { class[word - 1] >> 63 });
    *carry = class[WORDS - 1] >> 63;
    any != 0
}

/// Copies each marker to the rest of its stretch of `class` and to the byte after it.
#[inline(always)]
fn spread(marks: &mut [u64; WORDS], carry: &mut u64, class: &[u64; WORDS]) {
    let mut high = *carry;
    for (bits, &class) in marks.iter_mut().zip(class) {
        let sum = u128::from(*bits & class) + u128::from(class) + u128::from(high);
        *bits |= sum as u64 ^ class;
        high = (sum >> 64) as u64;
    }
    *carry = high;
}
