// The route for up to a few million pairs, in two launches. `sort` orders each tile by slice, where it stands, and
// notes the bounds of its runs. A block of `build` then gathers one run from each tile. Nothing is counted first.
// also: compute_90
#include "slice.cuh"
#include "tile.cuh"

struct alignas(2 * SCANNED_SLICES) Bounds {
  u16 at[SCANNED_SLICES];
};

INLINE u16 *bounds_of(const SortedTiles &sorted, u32 tile) {
  return at_address<u16>(sorted.bounds) + tile * sorted.bounds_in_tile;
}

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
INLINE void sort(const W *keys, const W *values, u32 n, u64 seed, u32 row_flip, const SortedTiles &sorted) {
  __shared__ u32 counts[TILE_THREADS * SCANNED_SLICES];
  let_next_kernel_start();
  u32 start = blockIdx.x * TILE_THREADS * ITEMS, priorities[ITEMS];
  Tile<W, ITEMS> tile = {min(n - start, TILE_THREADS * ITEMS), sorted.slices, counts};
  W own_values[ITEMS];
  tile.load(tile.hashes, keys + start);
  if (values) tile.load(own_values, values + start);
  tile.hash_keys(seed);
  tile.priorities_of_rows(priorities, start, row_flip);

  if (tile.rank_and_see_crowd()) tile.drop_outranked(priorities);
  u32 kept = find_bounds(counts, sorted.slices, bounds_of(sorted, blockIdx.x));
  tile.ranks_to_places(counts);

  auto write = [&](const auto &items, auto *to) {
    const auto *staged = tile.stage(items);
    FOR_ITEMS(i) if (position(i) < kept) *item_in(to + start, i) = staged[position(i)];
    __syncthreads();
  };
  FOR_ITEMS(i) tile.hashes[i] *= sorted.slices;
  write(tile.hashes, at_address<W>(sorted.remainders));
  write(priorities, at_address<u32>(sorted.priorities));
  if (values) write(own_values, at_address<W>(sorted.values));
}

// The slice's pairs are numbered through its runs, of which a thread looks up one.
template <class W> struct Gathered {
  static constexpr u32 THREADS = BUILD_THREADS<W>, BATCH = THREADS * MOST_KEYS;

  // A thread's share of BATCH pairs.
  struct Batch {
    u32 places[MOST_KEYS];
    W remainders[MOST_KEYS], values[MOST_KEYS];
  };

  const SortedTiles &sorted;
  u32 length;
  // Without repeated keys there is no other.
  Batch first_batch;

  INLINE bool has_values() const { return sorted.values; }

  INLINE void open() {
    wait_for_previous_kernel();
    u32 tile = threadIdx.x, start = 0, end = 0;
    const u16 *own = bounds_of(sorted, tile) + blockIdx.x;
    if (tile < sorted.tiles) start = own[0], end = own[1];
    u32 first = block_exclusive_sum<THREADS>(end - start, length);
    dynamic_shared<GatheredRun>()[tile] = {first, tile * sorted.tile_length + start - first};
    __syncthreads();
    first_batch = load(0);
  }

  static INLINE u32 place_of(u32 number) {
    const GatheredRun *runs = dynamic_shared<GatheredRun>();
    u32 run = 0;
#pragma unroll
    for (u32 step = THREADS / 2; step > 0; step /= 2) run += runs[run + step].first_number <= number ? step : 0;
    return runs[run].shift + number;
  }

  INLINE Batch load(u32 first) const {
    Batch batch;
#pragma unroll
    for (u32 k = 0; k < MOST_KEYS; k++) {
      if (u32 number = first + k * THREADS + threadIdx.x; number < length) {
        u32 place = batch.places[k] = place_of(number);
        batch.remainders[k] = at_address<const W>(sorted.remainders)[place];
        batch.values[k] = has_values() ? at_address<const W>(sorted.values)[place] : 0;
      }
    }
    return batch;
  }

  template <class Use> INLINE void each_of(const Batch &batch, u32 first, Use use) const {
    const u32 *column = at_address<const u32>(sorted.priorities);
    u32 priorities[MOST_KEYS];
    auto has = [&](u32 k) { return first + k * THREADS + threadIdx.x < length; };
#pragma unroll
    for (u32 k = 0; k < MOST_KEYS; k++) priorities[k] = has(k) ? column[batch.places[k]] : 0;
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

#define KERNELS_FOR_TILES(kind, W, ITEMS, BLOCKS)                                                            \
  extern "C" __global__ void __launch_bounds__(TILE_THREADS)                                                 \
      sort_##kind##_##W(const W *keys, const W *values, u32 n, u64 seed, u32 row_flip, SortedTiles sorted) { \
    sort<W, ITEMS>(keys, values, n, seed, row_flip, sorted);                                                 \
  }                                                                                                          \
  extern "C" __global__ void __launch_bounds__(BUILD_THREADS<W>, BLOCKS)                                     \
      build_##kind##_##W(SortedTiles sorted, Target target) {                                                \
    build_slice<W>(Gathered<W>{sorted}, target);                                                             \
  }

#define KERNELS(W)                                      \
  KERNELS_FOR_TILES(short, W, 1, SHORT_GATHERED_BLOCKS) \
  KERNELS_FOR_TILES(long, W, LONG_TILE_THREAD_BYTES / sizeof(W), LONG_GATHERED_BLOCKS)
FOR_EACH_WORD(KERNELS)
