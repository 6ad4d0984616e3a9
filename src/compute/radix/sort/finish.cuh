// A block sorts one bucket, which may stay where it is.
#pragma once
#include "shared_sort.cuh"

// Calls `write(at)` for each of `len` items that go to `start` on, so that a warp writes whole sectors.
template <u32 THREADS, u32 ITEMS, class Write> INLINE void write_aligned(u32 start, u32 len, Write write) {
  i32 first = threadIdx.x - start % WARP, left = len - first;
#pragma unroll
  for (i32 i = 0; i <= ITEMS; i++) {
    if (i * i32(THREADS) < left && (i > 0 || first >= 0)) write(first + i * i32(THREADS));
  }
}

// For keys alone, of which equal ones look alike. `stored` says how they lie now, and `order` how they are to be written.
template <u32 THREADS, class K>
INLINE void finish_keys(const K *keys, K *to, Bucket bucket, KeyOrder stored, KeyOrder order, Spellings spellings) {
  using Sort = SharedSort<THREADS, K>;
  keys += bucket.start, to += bucket.start;
  K number[Sort::ITEMS], low, high;
  Sort::load(number, keys, bucket.len);
  make_ordinals(number, stored);
  Sort::find_extent(number, low, high);
  Sort::sort(number, bucket.len, low, high);
  if (order.is_float) {
    write_aligned<THREADS, Sort::ITEMS>(bucket.start, bucket.len, [&](i32 at) { to[at] = spell(Sort::staged()[at], order, spellings); });
  } else {
    write_aligned<THREADS, Sort::ITEMS>(bucket.start, bucket.len, [&](i32 at) { to[at] = Sort::staged()[at] ^ K(order.flip); });
  }
}

