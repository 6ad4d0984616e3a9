// What the threads of a block do together. All of them must make each call.
#pragma once
#include "device/warp.cuh"

// The shared memory whose size the launch gives.
extern __shared__ __align__(16) u8 dynamic_shared_bytes[];
template <class T> INLINE T *dynamic_shared() { return (T *)dynamic_shared_bytes; }

// The items at an address in device memory, as a struct of tuning.rs holds it.
template <class T> INLINE T *at_address(u64 address) {
#ifdef __CUDA_ARCH__
  return (T *)__cvta_global_to_generic(address);
#else
  return (T *)address;
#endif
}

// Asks for COUNT items from `start` on to be brought into the L2, as far as there are `len`. Blocks that load, work and
// store by turns fall into step and leave the memory idle, unless each fetches the input of the one to take its place.
template <u32 THREADS, u32 COUNT, class T, class Index> INLINE void prefetch(const T *items, Index start, Index len) {
  constexpr u32 LINE = 128 / sizeof(T);
#pragma unroll
  for (u32 first = 0; first < COUNT; first += THREADS * LINE) {
    u32 at = first + threadIdx.x * LINE;
    if (at < COUNT && start + at < len) prefetch_line(items + (start + at));
  }
}

// The sum of the values of the threads before this one; `total` gets the whole block's.
template <u32 THREADS, class T> INLINE T block_exclusive_sum(T value, T &total) {
  __shared__ T of_warp[THREADS / WARP];
  T inclusive = warp_inclusive_sum(value);
  __syncthreads();  // An earlier call may still be reading.
  if (lane_index() == WARP - 1) of_warp[warp_index()] = inclusive;
  __syncthreads();
  T own = lane_index() < THREADS / WARP ? of_warp[lane_index()] : T(0);
  T warps = warp_inclusive_sum(own);
  total = shuffle(warps, WARP - 1);
  return shuffle(warps - own, warp_index()) + inclusive - value;
}

// True in the one block that gets here last, which then sees what all others wrote before their
// call, if it loads with __ldcg. `arrivals` starts at 0 and is left at 0.
INLINE bool is_last_block(u32 *arrivals) {
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    if (last) __threadfence();
  }
  __syncthreads();
  return last;
}

// Lets a kernel launched as `overlapping` after this one take its place on the GPU, and wait there.
INLINE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// For a kernel launched as `overlapping`: waits until the kernel before it has ended.
INLINE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
