// @generated from tuning.rs by src/device/build_ptx.py; do not edit.
#pragma once
#include "device/warp.cuh"

constexpr u32 SLOTS = 4;
constexpr u32 BUILD_BLOCK_BYTES = 2048;
constexpr u32 AIMED_KEYS = 4;
constexpr u32 MOST_KEYS = 5;
constexpr u32 SET_CELLS = 8;
constexpr u32 SET_TAIL = 64;
constexpr u32 FRACTION_BITS = 16;
constexpr u32 PARTITIONED_BLOCKS = 4;
constexpr u32 SHORT_GATHERED_BLOCKS = 2;
constexpr u32 LONG_GATHERED_BLOCKS = 3;
constexpr u32 PICKED_KEYS = 32;
constexpr u32 LONG_TILE_THREAD_BYTES = 32;
constexpr u32 SCANNED_SLICES = 4;
constexpr u32 TILE_THREADS = 1024;
constexpr u32 TILE_THREAD_BYTES = 56;
constexpr u32 MOST_BINS = 512;
constexpr u32 CROWD_MARGIN = 32;
constexpr u32 PROBE_THREADS = 256;
constexpr u32 PROBES = 2;
constexpr u32 BINNED_ROUNDS = 2;
constexpr u32 ROUND_QUERIES = PROBES * PROBE_THREADS;
constexpr u32 BLOCK_QUERIES = BINNED_ROUNDS * ROUND_QUERIES;
constexpr u32 RUN_THREADS = 8;
constexpr u32 MODE_THREADS = 256;
constexpr u32 MARKED_ROWS = 32;
struct alignas(8) Slice {
  u32 first;
  u32 buckets;
};
struct Totals {
  u32 buckets;
  u32 keys;
  u32 full;
};
struct Target {
  u64 slices;
  u64 buckets;
  u64 totals;
  u64 next_totals;
  u32 buckets_per_key;
  u32 row_flip;
};
struct SortedTiles {
  u64 remainders;
  u64 priorities;
  u64 values;
  u64 bounds;
  u32 bounds_in_tile;
  u32 tile_length;
  u32 tiles;
  u32 slices;
};
struct GatheredRun {
  u32 first_number;
  u32 shift;
};
struct alignas(8) Run {
  u32 shift;
  u16 start;
  u16 length;
};
struct alignas(8) Marks {
  u32 firsts;
  u32 before;
};
struct Bins {
  u64 cursors;
  u64 words;
  u64 found;
  u32 count;
  u32 room;
};
