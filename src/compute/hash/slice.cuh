// A block builds a slice: it sorts the distinct remainders in shared memory, and writes the buckets once.
// The slice's pairs reach it by one of three routes: picked.cu, gathered.cu or partitioned.cu.
#pragma once
#include "table.cuh"

template <class W> constexpr u32 BUILD_THREADS = BUILD_BLOCK_BYTES / sizeof(W);

// What a route yields. Its loads of the fields that a step does not read are compiled away.
template <class W> struct Pair {
  W remainder;
  u32 priority;
  W value;
};

// The least of the `least`s of the threads before this one, and the greatest of the `greatest`s of those after it.
template <u32 THREADS> INLINE void least_before_and_greatest_after(i32 &least, i32 &greatest) {
  constexpr i32 FAR = 1 << 30;
  __shared__ i32 least_of_warp[THREADS / WARP], greatest_of_warp[THREADS / WARP];
  // A lane whose source is outside the warp gets its own value back, which changes nothing.
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    least = min(least, __shfl_up_sync(ALL_LANES, least, distance));
    greatest = max(greatest, __shfl_down_sync(ALL_LANES, greatest, distance));
  }
  if (lane_index() == WARP - 1) least_of_warp[warp_index()] = least;
  if (lane_index() == 0) greatest_of_warp[warp_index()] = greatest;
  least = __shfl_up_sync(ALL_LANES, least, 1);
  greatest = __shfl_down_sync(ALL_LANES, greatest, 1);
  if (lane_index() == 0) least = FAR;
  if (lane_index() == WARP - 1) greatest = -FAR;
  __syncthreads();
  u32 other = threadIdx.x % (THREADS / WARP);
  i32 earlier = other < warp_index() ? least_of_warp[other] : FAR;
  i32 later = other > warp_index() ? greatest_of_warp[other] : -FAR;
#pragma unroll
  for (u32 distance = 1; distance < THREADS / WARP; distance *= 2) {
    earlier = min(earlier, shuffle_xor(earlier, distance));
    later = max(later, shuffle_xor(later, distance));
  }
  least = min(least, earlier), greatest = max(greatest, later);
}

// What became of a remainder in the set. These are bits, so that a thread can gather them.
enum Insertion : u32 { ADDED = 0, REPEATED = 1, FELL_OFF = 2 };

