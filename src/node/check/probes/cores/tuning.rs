//! What the kernels and the host must agree on.

use bytemuck::{Pod, Zeroable};

/// Two warps for each of an SM's four schedulers.
pub const THREADS: usize = 256;
pub const WARPS: usize = THREADS / 32;
pub const ANSWER_WORDS: usize = 256;

/// What one block leaves behind.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Visit {
    pub multiprocessor: u32,
    pub nanoseconds: u32,
    /// That of each warp in turn.
    pub answers: [u32; WARPS * ANSWER_WORDS],
}

/// An odd multiplier, by which `fold` spreads a signature's bits.
pub const FOLD_FACTOR: u32 = 0x9E37_79B1;

// The units that scalar.cu tests.
pub const INTEGERS: u32 = 0;
pub const FLOATS: u32 = 1;
pub const DOUBLES: u32 = 2;
pub const HALVES: u32 = 3;
pub const SPECIAL_FUNCTIONS: u32 = 4;
pub const SHUFFLES: u32 = 5;
pub const SHARED_MEMORY: u32 = 6;
pub const ATOMICS: u32 = 7;

// The types of the tensor cores.
pub const F16: u32 = 0;
pub const BF16: u32 = 1;
pub const TF32: u32 = 2;
pub const I8: u32 = 3;
pub const F64: u32 = 4;
pub const E4M3: u32 = 5;
pub const E5M2: u32 = 6;

/// An operand is this many rows, and a product has as many rows and columns.
pub const SIDE: usize = 16;
pub const ROW_WORDS: usize = 8;
pub const OPERAND_WORDS: usize = SIDE * ROW_WORDS;

// Under full load: the right operands of a step and the steps of a round, for one warp and for Hopper's four.
pub const WARP_TILES: usize = 4;
pub const WARP_STEPS: usize = 4;
pub const GROUP_TILES: usize = 8;
pub const GROUP_STEPS: usize = 8;
