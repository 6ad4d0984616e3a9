//! Comparisons of 64 bytes at a time, in AVX-512, AVX2 and NEON. Each gives a bit for every byte.

pub const CHUNK: usize = 64;

pub type Chunk = [u8; CHUNK];

/// Eight sets of bytes. A byte is in set `n` if the entries for both of its halves have bit `n`.
#[derive(Clone, Copy, Default)]
pub struct Sets {
    pub by_low_half: [u8; 16],
    pub by_high_half: [u8; 16],
}

/// A value proves that this CPU has the instructions.
pub trait Comparisons: Copy {
    fn equal(self, chunk: &Chunk, byte: u8) -> u64;

    fn beyond_ascii(self, chunk: &Chunk) -> u64;

    /// The places where, for some `n`, the byte of every chunk is in set `n` of that chunk's sets.
    fn within<const N: usize>(self, chunks: [&Chunk; N], sets: &[Sets; N]) -> u64;
}

/// Work that is compiled once for each instruction set. `run` and its callees must be `#[inline(always)]`.
pub trait Task {
    fn run(self, cpu: impl Comparisons);
}

/// Vector instructions that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub enum Simd {
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Simd {
    /// Every choice that works here, slowest first.
    pub fn detect() -> Vec<Self> {
        let choices: &[Option<Self>] = &[
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
        ];
        choices.iter().flatten().copied().collect()
    }

    pub fn run(self, task: impl Task) {
        macro_rules! run_on {
            ($cpu:ident) => {
                $cpu.vectorize(
                    #[inline(always)]
                    move || task.run($cpu),
                )
            };
        }
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(cpu) => run_on!(cpu),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(cpu) => run_on!(cpu),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(cpu) => run_on!(cpu),
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, __m512i};

    use bytemuck::cast;
    use pulp::x86::{V3, V4};

    use super::{Chunk, Comparisons, Sets};

    impl Comparisons for V4 {
        #[inline(always)]
        fn equal(self, chunk: &Chunk, byte: u8) -> u64 {
            self.avx512bw._mm512_cmpeq_epi8_mask(cast(*chunk), self.avx512f._mm512_set1_epi8(byte as i8))
        }

        #[inline(always)]
        fn beyond_ascii(self, chunk: &Chunk) -> u64 {
            self.avx512bw._mm512_movepi8_mask(cast(*chunk))
        }

        #[inline(always)]
        fn within<const N: usize>(self, chunks: [&Chunk; N], sets: &[Sets; N]) -> u64 {
            let (words, bytes) = (self.avx512f, self.avx512bw);
            let (half, mut common) = (words._mm512_set1_epi8(15), words._mm512_set1_epi8(-1));
            for index in 0..N {
                let chunk: __m512i = cast(*chunks[index]);
                let low = words._mm512_and_si512(chunk, half);
                let high = words._mm512_and_si512(bytes._mm512_srli_epi16::<4>(chunk), half);
                let low = bytes._mm512_shuffle_epi8(words._mm512_broadcast_i32x4(cast(sets[index].by_low_half)), low);
                let high =
                    bytes._mm512_shuffle_epi8(words._mm512_broadcast_i32x4(cast(sets[index].by_high_half)), high);
                common = words._mm512_and_si512(common, words._mm512_and_si512(low, high));
            }
            bytes._mm512_test_epi8_mask(common, common)
        }
    }

    /// The top bit of each byte.
    #[inline(always)]
    fn signs(cpu: V3, [first, second]: [__m256i; 2]) -> u64 {
        u64::from(cpu.avx2._mm256_movemask_epi8(first) as u32) | (cpu.avx2._mm256_movemask_epi8(second) as u64) << 32
    }

    /// A bit for each of the sets that each byte is in.
    #[inline(always)]
    fn memberships(V3 { avx, avx2, .. }: V3, bytes: __m256i, sets: &Sets) -> __m256i {
        let half = avx._mm256_set1_epi8(15);
        let low = avx2._mm256_and_si256(bytes, half);
        let high = avx2._mm256_and_si256(avx2._mm256_srli_epi16::<4>(bytes), half);
        avx2._mm256_and_si256(
            avx2._mm256_shuffle_epi8(avx2._mm256_broadcastsi128_si256(cast(sets.by_low_half)), low),
            avx2._mm256_shuffle_epi8(avx2._mm256_broadcastsi128_si256(cast(sets.by_high_half)), high),
        )
    }

    impl Comparisons for V3 {
        #[inline(always)]
        fn equal(self, chunk: &Chunk, byte: u8) -> u64 {
            let ([first, second], byte): ([__m256i; 2], _) = (cast(*chunk), self.avx._mm256_set1_epi8(byte as i8));
            signs(self, [self.avx2._mm256_cmpeq_epi8(first, byte), self.avx2._mm256_cmpeq_epi8(second, byte)])
        }

        #[inline(always)]
        fn beyond_ascii(self, chunk: &Chunk) -> u64 {
            signs(self, cast(*chunk))
        }

        #[inline(always)]
        fn within<const N: usize>(self, chunks: [&Chunk; N], sets: &[Sets; N]) -> u64 {
            let mut common = [self.avx._mm256_set1_epi8(-1); 2];
            for index in 0..N {
                let [first, second]: [__m256i; 2] = cast(*chunks[index]);
                common[0] = self.avx2._mm256_and_si256(common[0], memberships(self, first, &sets[index]));
                common[1] = self.avx2._mm256_and_si256(common[1], memberships(self, second, &sets[index]));
            }
            !self.equal(&cast(common), 0)
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::uint8x16_t;

    use bytemuck::cast;
    use pulp::aarch64::Neon;

    use super::{Chunk, Comparisons, Sets};

    /// A bit for each byte, which is all ones or zero. NEON has no such instruction, so weighted neighbours are added.
    #[inline(always)]
    fn bits(Neon { neon }: Neon, [a, b, c, d]: [uint8x16_t; 4]) -> u64 {
        let weights: uint8x16_t = cast([[1u8, 2, 4, 8, 16, 32, 64, 128]; 2]);
        let front = neon.vpaddq_u8(neon.vandq_u8(a, weights), neon.vandq_u8(b, weights));
        let back = neon.vpaddq_u8(neon.vandq_u8(c, weights), neon.vandq_u8(d, weights));
        let fours = neon.vpaddq_u8(front, back);
        cast::<_, [u64; 2]>(neon.vpaddq_u8(fours, fours))[0]
    }

    #[inline(always)]
    fn quarters(chunk: &Chunk) -> [uint8x16_t; 4] {
        cast(*chunk)
    }

    impl Comparisons for Neon {
        #[inline(always)]
        fn equal(self, chunk: &Chunk, byte: u8) -> u64 {
            bits(self, quarters(chunk).map(|bytes| self.neon.vceqq_u8(bytes, self.neon.vdupq_n_u8(byte))))
        }

        #[inline(always)]
        fn beyond_ascii(self, chunk: &Chunk) -> u64 {
            bits(self, quarters(chunk).map(|bytes| self.neon.vtstq_u8(bytes, self.neon.vdupq_n_u8(0x80))))
        }

        #[inline(always)]
        fn within<const N: usize>(self, chunks: [&Chunk; N], sets: &[Sets; N]) -> u64 {
            let neon = self.neon;
            let mut common = [neon.vdupq_n_u8(!0); 4];
            for (chunk, sets) in chunks.into_iter().zip(sets) {
                for (common, bytes) in common.iter_mut().zip(quarters(chunk)) {
                    let low = neon.vqtbl1q_u8(cast(sets.by_low_half), neon.vandq_u8(bytes, neon.vdupq_n_u8(15)));
                    let high = neon.vqtbl1q_u8(cast(sets.by_high_half), neon.vshrq_n_u8::<4>(bytes));
                    *common = neon.vandq_u8(*common, neon.vandq_u8(low, high));
                }
            }
            bits(self, common.map(|sets| neon.vtstq_u8(sets, sets)))
        }
    }
}
