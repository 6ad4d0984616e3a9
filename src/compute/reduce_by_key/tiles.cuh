// What the two kernels of a reduction share.
//
// `reduce` (reduce.cuh) folds each tile of the input by itself. A tile in which few runs end stashes its rows and
// waits for nobody. Any other looks back at the row counts of the tiles before it, and writes its rows in place.
// `place` (place.cu) then moves the stashed rows, and completes the runs that began in an earlier tile.
// Only counts are ever combined in an order that timing decides, so float totals have the same bits on every run.
#pragma once
#include "folds.cuh"

constexpr u32 THREADS = 256, WARPS = THREADS / WARP;
// The most rows that a tile stashes.
constexpr u32 STASH = 64;

// A stretch of the input: how many runs end in it, and the total of the values after the last of them.
template <class T> struct alignas(16) Stretch {
  T open;
  u32 ends;
};

template <class T> struct alignas(16) Row {
  T total;
  u64 key;
};

// Mirrored in gpu.rs.
struct Places {
  // For each tile: a `Tally`, a `Stretch`, and room for STASH `Row`s.
  u64 *tallies;
  void *stretches, *stash;
  // The answer, with room for `capacity` rows, and its length.
  void *keys, *totals;
  u64 *rows;
  u64 capacity;
  // Differs from one launch to the next, so that the tallies need no clearing.
  u64 launch;
  // How many tiles the GPU works on at once.
  u64 resident;
};

// The launch, whether the rows of all earlier tiles are included, and a number of rows, in one word.
struct Tally {
  static constexpr u64 INCLUSIVE = 1ull << 44;
  static INLINE u64 stamp(const Places &places) { return places.launch << 45; }
};

// Every so often a tile looks back though it need not, so that no look back is long.
INLINE bool is_stashed(u32 tile, u32 rows) { return rows <= STASH && tile % THREADS != 0; }

template <class F, class T> INLINE Stretch<T> join(F fold, Stretch<T> earlier, Stretch<T> later) {
  return {later.ends ? later.open : fold.combine(earlier.open, later.open), earlier.ends + later.ends};
}

// The open total of the stretches of this lane and those below it.
template <class F, class T> INLINE T warp_open_total(F fold, Stretch<T> own) {
  u32 closed = __ballot_sync(ALL_LANES, own.ends != 0) | 1;
  u32 reach = __clz(closed << (WARP - 1 - lane_index()));
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    T below = shuffle_up(own.open, distance);
    if (distance <= reach) own.open = fold.combine(below, own.open);
  }
  return own.open;
}

// Joins the stretches that the warps' last lanes give. `before` gets those of the warps before this one.
// A barrier must come between two calls.
template <class F, class T> INLINE Stretch<T> join_warps(F fold, Stretch<T> own, Stretch<T> &before) {
  __shared__ Stretch<T> of_warp[WARPS];
  if (lane_index() == WARP - 1) of_warp[warp_index()] = own;
  __syncthreads();
  Stretch<T> all = {fold.identity(), 0};
#pragma unroll
  for (u32 warp = 0; warp < WARPS; warp++) {
    if (warp == warp_index()) before = all;
    all = join(fold, all, of_warp[warp]);
  }
  return all;
}

// The open total of every thread's stretch. Its `ends` is 0 only if all of theirs are.
template <class F, class T> INLINE Stretch<T> join_threads(F fold, Stretch<T> own) {
  Stretch<T> of_warp = {warp_open_total(fold, own), (u32)__any_sync(ALL_LANES, own.ends != 0)}, before;
  __syncthreads();
  return join_warps(fold, of_warp, before);
}

// The rows of all tiles before `tile`. It waits for their tallies, which is safe since blocks start in order.
INLINE u64 rows_before(const Places &places, u32 tile) {
  // Tallies that a thread reads at once.
  constexpr i32 EACH = 2;
  auto tally_of = [&](i32 other) {
    return other < 0 ? Tally::INCLUSIVE : ((volatile u64 *)places.tallies)[other] ^ Tally::stamp(places);
  };
  Stretch<i64> seen = {0, 0};
#pragma unroll 1
  for (i32 first = tile - EACH * (THREADS - threadIdx.x); !seen.ends; first -= EACH * THREADS) {
    u64 tallies[EACH];
#pragma unroll
    for (i32 i = 0; i < EACH; i++) tallies[i] = tally_of(first + i);
    // An inclusive tally cuts off those before it, as the end of a run does.
    Stretch<i64> own = {0, 0};
#pragma unroll
    for (i32 i = 0; i < EACH; i++) {
      for (; tallies[i] >= 2 * Tally::INCLUSIVE; tallies[i] = tally_of(first + i)) __nanosleep(100);
      own = join(Adding<i64>{}, own, Stretch<i64>{i64(tallies[i] % Tally::INCLUSIVE), u32(tallies[i] / Tally::INCLUSIVE)});
    }
    seen = join(Adding<i64>{}, join_threads(Adding<i64>{}, own), seen);
  }
  return seen.open;
}