// Sorts stably. Each item's place in the bucket goes below its key's distance from the least, and any sort of such
// numbers is stable. Where the distances leave no room for that, they lose their low bits, and the few items that then
// tie are ordered by their keys. If many do, the bucket is sorted by the low bits first, and then again.
template <u32 THREADS, class K> struct StableFinish {
  using Sort = SharedSort<THREADS, K>;
  static constexpr u32 ITEMS = Sort::ITEMS;
  static_assert(Sort::ROOM <= 1 << 16, "places must fit half of a key, so that two sorts cover any");

  // No more than the bucket needs, so that the items of one key spread over many cells.
  static INLINE u32 place_bits(u32 len) { return bit_width(len - 1); }
  static INLINE u32 place_of(K number, u32 len) { return u32(number) & ((1 << place_bits(len)) - 1); }

  // The place that each sorted item had. They take the counters' room, which frees that of the numbers for a column.
  static INLINE u16 *places() { return (u16 *)Sort::counters(); }
  static_assert(2 * Sort::ROOM <= 4 * Sort::CELLS, "the places must fit");

  template <class T> static INLINE void permute(u64 column, u64 to_column, Bucket bucket) {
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
#pragma unroll 6
    for (i32 at = threadIdx.x - bucket.start % WARP; at < i32(bucket.len); at += THREADS) {
      if (at >= 0) to[at] = staged[places()[at]];
    }
  }

  static INLINE void move_items(const Route &route, Bucket bucket, bool keys_too) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) (places() + threadIdx.x)[i * THREADS] = place_of((Sort::staged() + threadIdx.x)[i * THREADS], bucket.len);
    if (keys_too) permute<K>(route.keys, route.to_keys, bucket);
    if (route.value_size == 4) permute<u32>(route.values, route.to_values, bucket);
    if (route.value_size == 8) permute<u64>(route.values, route.to_values, bucket);
  }

  // What the numbers say of the keys.
  struct Extent {
    K low, high;
    bool lost_bits;

    // Then the numbers have all that there is to know.
    INLINE bool gives_keys(const KeyOrder &order) const {
      K zero = ordinal(K(0), order);
      return !lost_bits && !(order.is_float && (high == ~K(0) || (low <= zero && zero <= high)));
    }
  };

  static INLINE void write_keys(const Route &route, Bucket bucket, K low, const KeyOrder &order) {
    K *to = at_address<K>(route.to_keys) + bucket.start;
#pragma unroll 6
    for (i32 at = threadIdx.x - bucket.start % WARP; at < i32(bucket.len); at += THREADS) {
      K own = low + (Sort::staged()[greater(at, 0)] >> place_bits(bucket.len));
      if (at >= 0) to[at] = order.is_float ? key_of<true>(own, K(order.flip)) : key_of<false>(own, K(order.flip));
    }
  }

  static INLINE void prefetch_values(const Route &route, Bucket bucket) {
    const u8 *values = at_address<const u8>(route.values) + bucket.start * route.value_size;
    prefetch<THREADS, 8 * Sort::ROOM>(values, 0u, bucket.len * u32(route.value_size));
  }

  // Sorts the numbers of the distances' leading bits, or of the bits that those leave out.
  static INLINE Extent sort_numbers(const K *keys, u32 len, const KeyOrder &order, bool of_low_bits) {
    K number[ITEMS], low, high;
    Sort::load(number, keys, len);
    make_ordinals(number, order);
    Sort::find_extent(number, low, high);

    u32 key_bits = 8 * sizeof(K) - place_bits(len);
    u32 low_bits = greater(bit_width(K(high - low)), key_bits) - key_bits, shift = of_low_bits ? 0 : low_bits;
    K mask = of_low_bits ? (K(1) << low_bits) - 1 : ~K(0), greatest = of_low_bits ? mask : K(high - low) >> shift;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) number[i] = ((K(number[i] - low) >> shift & mask) << place_bits(len)) + threadIdx.x + i * THREADS;
    Sort::sort(number, len, 0, greatest << place_bits(len) | (len - 1));
    return {low, high, low_bits > 0};
  }

  // The sorted numbers, among which some may tie in the leading bits of their keys.
  struct Ties {
    const K *keys;
    u32 len;
    KeyOrder order;

    INLINE bool with_next(u32 at) const { return at + 1 < len && (Sort::staged()[at] ^ Sort::staged()[at + 1]) >> place_bits(len) == 0; }
    INLINE K ordinal_of(K number) const { return ordinal(keys[place_of(number, len)], order); }

    // Says the same as `with_next`, but holds still while numbers move. It takes the counters' room.
    static INLINE bool *marks() { return (bool *)Sort::counters(); }

    // An insertion sort of the tie that starts at `first`, unless it is too long.
    INLINE bool break_one(u32 first) const {
      u32 end = first + 2;
      while (marks()[end - 1]) {
        if (++end - first > MOST_TIED) return false;
      }
      for (u32 next = first + 1; next < end; next++) {
        K number = Sort::staged()[next], own = ordinal_of(number);
        u32 at = next;
        for (; at > first && ordinal_of(Sort::staged()[at - 1]) > own; at--) Sort::staged()[at] = Sort::staged()[at - 1];
        Sort::staged()[at] = number;
      }
      return true;
    }

    // Returns whether all is then in order. A long tie may be so already, as one of equal keys is.
    INLINE bool break_all() const {
      static_assert(ITEMS <= 32, "a bit for each item");
      u32 tied = 0;
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) tied |= u32(marks()[i * THREADS + threadIdx.x] = with_next(i * THREADS + threadIdx.x)) << i;
      __syncthreads();
      bool has_long_tie = false, is_out_of_order = false;
      for (u32 left = tied; left; left &= left - 1) {
        u32 at = (__ffs(left) - 1) * THREADS + threadIdx.x;
        if (at == 0 || !marks()[at - 1]) has_long_tie |= !break_one(at);
      }
      if (!__syncthreads_or(has_long_tie)) return true;
      for (; tied; tied &= tied - 1) {
        u32 at = (__ffs(tied) - 1) * THREADS + threadIdx.x;
        is_out_of_order |= ordinal_of(Sort::staged()[at]) > ordinal_of(Sort::staged()[at + 1]);
      }
      return !__syncthreads_or(is_out_of_order);
    }
  };

  // Inlined, this would share much with the first sort, which the compiler would then hold in registers.
  static __device__ __attribute__((noinline)) void sort_and_move(Route route, Bucket bucket, KeyOrder order, bool of_low_bits) {
    __syncthreads();
    sort_numbers(at_address<const K>(route.keys) + bucket.start, bucket.len, order, of_low_bits);
    move_items(route, bucket, true);
  }

  static INLINE void sort(const Route &route, Bucket bucket, const KeyOrder &order) {
    const K *keys = at_address<const K>(route.keys) + bucket.start;
    prefetch_values(route, bucket);
    Extent extent = sort_numbers(keys, bucket.len, order, false);
    if (extent.gives_keys(order)) write_keys(route, bucket, extent.low, order);
    if (!extent.lost_bits || Ties{keys, bucket.len, order}.break_all()) return move_items(route, bucket, !extent.gives_keys(order));
    sort_and_move(route, bucket, order, true);
    sort_and_move({route.to_keys, route.to_values, route.to_keys, route.to_values, route.value_size}, bucket, order, false);
  }
};
