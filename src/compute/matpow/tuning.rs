//! What the host and the kernels must agree on. build_ptx.py writes tuning.cuh from this file.
#![allow(dead_code, reason = "some of these are read by the kernels alone")]

// A whole power in one block (fused.cu).

/// The largest side: two such matrices of f64 take 68 KiB of shared memory.
pub const FUSED_SIDE: usize = 64;
/// The shape of the f64 matrix instruction: the rows and columns of its product, and the terms that it adds.
pub const MMA_ROWS: usize = 16;
pub const MMA_COLUMNS: usize = 8;
pub const MMA_TERMS: usize = 4;
/// Four spare cells a row spread both operands' reads over all banks.
pub const FUSED_PITCH: usize = FUSED_SIDE + 4;
/// Each warp owns whole rows, so a row's sum never leaves its warp.
pub const FUSED_THREADS: usize = 32 * FUSED_SIDE / MMA_ROWS;

// One product at a time (tiled.cu).

/// A block is a square of threads of this side. It adds as many terms at a time.
pub const THREADS_A_SIDE: usize = 16;
pub const TILED_THREADS: usize = THREADS_A_SIDE * THREADS_A_SIDE;
/// The side of the square of cells that a block computes.
pub const TILE_SIDE: usize = 64;
/// The rows that a block rescales: one for each warp.
pub const NORMALISED_ROWS: usize = TILED_THREADS / 32;
