// Splits the pairs into slices, in levels of count, allot and scatter. A level splits each segment
// of the one before into `bins`. Segments start at whole tiles, and `owners` names each tile's.
// The first level has no `owners`: it reads the `n` keys themselves.
//
// No level keeps the order. Each pair carries a priority, its row XOR `flip`, and among equal keys
// the highest wins.
#include "tile.cuh"

struct Tile {
  u32 segment, start, length;
};

template <class W> INLINE Tile this_tile(const u32 *owners, const u32 *ends, u32 n) {
  u32 start = blockIdx.x * TILE<W>, segment = owners ? owners[blockIdx.x] : 0, end = owners ? ends[segment] : n;
  return {segment, start, end > start ? min(end - start, TILE<W>) : 0};
}

template <class W>
INLINE void count(const W *keys, u32 n, u64 seed, const u32 *owners, const u32 *ends, u32 bins, u32 *totals) {
  __shared__ u32 counts[MOST_BINS];
  Tile tile = this_tile<W>(owners, ends, n);
  W hashes[ITEMS<W>];
  load_items<W>(hashes, keys + tile.start, tile.length);
  if (!owners) FOR_ITEMS(i) hashes[i] = hash_of(hashes[i], seed);
  u32 ranks[ITEMS<W>], count = rank_items<W>(hashes, items_within<W>(tile.length), bins, counts, ranks);
  if (count) atomicAdd(&totals[tile.segment * bins + threadIdx.x], count);
}

// A block a segment. Turns the counts in `cursors` into starts, which are multiples of `unit`.
extern "C" __global__ void __launch_bounds__(THREADS)
    allot(u32 bins, u32 unit, u32 *taken, u32 *cursors, u32 *starts, u32 *owners) {
  __shared__ u32 base;
  u32 bin = blockIdx.x * bins + threadIdx.x, total;
  u32 units = threadIdx.x < bins ? (cursors[bin] + unit - 1) / unit : 0;
  u32 first = block_exclusive_sum<THREADS>(units, total);
  if (threadIdx.x == 0) base = atomicAdd(taken, total);
  __syncthreads();
  first += base;
  if (threadIdx.x < bins) starts[bin] = cursors[bin] = first * unit;
  if (owners)
    for (u32 i = 0; i < units; i++) owners[first + i] = bin;
}

// Returns `live` without most of the items that another of the tile outranks, so that no slice
// has to take every copy of a frequent key. Each cell of a small table elects its best item.
template <class W>
INLINE u32 drop_outranked(const W (&hashes)[ITEMS<W>], const u32 (&priorities)[ITEMS<W>], u32 live, W *room) {
  constexpr u32 CELLS = TILE<W> / 2;
  W *winners = room;
  u32 *best = (u32 *)(room + CELLS);
  auto cell = [&](u32 i) { return part_of(top_bits(hashes[i]), CELLS); };
  for (u32 i = threadIdx.x; i < CELLS; i += THREADS) best[i] = 0;
  __syncthreads();
  FOR_ITEMS(i) if (live >> i & 1) atomicMax(&best[cell(i)], priorities[i]);
  __syncthreads();
  u32 elected = 0;
  FOR_ITEMS(i) if (live >> i & 1 && best[cell(i)] == priorities[i]) winners[cell(i)] = hashes[i], elected |= 1 << i;
  __syncthreads();
  FOR_ITEMS(i) if (live >> i & 1 && winners[cell(i)] == hashes[i]) live ^= 1 << i;
  return live | elected;
}

// Sends a column after the hashes, through the same shared memory. To save registers, `places` has
// each item's place in its low half, and in its high half the bin of what was put at its position.
template <class W, class T>
INLINE void follow(const T (&items)[ITEMS<W>], u32 live, const u32 (&places)[ITEMS<W>], T *staged, u32 total,
                   const u32 *shifts, T *to) {
  __syncthreads();
  FOR_ITEMS(i) if (live >> i & 1) staged[(u16)places[i]] = items[i];
  __syncthreads();
  FOR_ITEMS(i) if (position(i) < total) to[shifts[places[i] >> 16] + position(i)] = staged[position(i)];
}

template <class W>
INLINE void scatter(const W *keys, const u32 *priorities, const W *values, u32 n, u64 seed, u32 flip, const u32 *owners,
                    const u32 *ends, u32 bins, u32 *cursors, W *keys_out, u32 *priorities_out, W *values_out) {
  W *staged = dynamic_shared<W>();
  __shared__ u32 counts[MOST_BINS];
  Tile tile = this_tile<W>(owners, ends, n);
  if (tile.length == 0) return;
  W words[ITEMS<W>];
  u32 places[ITEMS<W>], live = items_within<W>(tile.length), total;
  load_items<W>(words, keys + tile.start, tile.length);
  if (!owners) FOR_ITEMS(i) words[i] = hash_of(words[i], seed);
  auto load_priorities = [&](u32(&to)[ITEMS<W>]) {
    if (priorities) load_items<W>(to, priorities + tile.start, tile.length);
    else FOR_ITEMS(i) to[i] = (tile.start + position(i)) ^ flip;
  };

  u32 crowded = 2 * tile.length / bins + 32;
  if (__syncthreads_or(rank_items<W>(words, live, bins, counts, places) > crowded)) {
    load_priorities(places);
    live = drop_outranked<W>(words, places, live, staged);
    rank_items<W>(words, live, bins, counts, places);
  }
  stage_items<W>(words, live, bins, counts, places, cursors + tile.segment * bins, staged, total);
  FOR_ITEMS(i) if (position(i) < total) {
    W hash = staged[position(i)];
    u32 bin = part_of(hash, bins);
    keys_out[counts[bin] + position(i)] = hash * bins;
    places[i] |= bin << 16;
  }

  u32 order[ITEMS<W>];
  load_priorities(order);
  follow<W>(order, live, places, (u32 *)staged, total, counts, priorities_out);
  if (!values) return;
  load_items<W>(words, values + tile.start, tile.length);
  follow<W>(words, live, places, staged, total, counts, values_out);
}

#define KERNELS(W)                                                                                                    \
  extern "C" __global__ void __launch_bounds__(THREADS)                                                               \
      count_##W(const W *keys, u32 n, u64 seed, const u32 *owners, const u32 *ends, u32 bins, u32 *totals) {          \
    count(keys, n, seed, owners, ends, bins, totals);                                                                 \
  }                                                                                                                   \
  extern "C" __global__ void __launch_bounds__(THREADS) scatter_##W(                                                  \
      const W *keys, const u32 *priorities, const W *values, u32 n, u64 seed, u32 flip, const u32 *owners,            \
      const u32 *ends, u32 bins, u32 *cursors, W *keys_out, u32 *priorities_out, W *values_out) {                     \
    scatter(keys, priorities, values, n, seed, flip, owners, ends, bins, cursors, keys_out, priorities_out,           \
            values_out);                                                                                              \
  }
FOR_EACH_WORD(KERNELS)
