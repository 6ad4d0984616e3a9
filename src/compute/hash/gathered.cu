// The route for up to a few million pairs, in two launches. `sort` orders each tile by slice, where it stands, and
// notes the *bounds* of its runs. A block of `build` then gathers one run from each tile. Nothing is counted first.
// also: compute_90
#include "slice.cuh"
#include "tile.cuh"

struct alignas(2 * SCANNED_SLICES) Bounds {
  u16 at[SCANNED_SLICES];
};

// A tile has a bound for each slice and one for the end, in whole `Bounds`.
INLINE u32 bounds_in_tile(u32 slices) { return (slices / SCANNED_SLICES + 1) * SCANNED_SLICES; }

// Turns each slice's count into its start, notes those in `bounds`, and returns the sum of the counts.
INLINE u32 find_bounds(u32 *counts, u32 slices, u16 *bounds) {
  u32 first = threadIdx.x * SCANNED_SLICES, own[SCANNED_SLICES], sum = 0, total;
#pragma unroll
  for (u32 i = 0; i < SCANNED_SLICES; i++) sum += own[i] = first + i < slices ? counts[first + i] : 0;
  u32 start = block_exclusive_sum<TILE_THREADS>(sum, total);
  if (first <= slices) {
    Bounds starts;
#pragma unroll
    for (u32 i = 0; i < SCANNED_SLICES; start += own[i++]) counts[first + i] = starts.at[i] = start;
    ((Bounds *)bounds)[threadIdx.x] = starts;
  }
  __syncthreads();
  return total;
}

template <class W, u32 ITEMS>
INLINE void sort(const W *keys, const W *values, u32 n, u64 seed, u32 row_flip, u32 slices, u16 *bounds,
                 W *remainders_out, u32 *priorities_out, W *values_out) {
  __shared__ u32 counts[TILE_THREADS * SCANNED_SLICES];
  let_next_kernel_start();
  u32 start = blockIdx.x * TILE_THREADS * ITEMS, priorities[ITEMS];
  Tile<W, ITEMS> tile = {min(n - start, TILE_THREADS * ITEMS), slices, counts};
  W own_values[ITEMS];
  tile.load(tile.hashes, keys + start);
  if (values) tile.load(own_values, values + start);
  tile.hash_keys(seed);
  tile.priorities_of_rows(priorities, start, row_flip);

  if (tile.rank_and_see_crowd()) tile.drop_outranked(priorities);
  u32 kept = find_bounds(counts, slices, bounds + blockIdx.x * bounds_in_tile(slices));
  tile.ranks_to_places(counts);

  auto write = [&](const auto &items, auto *to) {
    const auto *staged = tile.stage(items);
    FOR_ITEMS(i) if (position(i) < kept) *item_in(to + start, i) = staged[position(i)];
    __syncthreads();
  };
  FOR_ITEMS(i) tile.hashes[i] *= slices;
  write(tile.hashes, remainders_out);
  write(priorities, priorities_out);
  if (values) write(own_values, values_out);
}

// The slice's pairs are numbered through its runs, of which a thread looks up one.
template <class W> struct Gathered {
  static constexpr u32 THREADS = BUILD_THREADS<W>, BATCH = THREADS * MOST_KEYS;

  struct Runs {
    // The number of each run's first pair, and what to add to a number to get its place in the columns.
    u32 firsts[THREADS], shifts[THREADS];
  };

  // A thread's share of BATCH pairs.
  struct Batch {
    u32 places[MOST_KEYS];
    W remainders[MOST_KEYS], values[MOST_KEYS];
  };

  Columns<W> columns;
  const u16 *bounds;
  u32 tiles, tile_length;
  u32 length;
  // Without repeated keys there is no other.
  Batch first_batch;

  INLINE bool has_values() const { return columns.values; }

  INLINE void open() {
    wait_for_previous_kernel();
    u32 tile = threadIdx.x, start = 0, end = 0;
    const u16 *own = bounds + tile * bounds_in_tile(gridDim.x) + blockIdx.x;
    if (tile < tiles) start = own[0], end = own[1];
    u32 first = block_exclusive_sum<THREADS>(end - start, length);
    dynamic_shared<Runs>()->firsts[tile] = first;
    dynamic_shared<Runs>()->shifts[tile] = tile * tile_length + start - first;
    __syncthreads();
    first_batch = load(0);
  }

  static INLINE u32 place_of(u32 number) {
    const Runs *runs = dynamic_shared<Runs>();
    u32 run = 0;
#pragma unroll
    for (u32 step = THREADS / 2; step > 0; step /= 2) run += runs->firsts[run + step] <= number ? step : 0;
    return runs->shifts[run] + number;
  }

  INLINE Batch load(u32 first) const {
    Batch batch;
#pragma unroll
    for (u32 k = 0; k < MOST_KEYS; k++) {
      if (u32 number = first + k * THREADS + threadIdx.x; number < length) {
        u32 place = batch.places[k] = place_of(number);
        batch.remainders[k] = columns.remainders[place], batch.values[k] = has_values() ? columns.values[place] : 0;
      }
    }
    return batch;
  }

  template <class Use> INLINE void each_of(const Batch &batch, u32 first, Use use) const {
    u32 priorities[MOST_KEYS];
    auto has = [&](u32 k) { return first + k * THREADS + threadIdx.x < length; };
#pragma unroll
    for (u32 k = 0; k < MOST_KEYS; k++) priorities[k] = has(k) ? columns.priorities[batch.places[k]] : 0;
#pragma unroll
    for (u32 k = 0; k < MOST_KEYS; k++) {
      if (has(k)) use(Pair<W>{batch.remainders[k], priorities[k], batch.values[k]});
      __syncwarp();
    }
  }

  template <class Use> INLINE void each(Use use) const {
    each_of(first_batch, 0, use);
#pragma unroll 1
    for (u32 first = BATCH; first < length; first += BATCH) each_of(load(first), first, use);
  }
};

#define SORT(name, W, ITEMS)                                                                                    \
  extern "C" __global__ void __launch_bounds__(TILE_THREADS)                                                    \
      name(const W *keys, const W *values, u32 n, u64 seed, u32 row_flip, u32 slices, u16 *bounds,              \
           W *remainders_out, u32 *priorities_out, W *values_out) {                                             \
    sort<W, ITEMS>(keys, values, n, seed, row_flip, slices, bounds, remainders_out, priorities_out, values_out); \
  }

#define KERNELS(W)                                                                                                  \
  SORT(sort_short_##W, W, 1)                                                                                        \
  SORT(sort_long_##W, W, LONG_TILE_THREAD_BYTES / sizeof(W))                                                        \
  extern "C" __global__ void __launch_bounds__(BUILD_THREADS<W>, GATHERED_BLOCKS) build_##W(                        \
      const W *remainders, const u32 *priorities, const W *values, const u16 *bounds, u32 tiles, u32 tile_length,   \
      Target target) {                                                                                              \
    build_slice<W>(Gathered<W>{{remainders, priorities, values}, bounds, tiles, tile_length}, target);              \
  }
FOR_EACH_WORD(KERNELS)