// A slice in shared memory.
template <class W> struct Workshop {
  static constexpr u32 THREADS = BUILD_THREADS<W>, CELLS = THREADS * SET_CELLS, ROOM = THREADS * MOST_KEYS;
  // A thread's buckets. The host makes slices smaller at loads under a half.
  static constexpr u32 OWN_BUCKETS = (2 * MOST_KEYS + SLOTS - 1) / SLOTS;
  // The number of slices is even, and so is every remainder.
  static constexpr W EMPTY = ~W(0);
  static_assert(ROOM < CELLS && CELLS <= 1 << 16, "the sorted keys are followed by an empty cell, and ranks are u16");

  // First a set with ordered linear probing, and then its remainders with the gaps closed.
  alignas(16) W sorted[CELLS];
  // How many remainders were in the cells before each.
  alignas(16) u16 ranks[CELLS];
  // By rank.
  W values[ROOM];
  u32 best_priorities[ROOM];
  // The rank of each bucket's first key.
  u16 windows[THREADS * OWN_BUCKETS];
  u32 first_bucket;

  INLINE static u32 home(W remainder) { return part_of(top_bits(remainder), CELLS - SET_TAIL); }

  INLINE void clear() {
#pragma unroll
    for (u32 i = 0; i < SET_CELLS; i++) sorted[i * THREADS + threadIdx.x] = EMPTY;
  }

  // Each cell keeps the least that reaches it and passes the rest on, so the order of arrival does not matter.
  INLINE Insertion insert(W remainder) {
    u32 cell = home(remainder);
    W met;
    while ((met = atomicMin(&sorted[cell], remainder)) != EMPTY && met != remainder) {
      remainder = max(met, remainder);
      if (++cell == CELLS) return FELL_OFF;
    }
    return met == EMPTY ? ADDED : REPEATED;
  }

  // Returns the number of distinct remainders, and closes the gaps. Over ROOM means that they do not fit.
  INLINE u32 close_gaps(bool fell_off) {
    struct alignas(16) Cells { W at[SET_CELLS]; } cells = ((Cells *)sorted)[threadIdx.x];
    struct alignas(16) Ranks { u16 at[SET_CELLS]; } before;
    u32 count = fell_off ? ROOM + 1 : 0, total;
#pragma unroll
    for (u32 i = 0; i < SET_CELLS; i++) count += cells.at[i] != EMPTY;
    u32 rank = block_exclusive_sum<THREADS>(count, total);
    if (total > ROOM) return total;
#pragma unroll
    for (u32 i = 0; i < SET_CELLS; i++) {
      before.at[i] = rank;
      if (cells.at[i] != EMPTY) sorted[rank++] = cells.at[i];
    }
    ((Ranks *)ranks)[threadIdx.x] = before;
    if (threadIdx.x == 0) sorted[total] = EMPTY;
    __syncthreads();
    return total;
  }

  // How many remainders are below this one.
  INLINE u32 rank_of(W remainder) const {
    u32 rank = ranks[home(remainder)];
    while (sorted[rank] < remainder) rank++;
    return rank;
  }

  // Rounding up in some slices and down in others keeps the whole table at the load that was asked for.
  INLINE static u32 buckets_for(u32 keys, u32 buckets_per_key) {
    constexpr u32 GOLDEN_RATIO = 0x9E3779B9;
    u32 rounding = blockIdx.x * GOLDEN_RATIO >> (32 - FRACTION_BITS);
    u32 buckets = (u32)(((u64)keys * buckets_per_key + rounding) >> FRACTION_BITS);
    return min(max(buckets, (keys + SLOTS - 1) / SLOTS), THREADS * OWN_BUCKETS);
  }

  // Finds the highest priority among each key's copies.
  template <class Route> INLINE void elect(const Route &pairs, u32 keys) {
    for (u32 rank = threadIdx.x; rank < keys; rank += THREADS) best_priorities[rank] = 0;
    __syncthreads();
    pairs.each([&](Pair<W> pair) { atomicMax(&best_priorities[rank_of(pair.remainder)], pair.priority); });
    __syncthreads();
  }

  template <class Route> INLINE void take_values(const Route &pairs, bool elected) {
    if (!elected) return pairs.each([&](Pair<W> pair) { values[rank_of(pair.remainder)] = pair.value; });
    pairs.each([&](Pair<W> pair) {
      if (u32 rank = rank_of(pair.remainder); best_priorities[rank] == pair.priority) values[rank] = pair.value;
    });
  }

  // Where the pairs have no values, a key's value is its row.
  template <class Route> INLINE void take_rows(const Route &pairs, bool elected, u32 keys, u32 row_flip) {
    if (!elected) return pairs.each([&](Pair<W> pair) { values[rank_of(pair.remainder)] = pair.priority ^ row_flip; });
    for (u32 rank = threadIdx.x; rank < keys; rank += THREADS) values[rank] = best_priorities[rank] ^ row_flip;
  }

  // Centres each window on the keys whose home its bucket is, as far as leaving no key out allows:
  // a window's lead, its start less SLOTS for each bucket before it, must never rise. The nearest
  // such sequence lies halfway between the least wish so far and the greatest wish to come.
  INLINE void place_windows(i32 keys, u32 buckets) {
    u32 first = threadIdx.x * OWN_BUCKETS, width = ~0u / buckets;
    auto keys_before = [&](u32 bucket) -> i32 {
      return bucket < buckets ? rank_of(W(bucket * width) << (8 * sizeof(W) - 32)) : keys;
    };
    i32 so_far[OWN_BUCKETS], to_come[OWN_BUCKETS], before = keys_before(first);
#pragma unroll
    for (u32 i = 0; i < OWN_BUCKETS; i++) {
      i32 after = keys_before(first + i + 1);
      i32 wish = ((before + after - (i32)SLOTS) >> 1) - (i32)(SLOTS * (first + i));
      to_come[i] = wish;
      so_far[i] = i ? min(so_far[i - 1], wish) : wish;
      before = after;
    }
#pragma unroll
    for (u32 i = OWN_BUCKETS - 1; i > 0; i--) to_come[i - 1] = max(to_come[i - 1], to_come[i]);

    i32 earlier = so_far[OWN_BUCKETS - 1], later = to_come[0], lowest_lead = keys - (i32)(SLOTS * buckets);
    least_before_and_greatest_after<THREADS>(earlier, later);
#pragma unroll
    for (u32 i = 0; i < OWN_BUCKETS; i++) {
      i32 halfway = (min(earlier, so_far[i]) + max(later, to_come[i])) >> 1;
      i32 lead = min(max(halfway, lowest_lead), 0);
      windows[first + i] = max(min(lead + (i32)(SLOTS * (first + i)), keys - (i32)SLOTS), 0);
    }
  }

  // Neighbouring threads write neighbouring 16 bytes. With under SLOTS keys, the last fills the rest of the window.
  INLINE void write_buckets(u32 keys, u32 buckets, Bucket<W> *table) const {
    constexpr u32 LENGTH = Vector<W>::LENGTH, VECTORS = sizeof(Bucket<W>) / sizeof(Vector<W>);
    Vector<W> *out = (Vector<W> *)(table + first_bucket);
    u32 word = threadIdx.x % VECTORS * LENGTH;
    const W *column = word < SLOTS ? sorted : values;
    for (u32 i = threadIdx.x; i < buckets * VECTORS; i += THREADS) {
      u32 from = windows[i / VECTORS] + word % SLOTS;
      Vector<W> vector;
#pragma unroll
      for (u32 k = 0; k < LENGTH; k++) vector.at[k] = column[min(from + k, keys - 1)];
      out[i] = vector;
    }
  }
};

