//! Contents that can be written and checked at the full speed of memory, on either device.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::data::random;
use crate::device::{Buffer, Gpu, Kernel, Module, Span, module, vectorised};
use crate::error::{Error, Result};

static KERNELS: Module = module!("bandwidth_kernels");

pub const WORD: usize = size_of::<u64>();
/// The words that a CPU thread takes at a time.
pub const TASK: usize = 64 << 10;

const THREADS: usize = 256;
/// The words that a block takes at a time.
const TILE: usize = 8 * THREADS;
/// The checking kernel's grid, for each multiprocessor.
const BLOCKS: usize = 64;

/// Word `i` is `first + i * step`, wrapping.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    first: u64,
    step: u64,
}

impl Pattern {
    /// One that no memory holds yet. Its words all differ, so a misplaced one shows.
    pub fn fresh() -> Self {
        static USED: AtomicU64 = AtomicU64::new(0);
        let bits = random::bits(std::process::id().into(), USED.fetch_add(1, Ordering::Relaxed));
        Self { first: bits, step: random::mix(bits) | 1 }
    }

    pub fn solid(word: u64) -> Self {
        Self { first: word, step: 0 }
    }

    /// Every bit flipped.
    pub fn inverse(self) -> Self {
        Self { first: !self.first, step: self.step.wrapping_neg() }
    }

    /// The same words, from `index` on.
    #[inline(always)]
    pub fn skip(self, index: usize) -> Self {
        Self { first: self.first.wrapping_add(self.step.wrapping_mul(index as u64)), ..self }
    }

    pub fn write(self, words: &mut [u64]) {
        words.par_chunks_mut(TASK).enumerate().for_each(|(task, words)| {
            vectorised(
                #[inline(always)]
                || {
                    let mut next = self.skip(task * TASK);
                    for word in words {
                        *word = next.first;
                        next = next.skip(1);
                    }
                },
            );
        });
    }

    pub fn check(self, words: &[u64]) -> Result<()> {
        let wrong_bits = |(task, words): (usize, &[u64])| {
            vectorised(
                #[inline(always)]
                || {
                    let (mut next, mut bits) = (self.skip(task * TASK), 0);
                    for word in words {
                        bits |= word ^ next.first;
                        next = next.skip(1);
                    }
                    bits
                },
            )
        };
        let bits = words.par_chunks(TASK).enumerate().map(wrong_bits).reduce(|| 0, |a, b| a | b);
        if bits == 0 {
            return Ok(());
        }
        let mut wrong = (0..words.len()).filter(|&index| words[index] != self.skip(index).first);
        Err(match wrong.next() {
            Some(first) => mismatch(1 + wrong.count() as u64, words.len(), first as u64, bits),
            None => Error::no(format!("wrong result: bits {bits:#x} were wrong when first read, and then right")),
        })
    }
}

fn mismatch(wrong: u64, words: usize, first: u64, bits: u64) -> Error {
    let offset = first.wrapping_mul(WORD as u64);
    Error::no(format!("wrong result: {wrong} of {words} words differ, from byte {offset}, in bits {bits:#x}"))
}

/// Writes and checks patterns in device memory. Spans must start on a multiple of 16 bytes.
pub struct Patterns<'a> {
    gpu: &'a Gpu,
    write: Kernel<'a>,
    check: Kernel<'a>,
    tally: Buffer<[u64; 4]>,
}

impl<'a> Patterns<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let (write, check) = (gpu.kernel(&KERNELS, "write_pattern")?, gpu.kernel(&KERNELS, "check_pattern")?);
        Ok(Self { gpu, write, check, tally: gpu.zeros(1)? })
    }

    pub fn queue_write(&self, words: Span<u64>, Pattern { first, step }: Pattern) -> Result<()> {
        // SAFETY: the kernel stays within the length that it is given.
        unsafe { self.write.launch(words.len().div_ceil(TILE), THREADS, &[&words, &words.len(), &first, &step]) }
    }

    /// Follow it with [`verdict`](Self::verdict).
    pub fn queue_check(&self, words: Span<u64>, Pattern { first, step }: Pattern) -> Result<()> {
        // SAFETY: the kernel stays within the length that it is given, and the tally has its four fields.
        unsafe { self.check.launch(self.blocks(words), THREADS, &[&words, &words.len(), &first, &step, &self.tally]) }
    }

    pub fn verdict(&self, words: Span<u64>) -> Result<()> {
        let [blocks, wrong, first_inverted, bits] = self.gpu.download(self.tally.span())?[0];
        self.gpu.stream.fill(self.tally.span(), 0)?;
        if wrong > 0 {
            return Err(mismatch(wrong, words.len(), !first_inverted, bits));
        }
        if [blocks, first_inverted, bits] != [self.blocks(words) as u64, 0, 0] {
            return Err(Error::no("wrong result: the GPU's account of what it compared is damaged"));
        }
        Ok(())
    }

    pub fn check(&self, words: Span<u64>, pattern: Pattern) -> Result<()> {
        self.queue_check(words, pattern)?;
        self.verdict(words)
    }

    fn blocks(&self, words: Span<u64>) -> usize {
        words.len().div_ceil(TILE).min(BLOCKS * self.gpu.info.multiprocessors)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn naive(Pattern { first, step }: Pattern, len: usize) -> Vec<u64> {
        (0..len as u128).map(|index| (u128::from(first) + index * u128::from(step)) as u64).collect()
    }

    fn complaint(len: usize, index: usize) -> String {
        format!("wrong result: 1 of {len} words differ, from byte {}, in bits 0x20", 8 * index)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_cpu_writes_the_pattern_and_finds_any_flipped_bit(first: u64, step: u64, len in 1..3 * TASK, at: usize) {
            let (pattern, mut words) = (Pattern { first, step }, vec![0; len]);
            pattern.write(&mut words);
            prop_assert!(words == naive(pattern, len) && pattern.check(&words).is_ok());
            prop_assert!(words.iter().map(|word| !word).eq(naive(pattern.inverse(), len)));
            words[at % len] ^= 0x20;
            prop_assert_eq!(pattern.check(&words).unwrap_err().message, complaint(len, at % len));
        }
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn gpu_writes_the_pattern_and_finds_any_flipped_bit() {
        let gpu = Gpu::open(0).unwrap();
        let patterns = Patterns::new(&gpu).unwrap();
        let two_turns = (BLOCKS * gpu.info.multiprocessors + 1) * TILE;
        for len in [1, 2, 3, TILE - 1, TILE, 3 * TILE + 1, two_turns + 77] {
            let (pattern, words) = (Pattern::fresh(), gpu.alloc(len).unwrap());
            patterns.queue_write(words.span(), pattern).unwrap();
            let right = naive(pattern, len);
            assert!(gpu.download(words.span()).unwrap() == right, "{len} words");
            patterns.check(words.span(), pattern).unwrap();
            assert!(patterns.verdict(words.span()).is_err(), "a check that never ran");
            for index in [0, len / 2, len.saturating_sub(99), len - 1] {
                gpu.write(words.slice(index..=index), &[right[index] ^ 0x20]).unwrap();
                assert_eq!(patterns.check(words.span(), pattern).unwrap_err().message, complaint(len, index));
                gpu.write(words.slice(index..=index), &[right[index]]).unwrap();
            }
        }
    }
}
