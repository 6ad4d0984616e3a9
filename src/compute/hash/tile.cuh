// A block's counting sort of one tile of hashes by bin, so that each bin's items form one run.
//
// An item's *position* is where it stands in the tile, its *rank* its number within its bin, and its *place* where
// it stands in the sorted tile. Dynamic shared memory has a word for each item.
#pragma once
#include "table.cuh"

template <class W> constexpr u32 FULL_ITEMS = TILE_THREAD_BYTES / sizeof(W);
template <class W> constexpr u32 FULL_TILE = TILE_THREADS * FULL_ITEMS<W>;
static_assert(MOST_BINS <= TILE_THREADS, "a thread looks after one bin");

// Over this thread's ITEMS.
#define FOR_ITEMS(i) _Pragma("unroll") for (u32 i = 0; i < ITEMS; i++)

INLINE u32 position(u32 item) { return item * TILE_THREADS + threadIdx.x; }

// Unlike `tile + position(item)`, this needs one address for all items.
template <class T> INLINE T *item_in(T *tile, u32 item) { return tile + threadIdx.x + item * TILE_THREADS; }

// A thread's part of a tile.
template <class W, u32 ITEMS = FULL_ITEMS<W>> struct Tile {
  static_assert(ITEMS < 32 && TILE_THREADS * ITEMS < 1 << 16, "an item has a bit of `live`, and places are u16");
  u32 length, bins;
  // In shared memory, for each bin.
  u32 *counts;
  // A bit for each item that is there and has not been dropped.
  u32 live = (1u << (length + TILE_THREADS - 1 - threadIdx.x) / TILE_THREADS) - 1;
  W hashes[ITEMS];
  // Ranks, and then places.
  u32 places[ITEMS];

  INLINE bool is_live(u32 item) const { return live >> item & 1; }
  INLINE u32 bin_of(W hash) const { return part_of(hash, bins); }

  template <class T> INLINE void load(T (&items)[ITEMS], const T *from) const {
    FOR_ITEMS(i) items[i] = position(i) < length ? __ldcs(item_in(from, i)) : 0;
  }

  INLINE void hash_keys(u64 seed) { FOR_ITEMS(i) hashes[i] = hash_of(hashes[i], seed); }

  static INLINE void priorities_of_rows(u32 (&priorities)[ITEMS], u32 first_row, u32 row_flip) {
    FOR_ITEMS(i) priorities[i] = (first_row + position(i)) ^ row_flip;
  }

  // Ranks the live items and counts each bin's. A barrier must follow.
  INLINE void rank() {
    for (u32 bin = threadIdx.x; bin < bins; bin += TILE_THREADS) counts[bin] = 0;
    __syncthreads();
    FOR_ITEMS(i) places[i] = is_live(i) ? atomicAdd(&counts[bin_of(hashes[i])], 1u) : 0;
  }

  // Also says whether some bin has far more than its share.
  INLINE bool rank_and_see_crowd() {
    rank();
    u32 highest = 0;
    FOR_ITEMS(i) highest = max(highest, places[i]);
    return __syncthreads_or(highest >= 2 * length / bins + CROWD_MARGIN);
  }

  // Drops most of the items that another copy of their key outranks, so that no slice has to take every copy of a
  // frequent key, and ranks the rest again. Each cell of a small table elects its best item.
  INLINE void drop_outranked(const u32 (&priorities)[ITEMS]) {
    constexpr u32 CELLS = TILE_THREADS * ITEMS / 2;
    W *winners = dynamic_shared<W>();
    u32 *best = (u32 *)(winners + CELLS), elected = 0;
    auto cell = [&](u32 i) { return part_of(top_bits(hashes[i]), CELLS); };
    for (u32 i = threadIdx.x; i < CELLS; i += TILE_THREADS) best[i] = 0;
    __syncthreads();
    FOR_ITEMS(i) if (is_live(i)) atomicMax(&best[cell(i)], priorities[i]);
    __syncthreads();
    FOR_ITEMS(i) if (is_live(i) && best[cell(i)] == priorities[i]) winners[cell(i)] = hashes[i], elected |= 1 << i;
    __syncthreads();
    FOR_ITEMS(i) if (is_live(i) && winners[cell(i)] == hashes[i]) live ^= 1 << i;
    live |= elected;
    rank();
    __syncthreads();
  }

  INLINE void ranks_to_places(const u32 *bin_starts) {
    FOR_ITEMS(i) if (is_live(i)) places[i] += bin_starts[bin_of(hashes[i])];
  }

  // Puts a column in sorted order in shared memory, which no thread may still be reading. Callers may use the high
  // half of a place for their own ends.
  template <class T> INLINE const T *stage(const T (&items)[ITEMS]) const {
    FOR_ITEMS(i) if (is_live(i)) dynamic_shared<T>()[(u16)places[i]] = items[i];
    __syncthreads();
    return dynamic_shared<T>();
  }

  // Takes room for each run from its bin's cursor, and stages the hashes. `settle(taken, length)` turns what the
  // cursor said into the run's start in the output. Returns the run of bin threadIdx.x. `counts` is left holding each
  // bin's shift, and `kept` the number of live items.
  template <class Settle> INLINE Run take_room_and_stage(u32 *cursors, u32 &kept, Settle settle) {
    __shared__ u32 bin_starts[MOST_BINS];
    u32 bin = threadIdx.x, count = bin < bins ? counts[bin] : 0;
    u32 taken = count ? atomicAdd(&cursors[bin], count) : 0;
    u32 start = block_exclusive_sum<TILE_THREADS>(count, kept);
    if (bin < bins) bin_starts[bin] = start;
    __syncthreads();
    ranks_to_places(bin_starts);
    FOR_ITEMS(i) if (is_live(i)) dynamic_shared<W>()[places[i]] = hashes[i];
    // The cursor's answer is waited for only now.
    u32 shift = settle(taken, count) - start;
    if (bin < bins) counts[bin] = shift;
    __syncthreads();
    return {shift, (u16)start, (u16)count};
  }
};
