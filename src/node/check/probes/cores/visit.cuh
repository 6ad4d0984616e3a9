// What all tests of the multiprocessors share. Each SM runs one block, and every warp does the same work, so every
// warp of the GPU must give the same answer. visit.rs is the host's side.
#pragma once
#include "device/block.cuh"
#include "tuning.cuh"

constexpr u32 LANE_WORDS = ANSWER_WORDS / WARP;

#ifdef __CUDA_ARCH__
INLINE u32 multiprocessor() {
  u32 id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

// Not cycles, since each cluster of SMs has a clock of its own, which may be the slow part.
INLINE u32 nanoseconds() {
  u32 now;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now)::"memory");
  return now;
}
#endif

// Gives `work` its warp's answer to fill in, and records where and for how long it ran.
template <class Work> INLINE void visit(Visit *visits, Work work) {
  Visit &own = visits[blockIdx.x];
  u32 start = threadIdx.x == 0 ? nanoseconds() : 0;
  __syncthreads();
  work(own.answers + warp_index() * ANSWER_WORDS);
  __syncthreads();
  if (threadIdx.x == 0) {
    own.nanoseconds = nanoseconds() - start;
    own.multiprocessor = multiprocessor();
  }
}

// A bijection in either argument, so that one wrong value always changes the signature. The rotation keeps wrong
// signs from cancelling in pairs.
INLINE u32 fold(u32 signature, u32 value) { return __funnelshift_l(signature, signature, 5) * FOLD_FACTOR + value; }