// A route has `open()`, which all threads call once, `has_values()`, and `each(use)`, which yields this thread's share
// of the pairs. It brings the warp together after each: lanes that leave a loop of atomics early would run on apart.
template <class W, class Route> INLINE void build_slice(Route pairs, const Target &target) {
  __shared__ Workshop<W> workshop;
  Slice *slice = at_address<Slice>(target.slices) + blockIdx.x;
  Totals *totals = at_address<Totals>(target.totals);
  workshop.clear();
  pairs.open();
  if (blockIdx.x == 0 && threadIdx.x == 0) *at_address<Totals>(target.next_totals) = {};
  __syncthreads();

  u32 insertions = ADDED;
  pairs.each([&](Pair<W> pair) { insertions |= workshop.insert(pair.remainder); });
  bool repeats = __syncthreads_or(insertions & REPEATED);
  u32 keys = workshop.close_gaps(insertions & FELL_OFF);
  if (keys == 0 || keys > workshop.ROOM) {
    if (threadIdx.x == 0) *slice = {0, 0};
    if (threadIdx.x == 0 && keys > 0) totals->full = 1;
    return;
  }

  // The room in the table is asked for now, and not needed until the end.
  u32 buckets = workshop.buckets_for(keys, target.buckets_per_key), first_bucket = 0;
  if (threadIdx.x == 0) first_bucket = atomicAdd(&totals->buckets, buckets), atomicAdd(&totals->keys, keys);
  if (repeats) workshop.elect(pairs, keys);
  if (pairs.has_values()) workshop.take_values(pairs, repeats);
  else workshop.take_rows(pairs, repeats, keys, target.row_flip);
  workshop.place_windows(keys, buckets);
  if (threadIdx.x == 0) workshop.first_bucket = first_bucket, *slice = {first_bucket, buckets};
  __syncthreads();
  workshop.write_buckets(keys, buckets, at_address<Bucket<W>>(target.buckets));
}
