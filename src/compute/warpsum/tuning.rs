//! What the host and the kernels must agree on. build_ptx.py writes tuning.cuh from this file.
#![allow(dead_code, reason = "some of these are read by the kernels alone")]

// These fix the order of additions (see mod.rs), so changing one changes the bits of float sums.

/// The items of a sum by `--per-warp`.
pub const GROUP: usize = 32;
/// A warp's tile is this many loads of 16 bytes a lane, all in flight together.
pub const ROWS: usize = 8;
pub const ROW_BYTES: usize = 512;
pub const TILE_BYTES: usize = ROWS * ROW_BYTES;

// No answer depends on these, as long as they are powers of two.

pub const WARPS: usize = 8;
pub const THREADS: usize = 32 * WARPS;
/// The most sums that a warp adds at once. A block takes at most so many tiles, and a launch so many squared blocks.
pub const FAN_IN: usize = 128;
/// Blocks take more tiles as the array grows, to keep the grid within this. For 256M i32 on an
/// H100: 2048 blocks 348 µs, 4096 347, 8192 345, 16384 346.
pub const WANTED_BLOCKS: usize = 8192;
