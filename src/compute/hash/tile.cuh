// A block's counting sort of one tile of hashes by bin, so that each bin leaves as one run.
#pragma once
#include "table.cuh"

// Short runs are slow to write, so a tile is as large as every GPU's 64 KiB of shared memory allows.
constexpr u32 THREADS = 1024, THREAD_BYTES = 56;
constexpr u32 MOST_BINS = 512;
template <class W> constexpr u32 ITEMS = THREAD_BYTES / sizeof(W);
template <class W> constexpr u32 TILE = THREADS * ITEMS<W>;

#define FOR_ITEMS(i) _Pragma("unroll") for (u32 i = 0; i < ITEMS<W>; i++)

// Where a thread's item is within the tile.
INLINE u32 position(u32 item) { return item * THREADS + threadIdx.x; }

// Unlike `tile + position(item)`, this needs one address for all items.
template <class T> INLINE T *item_in(T *tile, u32 item) { return tile + threadIdx.x + item * THREADS; }

// A bit for each of this thread's items that a tile of `length` has.
template <class W> INLINE u32 items_within(u32 length) {
  return (1u << (length + THREADS - 1 - threadIdx.x) / THREADS) - 1;
}

template <class W, class T> INLINE void load_items(T (&items)[ITEMS<W>], const T *tile, u32 length) {
  FOR_ITEMS(i) items[i] = position(i) < length ? __ldcs(item_in(tile, i)) : 0;
}

// Numbers the `live` items within their bins, and returns the count of bin threadIdx.x.
template <class W>
INLINE u32 rank_items(const W (&hashes)[ITEMS<W>], u32 live, u32 bins, u32 *counts, u32 (&ranks)[ITEMS<W>]) {
  if (threadIdx.x < bins) counts[threadIdx.x] = 0;
  __syncthreads();
  FOR_ITEMS(i) ranks[i] = live >> i & 1 ? atomicAdd(&counts[part_of(hashes[i], bins)], 1u) : 0;
  __syncthreads();
  return threadIdx.x < bins ? counts[threadIdx.x] : 0;
}

// The part of a sorted tile that goes to bin threadIdx.x.
struct alignas(8) Run {
  // Add this to a place in the tile to get the place in the output.
  u32 shift;
  u16 start, length;
};

// Sorts the ranked items into `staged`, turns their ranks into places there, and takes room for
// them from the bins' `cursors`. `counts` is left holding each bin's shift.
template <class W>
INLINE Run stage_items(const W (&hashes)[ITEMS<W>], u32 live, u32 bins, u32 *counts, u32 (&ranks)[ITEMS<W>],
                       u32 *cursors, W *staged, u32 &total) {
  __shared__ u32 starts[MOST_BINS];
  u32 count = threadIdx.x < bins ? counts[threadIdx.x] : 0;
  u32 room = count ? atomicAdd(&cursors[threadIdx.x], count) : 0;
  u32 start = block_exclusive_sum<THREADS>(count, total);
  if (threadIdx.x < bins) starts[threadIdx.x] = start;
  __syncthreads();
  FOR_ITEMS(i) if (live >> i & 1) {
    ranks[i] += starts[part_of(hashes[i], bins)];
    staged[ranks[i]] = hashes[i];
  }
  if (threadIdx.x < bins) counts[threadIdx.x] = room - start;
  __syncthreads();
  return {room - start, (u16)start, (u16)count};
}
