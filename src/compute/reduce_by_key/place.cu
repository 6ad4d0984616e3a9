// Moves the stashed rows into place, and completes each tile's first run; tiles.cuh has the whole plan.
// also: compute_90
#include "tiles.cuh"

// A block takes WARP tiles, and so many lanes copy the rows of each.
constexpr u32 LANES = THREADS / WARP;

// The total of the run that is open where `tile` starts. Threads take more tiles each if it proves long.
template <class F, class T> INLINE T open_before(F fold, const Stretch<T> *stretches, i32 tile) {
  Stretch<T> seen = {fold.identity(), 0};
#pragma unroll 1
  for (i32 each = 1; !seen.ends && tile > 0; tile -= each * THREADS, each = 16) {
    Stretch<T> own = {fold.identity(), 0};
    i32 first = tile - each * (THREADS - threadIdx.x);
#pragma unroll 4
    for (i32 other = max(first, 0); other < first + each; other++) own = join(fold, own, stretches[other]);
    seen = join(fold, join_threads(fold, own), seen);
  }
  return seen.open;
}

template <class F> INLINE void place(F fold, u32 tiles, u32 key_bytes, const Places &places) {
  using T = typename F::Total;
  const Stretch<T> *stretches = (const Stretch<T> *)places.stretches;
  u32 first = blockIdx.x * WARP, slot = threadIdx.x / LANES, tile = first + slot;
  wait_for_previous_kernel();

  // Every warp scans all of the block's tiles, a lane each.
  Stretch<T> listed = {fold.identity(), 0}, previous = {fold.identity(), 1};
  if (first + lane_index() < tiles) listed = stretches[first + lane_index()];
  if (first > 0) previous = stretches[first - 1];
  u32 rows = shuffle(listed.ends, slot), stashed = is_stashed(tile, rows) ? rows : 0, own = threadIdx.x % LANES;
  Row<T> held[STASH / LANES];
#pragma unroll
  for (u32 i = 0; i < STASH / LANES; i++) {
    if (i * LANES + own < stashed) held[i] = ((const Row<T> *)places.stash)[(u64)tile * STASH + i * LANES + own];
  }
  u64 row = rows_before(places, first);
  u32 rows_so_far = warp_inclusive_sum(listed.ends), block_rows = shuffle(rows_so_far, WARP - 1);
  if (threadIdx.x == 0 && first + WARP >= tiles) *places.rows = row + block_rows;
  if (block_rows == 0 || row + block_rows > places.capacity) return;

  T earlier = previous.ends ? previous.open : open_before(fold, stretches, first);
  if (lane_index() == 0) listed.open = join(fold, Stretch<T>{earlier, 0}, listed).open;
  T open = shuffle(warp_open_total(fold, listed), (slot + WARP - 1) % WARP);
  if (slot > 0) earlier = open;
  row += shuffle(rows_so_far, slot) - rows + own;

  T *totals = (T *)places.totals + row;
  if (own == 0 && rows > 0) {
    held[0].total = fold.finish(fold.combine(earlier, fold.resume(stashed ? held[0].total : *totals)));
    if (!stashed) *totals = held[0].total;
  }
#pragma unroll
  for (u32 i = 0; i < STASH / LANES; i++) {
    if (i * LANES + own >= stashed) break;
    totals[i * LANES] = held[i].total;
    if (key_bytes == 4) ((u32 *)places.keys)[row + i * LANES] = held[i].key;
    else ((u64 *)places.keys)[row + i * LANES] = held[i].key;
  }
}

#define PLACE(name, F)                                                                                               \
  extern "C" __global__ void __launch_bounds__(THREADS) name(u32 tiles, u32 key_bytes, Order order, Places places) { \
    place(F{order}, tiles, key_bytes, places);                                                                       \
  }

PLACE(place_i64, Adding<i64>)
PLACE(place_f64, Adding<f64>)
PLACE(place_wide, Adding<Wide>)
PLACE(place_extreme_32, Extreme<u32>)
PLACE(place_extreme_64, Extreme<u64>)
