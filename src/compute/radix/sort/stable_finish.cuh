// A block sorts one bucket stably, which may stay where it is.
//
// Each item's place in the bucket goes below its key's distance from the least, and any sort of such numbers is stable.
// Where the distances leave no room for that, they lose their low bits, and the few items that then tie are ordered by
// those. If keys crowd together, the places are sorted by the distances' digits instead, in a time that no keys lengthen.
#pragma once
#include "rank.cuh"
#include "shared_sort.cuh"

template <u32 THREADS, class K> struct StableFinish {
  using Sort = SharedSort<THREADS, K>;
  static constexpr u32 ITEMS = Sort::ITEMS;

  // The place that each sorted item had. They take the room of the cells' counters.
  static INLINE u16 *places() { return (u16 *)Sort::counters(); }
  static_assert(Sort::ROOM <= 1 << 15 && 2 * Sort::ROOM <= 4 * Sort::CELLS, "the places must fit");

  const K *keys;
  Bucket bucket;
  KeyOrder order;
  // The least and the greatest ordinal.
  K low, high;
  // No more for the place than the bucket needs, so that the items of one key spread over many cells.
  u32 place_bits, lost_bits;

  INLINE u32 place_of(K number) const { return u32(number) & ((1 << place_bits) - 1); }
  INLINE K distance_at(u32 place) const { return ordinal(keys[place], order) - low; }

  // Returns false if it has given up.
  INLINE bool sort_numbers() {
    K number[ITEMS];
    Sort::load(number, keys, bucket.len);
    make_ordinals(number, order);
    Sort::find_extent(number, low, high);
    place_bits = bit_width(bucket.len - 1);
    lost_bits = greater<u32>(bit_width(K(high - low)) + place_bits, 8 * sizeof(K)) - 8 * sizeof(K);
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) number[i] = (K(number[i] - low) >> lost_bits << place_bits) + threadIdx.x + i * THREADS;

    Longest longest = Sort::stage_by_cell(number, bucket.len, {0, K(high - low) >> lost_bits << place_bits | (bucket.len - 1)});
    // Wide keys have so many digits that merging is quicker.
    if (longest == Longest::Crowded && (sizeof(K) == 4 || lost_bits > 0)) return false;
    Sort::sort_cells(bucket.len, longest);
    return true;
  }

  INLINE void list_places() const {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) (places() + threadIdx.x)[i * THREADS] = place_of((Sort::staged() + threadIdx.x)[i * THREADS]);
  }

  // A tie word takes the place of each sorted number: its place, above that the bits that it lost if it ties with a
  // neighbour, and on top whether it ties with the next.
  static constexpr u32 TIES_WITH_NEXT = 1u << 31;
  static INLINE u32 *tie_words() { return (u32 *)Sort::staged(); }

  INLINE void write_tie_words() const {
    u32 word[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      u32 last = bucket.len - 1, at = lesser(i * THREADS + threadIdx.x, last);
      K own = Sort::staged()[at];
      bool with_next = at < last && (own ^ Sort::staged()[lesser(at + 1, last)]) >> place_bits == 0;
      bool with_previous = at > 0 && (own ^ Sort::staged()[greater(at, 1u) - 1]) >> place_bits == 0;
      u32 lost = u32(distance_at(with_next || with_previous ? place_of(own) : 0)) & ((1 << lost_bits) - 1);
      word[i] = (with_next ? TIES_WITH_NEXT : 0) | lost << place_bits | place_of(own);
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) (tie_words() + threadIdx.x)[i * THREADS] = word[i];
    __syncthreads();
  }

  static INLINE bool goes_after(u32 word, u32 other) { return (word & ~TIES_WITH_NEXT) > (other & ~TIES_WITH_NEXT); }

  // Lists the places, with ties in order. Returns false if some are long, unless all are in order as they stand, as ties
  // of equal keys are.
  INLINE bool break_ties() const {
    write_tie_words();
    const u32 *words = tie_words();
    bool is_out_of_order = false, has_long_tie = false;
#pragma unroll 6
    for (u32 at = threadIdx.x; at < bucket.len; at += THREADS) {
      places()[at] = place_of(words[at]);
      is_out_of_order |= words[at] & TIES_WITH_NEXT && goes_after(words[at], words[lesser(at + 1, bucket.len - 1)]);
    }
    if (!__syncthreads_or(is_out_of_order)) return true;
#pragma unroll 1
    for (u32 at = threadIdx.x; at < bucket.len; at += THREADS) {
      u32 own = words[at], first = at, last = at, to = at;
      while (first > 0 && words[first - 1] & TIES_WITH_NEXT && last - first < MOST_TIED) to -= goes_after(words[--first], own);
      while (words[last] & TIES_WITH_NEXT && last - first < MOST_TIED) to += goes_after(own, words[++last]);
      if (last - first == MOST_TIED) has_long_tie = true;
      else if (to != at) places()[to] = place_of(own);
    }
    return !__syncthreads_or(has_long_tie);
  }

  // Lists the places by stable passes over the distances' digits, one word of the distances at a time.
  // Inlined, it would share much with the first try, which the compiler would then hold in registers.
  static __device__ __attribute__((noinline)) void sort_by_digits(const K *keys, u32 len, KeyOrder order, K low, u32 bits) {
    constexpr u32 COUNTERS = THREADS / WARP * DIGITS;
    static_assert(6 * Sort::ROOM + 4 * COUNTERS <= 4 * Sort::CELLS + sizeof(K) * Sort::ROOM, "all must fit");
    u32 *counters = (u32 *)(places() + Sort::ROOM), *words = counters + COUNTERS;
    auto stage_words = [&](u32 shift) {
#pragma unroll 12
      for (u32 at = threadIdx.x; at < Sort::ROOM; at += THREADS) {
        K distance = ordinal(keys[lesser(at, len - 1)], order) - low;
        words[at] = at < len ? u32(distance >> shift) : ~0u;
        if (shift == 0) places()[at] = at;
      }
      __syncthreads();
    };
    __syncthreads();
#pragma unroll 1
    for (u32 shift = 0; shift == 0 || shift < bits; shift += 8) {
      if (shift % 32 == 0) stage_words(shift);
      u32 slots[ITEMS];
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) slots[i] = (words[places()[in_rows<ITEMS>(i)]] >> shift % 32) % DIGITS;
      rank_in_warps(slots, counters);
      rank_in_block<THREADS>(slots, counters);
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) slots[i] = slots[i] << 16 | places()[in_rows<ITEMS>(i)];
      __syncthreads();
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) places()[slots[i] >> 16] = u16(slots[i]);
      __syncthreads();
    }
  }

  // Calls `write` with the index of each item, so that a warp writes whole sectors.
  template <class Write> INLINE void for_each_item(Write write) const {
#pragma unroll 6
    for (i32 at = threadIdx.x - bucket.start % WARP; at < i32(bucket.len); at += THREADS) {
      if (at >= 0) write(at);
    }
  }

  // Brings one column into the order of the places, by way of the room that the numbers had.
  template <class T> INLINE void permute(u64 column, u64 to_column) const {
    constexpr u32 LOADS = (ITEMS + 1) / 2;
    const T *from = at_address<const T>(column) + bucket.start;
    T *to = at_address<T>(to_column) + bucket.start, *staged = (T *)Sort::staged();
    __syncthreads();
#pragma unroll 1
    for (u32 first = threadIdx.x; first < bucket.len; first += LOADS * THREADS) {
      T item[LOADS];
#pragma unroll
      for (u32 i = 0; i < LOADS; i++) item[i] = from[lesser(first + i * THREADS, bucket.len - 1)];
#pragma unroll
      for (u32 i = 0; i < LOADS; i++) {
        if (first + i * THREADS < bucket.len) (staged + first)[i * THREADS] = item[i];
      }
    }
    __syncthreads();
    for_each_item([&](i32 at) { to[at] = staged[places()[at]]; });
  }

  // Zeros and NaNs have bits that their ordinals do not keep.
  INLINE bool numbers_give_keys() const {
    K zero = ordinal(K(0), order);
    return lost_bits == 0 && !(order.is_float && (high == ~K(0) || (low <= zero && zero <= high)));
  }

  INLINE void write_keys(u64 to_keys) const {
    K *to = at_address<K>(to_keys) + bucket.start;
    for_each_item([&](i32 at) {
      K own = low + (Sort::staged()[at] >> place_bits);
      to[at] = order.is_float ? key_of<true>(own, K(order.flip)) : key_of<false>(own, K(order.flip));
    });
  }
};

template <u32 THREADS, class K> INLINE void finish_bucket_stably(const Route &route, Bucket bucket, const KeyOrder &order) {
  using Finish = StableFinish<THREADS, K>;
  Finish finish{at_address<const K>(route.keys) + bucket.start, bucket, order};
  const u8 *values = at_address<const u8>(route.values) + bucket.start * route.value_size;
  prefetch<THREADS, 8 * Finish::Sort::ROOM>(values, 0u, bucket.len * u32(route.value_size));

  bool is_sorted = finish.sort_numbers();
  if (is_sorted && finish.lost_bits == 0) finish.list_places();
  else if (is_sorted) is_sorted = finish.break_ties();
  if (!is_sorted) Finish::sort_by_digits(finish.keys, bucket.len, order, finish.low, bit_width(K(finish.high - finish.low)));

  if (is_sorted && finish.numbers_give_keys()) finish.write_keys(route.to_keys);
  else finish.template permute<K>(route.keys, route.to_keys);
  if (route.value_size == 4) finish.template permute<u32>(route.values, route.to_values);
  if (route.value_size == 8) finish.template permute<u64>(route.values, route.to_values);
}
