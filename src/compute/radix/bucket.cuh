// Sorts one bucket in shared memory.
//
// One counting pass over about as many bins as keys leaves every key within a few places of its
// own, however wide the keys are. Sorting networks finish the job: each thread sorts a window of
// ITEMS keys, then the seams between windows are merged.
#pragma once
#include "rank.cuh"

// A seam takes this many keys from each side, so one round settles any bin of up to SEAM + 1.
constexpr u32 SEAM = 8;
// Past this many keys in a bin, passes over digits are quicker than more rounds.
constexpr u32 CROWDED_BIN = 64;

// Batcher's odd-even merge sort, of keys that are already sorted in runs of RUN.
template <u32 RUN, u32 GAP = RUN, u32 N, class K> INLINE void sorting_network(K (&key)[N]) {
#pragma unroll
  for (u32 i = GAP % RUN; i + GAP < N; i++) {
    if ((i - GAP % RUN) / GAP % 2 || i / (2 * RUN) != (i + GAP) / (2 * RUN)) continue;
    K first = key[i], second = key[i + GAP];
    key[i] = lesser(first, second), key[i + GAP] = greater(first, second);
  }
  if constexpr (GAP > 1) sorting_network<RUN, GAP / 2>(key);
  else if constexpr (2 * RUN < N) sorting_network<2 * RUN>(key);
}

template <u32 N, u32 RUN, class K> INLINE void sort_window(K *window) {
  K key[N];
#pragma unroll
  for (u32 i = 0; i < N; i++) key[i] = window[i];
  sorting_network<RUN>(key);
#pragma unroll
  for (u32 i = 0; i < N; i++) window[i] = key[i];
}

// The way out for keys that crowd into few bins. Its time depends only on the width of `range`.
template <u32 THREADS, u32 ITEMS, class K> INLINE void sort_by_digits(K *staged, u32 len, K low, K range, u32 *counters) {
#pragma unroll 1
  for (u32 shift = 0; shift < 8 * sizeof(K) && range >> shift; shift += 8) {
    K key[ITEMS];
    u32 slots[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      slots[i] = in_rows<ITEMS>(i) < len ? u32((staged[in_rows<ITEMS>(i)] - low) >> shift) % DIGITS : DIGITS - 1;
    }
    rank_in_warps(slots, counters);
    rank_in_block<THREADS>(slots, counters);
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) key[i] = staged[in_rows<ITEMS>(i)];
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) staged[slots[i]] = key[i];
    __syncthreads();
  }
}

// Sorts `len` unsigned numbers, of which `number_at` gives each, and returns where they are: in
// dynamic shared memory, after EACH counters for each thread. An odd ITEMS keeps the windows of
// a warp in different banks, and an EACH of 12 or 20 does that for the counters.
template <u32 THREADS, u32 ITEMS, u32 EACH, class K, class NumberAt> INLINE K *sort_in_shared(u32 len, NumberAt number_at) {
  constexpr u32 BINS = THREADS * EACH;
  static_assert(ITEMS % 2 == 1 && ITEMS >= 2 * SEAM && EACH % 4 == 0 && BINS >= THREADS / WARP * DIGITS, "");
  u32 *counters = dynamic_shared<u32>();
  K *staged = (K *)(counters + BINS);
  Vector<u32> *own_counters = (Vector<u32> *)counters + threadIdx.x * (EACH / 4);
  i32 left = len - threadIdx.x;

  K key[ITEMS], low = ~K(0), high = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) key[i] = number_at(lesser(i * THREADS + threadIdx.x, len - 1));
#pragma unroll
  for (u32 i = 0; i < EACH / 4; i++) own_counters[i] = {};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) low = lesser(low, key[i]), high = greater(high, key[i]);
  block_extent<THREADS>(low, high);
  u32 shift = leading_zeros(K(high - low) | 1);
  u32 stretch = (BINS << 17) / ((top_word(K((high - low) | 1) << shift) >> 15) + 1);
  auto bin_of = [&](K key) { return __umulhi(top_word(K(key - low) << shift), stretch); };
#pragma unroll
  for (i32 i = 0; i < ITEMS; i++) {
    if (i * i32(THREADS) < left) atomicAdd(counters + bin_of(key[i]), 1);
  }
  __syncthreads();

  Vector<u32> counts[EACH / 4];
  u32 own = 0, largest = 0, total;
#pragma unroll
  for (u32 i = 0; i < EACH / 4; i++) counts[i] = own_counters[i];
#pragma unroll
  for (u32 i = 0; i < EACH; i++) {
    u32 &count = counts[i / 4].at[i % 4], counted = count;
    count = own, own += counted, largest = greater(largest, counted);
  }
  // The same sum tells whether any thread has a bin past either limit.
  u32 limits = (largest > SEAM + 1) << 14 | (largest > CROWDED_BIN) << 24;
  u32 before = block_exclusive_sum<THREADS>(own | limits, total) % (1 << 14);
#pragma unroll
  for (u32 i = 0; i < EACH; i++) counts[i / 4].at[i % 4] += before;
#pragma unroll
  for (u32 i = 0; i < EACH / 4; i++) own_counters[i] = counts[i];
  if (threadIdx.x < ITEMS && len + threadIdx.x < THREADS * ITEMS) staged[len + threadIdx.x] = ~K(0);
  __syncthreads();
  forget(stretch), forget(shift), forget(low);
#pragma unroll
  for (i32 i = 0; i < ITEMS; i++) {
    if (i * i32(THREADS) < left) staged[atomicAdd(counters + bin_of(key[i]), 1)] = key[i];
  }
  __syncthreads();

  auto unsorted = [&] {
    bool any = false;
#pragma unroll 4
    for (u32 at = threadIdx.x + 1; at < len; at += THREADS) any |= staged[at - 1] > staged[at];
    return __syncthreads_or(any);
  };
  if (total >> 24) {
    if (unsorted()) sort_by_digits<THREADS, ITEMS>(staged, len, low, K(high - low), counters);
  } else {
    u32 window = threadIdx.x * ITEMS;
    do {
      if (window < len) sort_window<ITEMS, 1>(staged + window);
      __syncthreads();
      if (window < len && window > 0) sort_window<2 * SEAM, SEAM>(staged + window - SEAM);
      __syncthreads();
    } while (total >> 14 && unsorted());
  }
  return staged;
}

// Calls `write` for each of `len` items that go to `start` on, so that a warp writes whole sectors.
template <u32 THREADS, u32 ITEMS, class Write> INLINE void write_aligned(u32 start, u32 len, Write write) {
#pragma unroll
  for (u32 i = 0; i <= ITEMS; i++) {
    u32 at = i * THREADS + threadIdx.x - start % WARP;
    if (at < len) write(at);
  }
}

// Block b sorts bucket b, unless it is too long. `to` may be `keys`.
template <u32 THREADS, u32 ITEMS, u32 EACH, bool FLOAT, class K>
INLINE void sort_bucket(const K *keys, K *to, const u32 *starts, K flip) {
  u32 start = starts[blockIdx.x], len = starts[blockIdx.x + 1] - start;
  if (len == 0 || len > THREADS * ITEMS) return;
  keys += start, to += start;
  K *sorted = sort_in_shared<THREADS, ITEMS, EACH, K>(len, [&](u32 at) { return ordinal<FLOAT>(keys[at], flip); });
  write_aligned<THREADS, ITEMS>(start, len, [&](u32 at) { to[at] = key_of<FLOAT>(sorted[at], flip); });
}
