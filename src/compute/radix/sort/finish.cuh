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
// numbers is stable. Where the distances leave no room for that, their low bits are sorted first, and then the rest.
template <u32 THREADS, class K> struct StableFinish {
  using Sort = SharedSort<THREADS, K>;
  static constexpr u32 ITEMS = Sort::ITEMS;
  static constexpr u32 PLACE_BITS = Sort::ROOM <= 1 << 13 ? 13 : 14, KEY_BITS = 8 * sizeof(K) - PLACE_BITS;
  static_assert(Sort::ROOM <= 1 << PLACE_BITS && PLACE_BITS <= KEY_BITS, "two sorts must cover any key");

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

  static INLINE void move_items(const Route &route, Bucket bucket) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) (places() + threadIdx.x)[i * THREADS] = u32((Sort::staged() + threadIdx.x)[i * THREADS]) % (1 << PLACE_BITS);
    permute<K>(route.keys, route.to_keys, bucket);
    if (route.value_size == 4) permute<u32>(route.values, route.to_values, bucket);
    if (route.value_size == 8) permute<u64>(route.values, route.to_values, bucket);
  }

  static INLINE void prefetch_values(const Route &route, Bucket bucket) {
    const u8 *values = at_address<const u8>(route.values) + bucket.start * route.value_size;
    prefetch<THREADS, 8 * Sort::ROOM>(values, 0u, bucket.len * u32(route.value_size));
  }

  // Sorts by the distances' bits from `sorted_bits` up, or by the lowest of them. Returns up to which bit the bucket
  // is then sorted, or 0 if by all.
  static INLINE u32 sort_by_bits(const Route &route, Bucket bucket, const KeyOrder &order, u32 sorted_bits) {
    K number[ITEMS], low, high;
    Sort::load(number, at_address<const K>(route.keys) + bucket.start, bucket.len);
    make_ordinals(number, order);
    Sort::find_extent(number, low, high);

    K range = K(high - low) >> sorted_bits;
    u32 excess_bits = greater(bit_width(range), KEY_BITS) - KEY_BITS;
    K mask = excess_bits ? (K(1) << excess_bits) - 1 : ~K(0);
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) number[i] = ((K(number[i] - low) >> sorted_bits & mask) << PLACE_BITS) + threadIdx.x + i * THREADS;
    Sort::sort(number, bucket.len, 0, lesser(range, mask) << PLACE_BITS | (bucket.len - 1));
    move_items(route, bucket);
    return excess_bits;
  }

  // Inlined, this would share much with the first sort, which the compiler would then hold in registers.
  static __device__ __attribute__((noinline)) void sort_again(u64 keys, u64 values, u32 value_size, Bucket bucket, KeyOrder order, u32 sorted_bits) {
    __syncthreads();
    sort_by_bits({keys, values, keys, values, value_size}, bucket, order, sorted_bits);
  }

  static INLINE void sort(const Route &route, Bucket bucket, const KeyOrder &order) {
    prefetch_values(route, bucket);
    u32 sorted_bits = sort_by_bits(route, bucket, order, 0);
    if (sorted_bits) sort_again(route.to_keys, route.to_values, route.value_size, bucket, order, sorted_bits);
  }
};

// Block b has bucket b of the list, or without a list the bth slice of `len` items.
INLINE Bucket own_bucket(const Bucket *buckets, u32 len) {
  if (buckets) return buckets[blockIdx.x];
  u32 each = divide_up(len, gridDim.x), start = blockIdx.x * each;
  return {start, lesser(each, len - start)};
}
