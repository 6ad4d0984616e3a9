// Sorts short arrays stably: an item's place is the number of items that go before it.
#include "order.cuh"

template <class K> INLINE void move_item(const Route &route, u32 from, u32 to) {
  at_address<K>(route.to_keys)[to] = at_address<const K>(route.keys)[from];
  if (route.value_size == 4) at_address<u32>(route.to_values)[to] = at_address<const u32>(route.values)[from];
  if (route.value_size == 8) at_address<u64>(route.to_values)[to] = at_address<const u64>(route.values)[from];
}

// A warp holds one item against all the others.
template <class K> INLINE void compare_all(const Route &route, u32 len, KeyOrder order) {
  __shared__ K ordinals[MOST_COMPARED];
  u32 item = blockIdx.x * (COMPARE_THREADS / WARP) + warp_index(), before = 0;
  if (lane_index() == 0 && item < len && route.value_size) prefetch_line(at_address<const u8>(route.values) + item * route.value_size);
#pragma unroll
  for (u32 first = 0; first < MOST_COMPARED; first += COMPARE_THREADS) {
    u32 at = first + threadIdx.x;
    ordinals[at] = ordinal(at_address<const K>(route.keys)[lesser(at, len - 1)], order);
  }
  __syncthreads();
  if (item >= len) return;
  K own = ordinals[item];
#pragma unroll 8
  for (u32 at = lane_index(); at < len; at += WARP) before += ordinals[at] < own || (ordinals[at] == own && at < item);
  before = warp_sum(before);
  if (lane_index() == 0) move_item<K>(route, item, before);
}

// The items lie in sorted slices, as many as the block has warps. A block takes 32 items, and warp s searches slice s.
template <class K> INLINE void merge_slices(const Route &route, u32 len, KeyOrder order) {
  __shared__ u32 before[MOST_MERGED][WARP];
  const K *keys = at_address<const K>(route.keys);
  u32 slices = blockDim.x / WARP, each = divide_up(len, slices), item = blockIdx.x * WARP + lane_index();
  K own = ordinal(keys[lesser(item, len - 1)], order);
  u32 first = warp_index() * each, least = first, most = lesser(first + each, len);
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
  extern "C" __global__ void __launch_bounds__(COMPARE_THREADS) compare_##bytes(Route route, u32 len, KeyOrder order) { \
    compare_all<K>(route, len, order); \
  } \
  extern "C" __global__ void __launch_bounds__(MOST_MERGED * WARP) merge_##bytes(Route route, u32 len, KeyOrder order) { \
    merge_slices<K>(route, len, order); \
  }
KERNELS(4, u32)
KERNELS(8, u64)
