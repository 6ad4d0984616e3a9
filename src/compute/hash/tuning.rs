//! What the host and the kernels must agree on. build_ptx.py writes tuning.cuh from this file.
#![allow(dead_code, reason = "some of these are read by the kernels alone")]

use bytemuck::{Pod, Zeroable};

/// The keys in a bucket. With words of 32 bits a bucket is then one sector of the caches.
pub const SLOTS: usize = 4;

// Building a slice (slice.cuh).

/// A block has a thread for each word of this.
pub const BUILD_BLOCK_BYTES: usize = 2048;
/// For each thread: the distinct keys that the host aims at, the most that fit, and the cells of the set.
pub const AIMED_KEYS: usize = 4;
pub const MOST_KEYS: usize = 5;
pub const SET_CELLS: usize = 8;
/// Cells at the end of the set that are home to nothing, and take what is pushed there.
pub const SET_TAIL: usize = 64;
/// [`Target::buckets_per_key`] has this many bits after the point.
pub const FRACTION_BITS: u32 = 16;

// The routes by which a slice's pairs reach its block.

/// The blocks that a multiprocessor should hold, which sets a thread's registers.
pub const PARTITIONED_BLOCKS: usize = 4;
/// For short and for long tiles. On an H100, 2 and 3 blocks take 11.6 and 12.9 µs for 100,000 pairs, 41 and 38 for 1M.
pub const SHORT_GATHERED_BLOCKS: usize = 2;
pub const LONG_GATHERED_BLOCKS: usize = 3;
/// The most keys that a thread picks from: one for each bit of a mask. On an H100, 10,000 pairs take 9.1 µs picked,
/// 9.9 gathered and 27 partitioned; 16K take 10.6 picked or gathered.
pub const PICKED_KEYS: usize = 32;
/// What a thread holds of a long tile that is sorted in place. Of a short one it holds one word.
pub const LONG_TILE_THREAD_BYTES: usize = 32;
/// The slices whose counts a thread scans in such a tile.
pub const SCANNED_SLICES: usize = 4;

// Sorting a tile by bin (tile.cuh).

pub const TILE_THREADS: usize = 1024;
/// Short runs are slow to write, so a tile is as large as every GPU's 64 KiB of shared memory allows.
pub const TILE_THREAD_BYTES: usize = 56;
pub const MOST_BINS: usize = 512;
/// A bin with this many items more than twice its share must hold copies of a key.
pub const CROWD_MARGIN: usize = 32;

// Lookups (probe.cuh, binned.cu) and modes (modes.cu).

pub const PROBE_THREADS: usize = 256;
/// The queries that a thread has under way at once, and the rounds of them that it takes from a bin.
/// 128M hits on an H100: 4 × 1 take 3102 µs, 2 × 1 take 3049, 1 × 2 take 2929, and 2 × 2 take 2882.
pub const PROBES: usize = 2;
pub const BINNED_ROUNDS: usize = 2;
pub const ROUND_QUERIES: usize = PROBES * PROBE_THREADS;
pub const BLOCK_QUERIES: usize = BINNED_ROUNDS * ROUND_QUERIES;
/// The threads that list the answers of one run.
pub const RUN_THREADS: usize = 8;
pub const MODE_THREADS: usize = 256;
/// The rows that one [`Marks`] stands for.
pub const MARKED_ROWS: usize = 32;

/// Where a slice's buckets are. A slice without keys has none.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Slice {
    pub first: u32,
    pub buckets: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Totals {
    pub buckets: u32,
    pub keys: u32,
    /// Set where a slice has more keys than fit. The host then starts again, with more slices.
    pub full: u32,
}

/// The table that a build writes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Target {
    /// Addresses. A build adds to `totals`, and clears `next_totals` for the one after it.
    pub slices: u64,
    pub buckets: u64,
    pub totals: u64,
    pub next_totals: u64,
    pub buckets_per_key: u32,
    /// A pair's *priority* is its row XOR this. Among equal keys the highest wins.
    pub row_flip: u32,
}

/// The pairs, with each tile sorted by slice where it stands.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SortedTiles {
    /// Addresses. That of `values` is 0 if there are none.
    pub remainders: u64,
    pub priorities: u64,
    pub values: u64,
    /// The address of each tile's *bounds*, as u16: where each slice's run starts, and where the last ends.
    pub bounds: u64,
    /// A multiple of [`SCANNED_SLICES`].
    pub bounds_in_tile: u32,
    pub tile_length: u32,
    pub tiles: u32,
    pub slices: u32,
}

/// One of the runs that a block gathers, through which its pairs are numbered. It lies in shared memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GatheredRun {
    pub first_number: u32,
    /// Add this to a pair's number to get its place in the columns.
    pub shift: u32,
}

/// The part of a sorted tile that goes to one bin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Run {
    /// Add this to a place in the tile to get the place in the output.
    pub shift: u32,
    pub start: u16,
    pub length: u16,
}

/// Which rows are a key's first, and how many first rows the block has before them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Marks {
    pub firsts: u32,
    pub before: u32,
}

/// Where a batch of queries waits, sorted by the part of the table that each needs. Nothing is counted first: every bin
/// has the same room, and runs that find theirs full go to the *spill*, which follows the last bin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bins {
    /// The address of a cursor for each bin, and one for the spill.
    pub cursors: u64,
    /// The address of the hashes, which are replaced by the values that were found for them.
    pub words: u64,
    /// The address of a bit for each word, set if it was found.
    pub found: u64,
    pub count: u32,
    /// In words; a multiple of [`BLOCK_QUERIES`].
    pub room: u32,
}
