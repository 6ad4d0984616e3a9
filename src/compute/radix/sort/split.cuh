// An even split: a block groups one tile by position in shared memory, and appends each group to its bin.
// Equal keys cannot be told apart, so atomics may rank them in any order.
#pragma once
#include "draw.cuh"
#include "position.cuh"

template <bool FLOAT, class K> struct EvenSplit {
  static constexpr u32 LEN = EVEN_TILE_BYTES / sizeof(K), ITEMS = LEN / EVEN_THREADS;
  const Scale &scale;
  EvenTile tile;
  // The bins of the split before this one, or 1.
  u32 outer_bins;
  K key[ITEMS];

  INLINE bool has(i32 i) const { return i * i32(EVEN_THREADS) < i32(tile.len - threadIdx.x); }
  INLINE u32 bin_of(K key) const { return __umulhi(position<FLOAT>(key, scale) * outer_bins, tile.bins); }
  // What lies past the end goes to a spare bin for each lane.
  INLINE u32 own_bin(i32 i) const { return has(i) ? bin_of(key[i]) : MOST_EVEN_BINS + lane_index(); }

  INLINE void load(const K *keys) {
    const K *own_keys = keys + tile.start + threadIdx.x;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) key[i] = has(i) ? own_keys[i * EVEN_THREADS] : 0;
  }

  // Returns the count of this thread's bin.
  INLINE u32 count(u32 *counters) {
    counters[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) atomicAdd(counters + own_bin(i), 1);
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) forget(key[i]);
    __syncthreads();
    return counters[threadIdx.x];
  }

  INLINE void stage(u32 *cursors, K *staged) const {
    bool is_crowded = __popc(__ballot_sync(ALL_LANES, own_bin(0) == shuffle(own_bin(0), 0))) >= WARP / CROWD_SHARE;
    if (is_crowded) {
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) staged[draw_together(cursors, own_bin(i))] = key[i];
    } else {
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) staged[atomicAdd(cursors + own_bin(i), 1)] = key[i];
    }
  }

  // `shifts` lead from a staged key's index to its place.
  INLINE void write(const K *staged, const u32 *shifts, K *to) const {
    auto write_one = [&](u32 at) { to[shifts[bin_of(staged[at])] + at] = staged[at]; };
    if (tile.len == LEN) {
#pragma unroll
      for (u32 first = 0; first < LEN; first += EVEN_THREADS) write_one(first + threadIdx.x);
    } else {
#pragma unroll 1
      for (u32 at = threadIdx.x; at < tile.len; at += EVEN_THREADS) write_one(at);
    }
  }
};

// The first split cuts all keys into segments, and the second each segment into buckets.
template <bool FLOAT, class K>
INLINE void split_tile(const K *__restrict__ keys, K *__restrict__ to, const Scale &scale, const EvenPlan &plan, bool is_second, u32 ahead) {
  using Split = EvenSplit<FLOAT, K>;
  __shared__ u32 cursors[EVEN_THREADS], shifts[EVEN_THREADS];
  K *staged = dynamic_shared<K>();
  u32 skipped = blockIdx.x * Split::LEN, total;
  EvenTile tile = is_second ? at_address<const EvenTile>(plan.tiles)[blockIdx.x]
                            : EvenTile{skipped, lesser(Split::LEN, plan.len - skipped), 0, plan.segment_count};
  u32 *bin_cursor = at_address<u32>(is_second ? plan.bucket_cursors : plan.segment_cursors) + tile.first_bin + threadIdx.x;
  Split split{scale, tile, is_second ? plan.segment_count : 1};

  split.load(keys);
  u32 count = split.count(cursors);
  // Room is claimed now, and needed only after the keys are staged.
  u32 place = threadIdx.x < tile.bins && count ? atomicAdd(bin_cursor, count) : 0;
  u32 start = block_exclusive_sum<EVEN_THREADS>(count, total);
  cursors[threadIdx.x] = start;
  __syncthreads();
  // On an H200 this takes a split of 256M keys from 1219 to 803 microseconds.
  prefetch<EVEN_THREADS, Split::LEN>(keys, tile.start + ahead * Split::LEN, plan.len);
  split.stage(cursors, staged);
  shifts[threadIdx.x] = place - start;
  __syncthreads();
  split.write(staged, shifts, to);
}
