// A block sorts one bucket of keys alone, which may stay where it is.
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
