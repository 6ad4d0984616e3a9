// Sorts short arrays stably: an item's place is the number of items that go before it.
#include "compare.cuh"

template <class K> INLINE void move_item(const Route &route, u32 from, u32 to) {
  at_address<K>(route.to_keys)[to] = at_address<const K>(route.keys)[from];
  if (route.value_size == 4) at_address<u32>(route.to_values)[to] = at_address<const u32>(route.values)[from];
  if (route.value_size == 8) at_address<u64>(route.to_values)[to] = at_address<const u64>(route.values)[from];
}

// Sorts each slice of `slice_len` items, a multiple of 32. A block ranks one row of its slice.
template <class K> INLINE void sort_slices(const Route &route, u32 len, u32 slice_len, KeyOrder order) {
  K *ordinals = dynamic_shared<K>();
  u32 item = blockIdx.x * WARP + threadIdx.x, first = blockIdx.x * WARP / slice_len * slice_len;
  u32 own_len = lesser(slice_len, len - first), rows = divide_up(own_len, WARP);
  const K *keys = at_address<const K>(route.keys) + first;
  if (threadIdx.x == 0 && route.value_size) prefetch_line(at_address<const u8>(route.values) + item * route.value_size);
#pragma unroll 4
  for (u32 at = threadIdx.x; at < rows * WARP; at += COMPARE_THREADS) {
    K own = ordinal(keys[lesser(at, own_len - 1)], order);
    ordinals[at] = at < own_len ? own : ~K(0);
  }
  u32 rank = rank_row<COMPARE_THREADS>(ordinals, rows, blockIdx.x - first / WARP);
  if (threadIdx.x < WARP && item < len) move_item<K>(route, item, first + rank);
}

// The items lie in sorted slices, as many as the block has warps. A block takes 32 items, and warp s searches slice s.
template <class K> INLINE void merge_slices(const Route &route, u32 len, u32 slice_len, KeyOrder order) {
  __shared__ u32 before[MOST_MERGED][WARP];
  const K *keys = at_address<const K>(route.keys);
  u32 slices = blockDim.x / WARP, item = blockIdx.x * WARP + lane_index();
  K own = ordinal(keys[lesser(item, len - 1)], order);
  u32 first = warp_index() * slice_len, least = first, most = lesser(first + slice_len, len);
  while (least < most) {
    u32 middle = (least + most) / 2;
    K other = ordinal(keys[middle], order);
    if (other < own || (other == own && middle < item)) least = middle + 1;
    else most = middle;
  }
  before[warp_index()][lane_index()] = least - first;
  __syncthreads();
  if (warp_index() > 0 || item >= len) return;
  u32 place = 0;
  for (u32 slice = 0; slice < slices; slice++) place += before[slice][lane_index()];
  move_item<K>(route, item, place);
}

#define KERNELS(bytes, K) \
  extern "C" __global__ void __launch_bounds__(COMPARE_THREADS) compare_##bytes(Route route, u32 len, u32 slice_len, KeyOrder order) { \
    sort_slices<K>(route, len, slice_len, order); \
  } \
  extern "C" __global__ void __launch_bounds__(MOST_MERGED * WARP) merge_##bytes(Route route, u32 len, u32 slice_len, KeyOrder order) { \
    merge_slices<K>(route, len, slice_len, order); \
  }
KERNELS(4, u32)
KERNELS(8, u64)
