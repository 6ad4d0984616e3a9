//! Matches every line of a block at once, with one bit for each byte, as in Cameron's Parabix.
//!
//! A set bit is a marker: the pattern so far matches its line up to there. A character keeps the markers that
//! stand on it and shifts them by one. A star is an addition, whose carry runs to the end of the line. No branch
//! depends on where lines end, and the time is the same for any line length.

// Only x86-64 has the comparisons; elsewhere `Simd::detect` finds none and lines are matched one by one.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_variables))]

use super::character::Atom;
use super::sieve::prefetch;

/// Words in a tile, over which each step runs in turn. A tile and its bits stay in the L1 cache.
const WORDS: usize = 64;
const TILE: usize = 64 * WORDS;

type Chunk = [u8; 64];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bits([u64; WORDS]);

enum Step {
    Byte(u8),
    /// An ASCII set: bit `c >> 4` of entry `c & 15` says whether `c` belongs.
    Set([u8; 16]),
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
                        let table = std::array::from_fn(|low| entry(low) as u8);
                        steps.push(if set.ascii == u128::MAX { Step::Any } else { Step::Set(table) });
                    }
                }
            }
        }
        Self { floating, steps, needs_ascii }
    }
}

/// Vector instructions that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Simd {
    avx512: bool,
}

impl Simd {
    /// Every choice that works here, slowest first.
    pub fn detect() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") {
            let avx512 = is_x86_feature_detected!("avx512bw").then_some(Self { avx512: true });
            return [Self { avx512: false }].into_iter().chain(avx512).collect();
        }
        Vec::new()
    }

    /// Sets the bit in `matched` of the newline of each line that matches. `block` is whole lines.
    ///
    /// `undecided` gets the position of the newline of each line that `program` cannot decide.
    pub fn run(self, program: &Program, block: &[u8], matched: &mut [u64], undecided: &mut dyn FnMut(usize) -> bool) {
        self.dispatch(Task::Match { program, undecided }, block, matched);
    }

    /// Sets the bit in `bits` of each newline.
    pub fn newlines(self, block: &[u8], bits: &mut [u64]) {
        self.dispatch(Task::Newlines, block, bits);
    }

    fn dispatch(self, task: Task, block: &[u8], bits: &mut [u64]) {
        // SAFETY: only `detect` makes a `Simd`, having checked these features.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            if self.avx512 { x86::avx512(task, block, bits) } else { x86::avx2(task, block, bits) }
        }
    }
}

enum Task<'a> {
    Newlines,
    Match { program: &'a Program, undecided: &'a mut dyn FnMut(usize) -> bool },
}

/// The three comparisons give a bit for each byte of a chunk: it is this byte; it is in this set; it is not ASCII.
#[inline(always)]
fn perform(
    task: Task,
    block: &[u8],
    out: &mut [u64],
    equal: impl Fn(&Chunk, u8) -> u64,
    within: impl Fn(&Chunk, &[u8; 16]) -> u64,
    wide: impl Fn(&Chunk) -> u64,
) {
    let (whole, rest) = block.as_chunks::<TILE>();
    let mut padded = [0; TILE];
    padded[..rest.len()].copy_from_slice(rest);
    let tiles = whole.iter().chain([&padded]).map(|tile| &tile.as_chunks::<64>().0[..WORDS]).zip(out.chunks_mut(WORDS));
    let Task::Match { program, undecided } = task else {
        for (tile, out) in tiles {
            out.iter_mut().zip(tile).for_each(|(bits, chunk)| *bits = equal(chunk, b'\n'));
        }
        return;
    };
    let mut carries = vec![0; program.steps.len()];
    let (mut start_carry, mut end_carry, mut wide_carry) = (1, 0, 0);
    let [mut newline, mut body, mut marks, mut class] = [Bits([0; WORDS]); 4];
    let (newline, body, marks, class) = (&mut newline.0, &mut body.0, &mut marks.0, &mut class.0);
    for (index, (tile, out)) in tiles.enumerate() {
        // The body of a line is all but its LF or CRLF.
        tile.iter().for_each(|chunk| prefetch(chunk));
        fill(newline, |word| equal(&tile[word], b'\n'));
        fill(body, |word| !newline[word]);
        let (has_cr, has_wide) = survey(tile);
        if has_cr {
            fill(class, |word| equal(&tile[word], b'\r'));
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
                Step::Byte(byte) => fill(class, |word| equal(&tile[word], byte)),
                Step::Set(table) => fill(class, |word| within(&tile[word], &table)),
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
            fill(class, |word| !body[word] & !newline[word]);
            let on_lf = *marks;
            advance(marks, &mut end_carry, class, &[!0; WORDS]);
            marks.iter_mut().zip(on_lf).for_each(|(bits, on_lf)| *bits |= on_lf);
        }
        if program.needs_ascii && (has_wide || wide_carry != 0) {
            fill(class, |word| wide(&tile[word]));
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

#[inline(always)]
fn fill(bits: &mut [u64; WORDS], word: impl Fn(usize) -> u64) {
    bits.iter_mut().enumerate().for_each(|(index, bits)| *bits = word(index));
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
    fill(marks, |word| class[word] << 1 | if word == 0 { *carry } else { class[word - 1] >> 63 });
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

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Chunk, Task, perform};

    /// The bit that a byte's high half selects in an entry of a set's table.
    const ROWS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

    #[target_feature(enable = "avx512bw,bmi1,bmi2")]
    pub fn avx512(task: Task, block: &[u8], out: &mut [u64]) {
        // SAFETY: a chunk is 64 readable bytes, and the load needs no alignment.
        let load = |chunk: &Chunk| unsafe { _mm512_loadu_si512(chunk.as_ptr().cast()) };
        let lookup = |table: [u8; 16], at| _mm512_shuffle_epi8(_mm512_broadcast_i32x4(cast(table)), at);
        perform(
            task,
            block,
            out,
            |chunk, byte| _mm512_cmpeq_epi8_mask(load(chunk), _mm512_set1_epi8(byte as i8)),
            |chunk, table| {
                let high = _mm512_and_si512(_mm512_srli_epi16::<4>(load(chunk)), _mm512_set1_epi8(15));
                _mm512_test_epi8_mask(lookup(*table, load(chunk)), lookup(ROWS, high))
            },
            |chunk| _mm512_movepi8_mask(load(chunk)),
        );
    }

    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub fn avx2(task: Task, block: &[u8], out: &mut [u64]) {
        let halves = |chunk: &Chunk| cast::<Chunk, [__m256i; 2]>(*chunk);
        let signs = |low, high| u64::from(_mm256_movemask_epi8(low) as u32) | (_mm256_movemask_epi8(high) as u64) << 32;
        let lookup = |table: [u8; 16], at| _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(table)), at);
        let outside = |table: [u8; 16], bytes| {
            let high = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15));
            _mm256_cmpeq_epi8(_mm256_and_si256(lookup(table, bytes), lookup(ROWS, high)), _mm256_setzero_si256())
        };
        perform(
            task,
            block,
            out,
            |chunk, byte| {
                let ([low, high], byte) = (halves(chunk), _mm256_set1_epi8(byte as i8));
                signs(_mm256_cmpeq_epi8(low, byte), _mm256_cmpeq_epi8(high, byte))
            },
            |chunk, table| !signs(outside(*table, halves(chunk)[0]), outside(*table, halves(chunk)[1])),
            |chunk| signs(halves(chunk)[0], halves(chunk)[1]),
        );
    }
}
