// Splits the pairs into slices, in levels of count, allot and scatter. A level splits each segment
// of the one before into `bins`. Segments start at whole tiles, and `owners` names each tile's.
// The first level has no `owners`: it reads the `n` keys themselves.
//
// No level keeps the order, so each pair carries its priority.
#include "tile.cuh"

// Where this block's tile lies.
struct Extent {
  u32 segment, start, length;
};

template <class W> INLINE Extent this_extent(const u32 *owners, const u32 *ends, u32 n) {
  u32 start = blockIdx.x * FULL_TILE<W>, segment = owners ? owners[blockIdx.x] : 0, end = owners ? ends[segment] : n;
  return {segment, start, end > start ? min(end - start, FULL_TILE<W>) : 0};
}

template <class W>
INLINE void count(const W *keys, u32 n, u64 seed, const u32 *owners, const u32 *ends, u32 bins, u32 *totals) {
  __shared__ u32 counts[MOST_BINS];
  Extent extent = this_extent<W>(owners, ends, n);
  Tile<W> tile = {extent.length, bins, counts};
  tile.load(tile.hashes, keys + extent.start);
  if (!owners) tile.hash_keys(seed);
  tile.rank();
  __syncthreads();
  u32 bin = threadIdx.x;
  if (bin < bins && counts[bin]) atomicAdd(&totals[extent.segment * bins + bin], counts[bin]);
}

// A block a segment. Turns the counts in `cursors` into starts, which are multiples of `unit`.
extern "C" __global__ void __launch_bounds__(TILE_THREADS)
    allot(u32 bins, u32 unit, u32 *taken, u32 *cursors, u32 *starts, u32 *owners) {
  __shared__ u32 base;
  u32 bin = blockIdx.x * bins + threadIdx.x, total;
  u32 units = threadIdx.x < bins ? (cursors[bin] + unit - 1) / unit : 0;
  u32 first = block_exclusive_sum<TILE_THREADS>(units, total);
  if (threadIdx.x == 0) base = atomicAdd(taken, total);
  __syncthreads();
  first += base;
  if (threadIdx.x < bins) starts[bin] = cursors[bin] = first * unit;
  if (owners)
    for (u32 i = 0; i < units; i++) owners[first + i] = bin;
}

// Writes the columns of a tile whose hashes are staged.
template <class W> struct Sender {
  static constexpr u32 ITEMS = FULL_ITEMS<W>;
  // To save registers, the high half of an item's place holds the bin of what was staged at its position.
  static constexpr u32 BIN_SHIFT = 16;
  static_assert(MOST_BINS <= 1 << (32 - BIN_SHIFT) && FULL_TILE<W> <= 1 << BIN_SHIFT, "bin and place share a word");
  Tile<W> &tile;
  u32 kept;

  INLINE void send_remainders(W *to) {
    FOR_ITEMS(i) if (position(i) < kept) {
      W hash = dynamic_shared<W>()[position(i)];
      to[tile.counts[tile.bin_of(hash)] + position(i)] = hash * tile.bins;
      tile.places[i] |= tile.bin_of(hash) << BIN_SHIFT;
    }
  }

  template <class T> INLINE void send(const T (&items)[ITEMS], T *to) const {
    __syncthreads();
    const T *staged = tile.stage(items);
    FOR_ITEMS(i) if (position(i) < kept) {
      to[tile.counts[tile.places[i] >> BIN_SHIFT] + position(i)] = staged[position(i)];
    }
  }
};

template <class W>
INLINE void scatter(const W *keys, const u32 *priorities, const W *values, u32 n, u64 seed, u32 row_flip,
                    const u32 *owners, const u32 *ends, u32 bins, u32 *cursors, W *keys_out, u32 *priorities_out,
                    W *values_out) {
  __shared__ u32 counts[MOST_BINS];
  Extent extent = this_extent<W>(owners, ends, n);
  if (extent.length == 0) return;
  Tile<W> tile = {extent.length, bins, counts};
  u32 own_priorities[FULL_ITEMS<W>];
  auto load_priorities = [&] {
    if (priorities) tile.load(own_priorities, priorities + extent.start);
    else tile.priorities_of_rows(own_priorities, extent.start, row_flip);
  };

  tile.load(tile.hashes, keys + extent.start);
  if (!owners) tile.hash_keys(seed);
  if (tile.rank_and_see_crowd()) load_priorities(), tile.drop_outranked(own_priorities);

  Sender<W> sender = {tile};
  tile.take_room_and_stage(cursors + extent.segment * bins, sender.kept, [](u32 taken, u32) { return taken; });
  sender.send_remainders(keys_out);
  load_priorities();
  sender.send(own_priorities, priorities_out);
  if (!values) return;
  W own_values[FULL_ITEMS<W>];
  tile.load(own_values, values + extent.start);
  sender.send(own_values, values_out);
}

#define KERNELS(W)                                                                                             \
  extern "C" __global__ void __launch_bounds__(TILE_THREADS)                                                   \
      count_##W(const W *keys, u32 n, u64 seed, const u32 *owners, const u32 *ends, u32 bins, u32 *totals) {   \
    count(keys, n, seed, owners, ends, bins, totals);                                                          \
  }                                                                                                            \
  extern "C" __global__ void __launch_bounds__(TILE_THREADS) scatter_##W(                                      \
      const W *keys, const u32 *priorities, const W *values, u32 n, u64 seed, u32 row_flip, const u32 *owners, \
      const u32 *ends, u32 bins, u32 *cursors, W *keys_out, u32 *priorities_out, W *values_out) {              \
    scatter(keys, priorities, values, n, seed, row_flip, owners, ends, bins, cursors, keys_out,                \
            priorities_out, values_out);                                                                       \
  }
FOR_EACH_WORD(KERNELS)
