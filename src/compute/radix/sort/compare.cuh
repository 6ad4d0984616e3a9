// Ranks a few thousand ordinals by comparing each with each, which the whole GPU does in a time that no keys lengthen.
#pragma once
#include "order.cuh"

// Takes 1 from `count` if a < b, by the borrow of a subtraction: two instructions where a comparison takes three.
INLINE void count_down_if_less(u32 &count, u32 a, u32 b) {
#ifdef __CUDA_ARCH__
  asm("{ .reg .u32 unused; sub.cc.u32 unused, %1, %2; subc.u32 %0, %0, 0; }" : "+r"(count) : "r"(a), "r"(b));
#else
  count -= a < b;
#endif
}
INLINE void count_down_if_less(u32 &count, u64 a, u64 b) { count -= a < b; }

// How many of a row's 32 ordinals go before this lane's, which is in row `own_row`. Ties go by place.
template <class K> INLINE u32 count_before(const K *ordinals, u32 row, K own, u32 own_row) {
  auto for_each = [&](auto see) {
#pragma unroll
    for (u32 i = 0; i < WARP; i += Vector<K>::LENGTH) {
      Vector<K> some = *(const Vector<K> *)(ordinals + i);
#pragma unroll
      for (u32 j = 0; j < Vector<K>::LENGTH; j++) see(some.at[j], i + j);
    }
  };
  u32 left = WARP;
  if (row > own_row) {
    for_each([&](K other, u32) { count_down_if_less(left, other, own); });
    return WARP - left;
  }
  if (row < own_row) for_each([&](K other, u32) { count_down_if_less(left, own, other); });
  else for_each([&](K other, u32 lane) { left -= own < other || (own == other && lane >= lane_index()); });
  return left;
}

// The block has just written `rows` of ordinals to shared memory. Each warp gets the ranks among them of row `own_row`.
template <u32 THREADS, class K> INLINE u32 rank_row(const K *ordinals, u32 rows, u32 own_row) {
  __shared__ u32 ranks[WARP];
  if (threadIdx.x < WARP) ranks[threadIdx.x] = 0;
  __syncthreads();
  K own = ordinals[own_row * WARP + lane_index()];
  u32 before = 0;
  for (u32 row = warp_index(); row < rows; row += THREADS / WARP) before += count_before(ordinals + row * WARP, row, own, own_row);
  atomicAdd(ranks + lane_index(), before);
  __syncthreads();
  return ranks[lane_index()];
}
