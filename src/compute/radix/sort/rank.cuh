// The stable order of a block's items by one 8-bit digit.
#pragma once
#include "order.cuh"

// The lanes whose digit equals this one's. Eight votes take the same time whatever the digits
// are, where atomics slow down on equal ones and `match.any` on different ones.
INLINE u32 lanes_alike(u32 digit) {
  u32 alike = ALL_LANES;
#pragma unroll
  for (u32 bit = 1; bit < DIGITS; bit *= 2) {
    u32 same;
#ifdef __CUDA_ARCH__
    asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                 " vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                 : "=r"(same) : "r"(digit), "r"(bit));
#else
    same = __ballot_sync(ALL_LANES, digit & bit) ^ (digit & bit ? 0 : ALL_LANES);
#endif
    alike &= same;
  }
  return alike;
}

// Which item of the block a thread's item `i` is: each warp holds consecutive rows of 32.
template <u32 ITEMS> INLINE u32 in_rows(u32 i) { return (warp_index() * ITEMS + i) * WARP + lane_index(); }

// Replaces each digit in `slots` by its rank within the warp, above the digit's 8 bits.
// `counters` has DIGITS words for each warp.
template <u32 ITEMS> INLINE void rank_in_warps(u32 (&slots)[ITEMS], u32 *counters) {
  u32 *own = counters + warp_index() * DIGITS;
  u32 first = shuffle(slots[0], 0), differing = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) differing |= slots[i] ^ first;
#pragma unroll
  for (u32 i = 0; i < DIGITS / 4; i += WARP) ((Vector<u32> *)own)[i + lane_index()] = {};
  __syncwarp();
  if (__all_sync(ALL_LANES, differing == 0)) {
    if (lane_index() == 0) own[first] = ITEMS * WARP;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) slots[i] += (i * WARP + lane_index()) * DIGITS;
    return;
  }
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    u32 alike = lanes_alike(slots[i]);
    u32 rank = own[slots[i]] + __popc(alike & lanes_below());
    __syncwarp();
    if (alike >> lane_index() == 1) own[slots[i]] = rank + 1;
    __syncwarp();
    slots[i] += rank * DIGITS;
  }
}

// Turns what `rank_in_warps` left in `slots` into places in the block. Thread d gets where digit d starts.
template <u32 THREADS, u32 ITEMS> INLINE u32 rank_in_block(u32 (&slots)[ITEMS], u32 *counters) {
  static_assert(THREADS >= DIGITS, "a thread for each digit");
  u32 count = 0, total;
  __syncthreads();
  if (threadIdx.x < DIGITS) {
#pragma unroll
    for (u32 warp = 0; warp < THREADS / WARP; warp++) count += counters[warp * DIGITS + threadIdx.x];
  }
  u32 start = block_exclusive_sum<THREADS>(count, total);
  if (threadIdx.x < DIGITS) {
    u32 next = start;
#pragma unroll
    for (u32 warp = 0; warp < THREADS / WARP; warp++) {
      u32 &counter = counters[warp * DIGITS + threadIdx.x], counted = counter;
      counter = next;
      next += counted;
    }
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) slots[i] = counters[warp_index() * DIGITS + slots[i] % DIGITS] + slots[i] / DIGITS;
  return start;
}
