// The kernels of the even splits, for the `Key` and `IS_FLOAT` of the file that includes this.
// Each kind of key is a module of its own, so that the driver compiles only the one in use.
#pragma once
#include "split.cuh"
#include "survey.cuh"

extern "C" __global__ void __launch_bounds__(EVEN_THREADS, 1) survey(const Key *keys, Scale scale, EvenPlan plan, Lists lists) {
  survey_keys<IS_FLOAT>(keys, scale, plan, lists);
}

extern "C" __global__ void __launch_bounds__(EVEN_THREADS, 2)
    split(const Key *keys, Key *to, Scale scale, EvenPlan plan, u32 is_second, u32 ahead) {
  split_tile<IS_FLOAT>(keys, to, scale, plan, is_second, ahead);
}

extern "C" __global__ void __launch_bounds__(EVEN_THREADS, 2) count(const Key *keys, Scale scale, EvenPlan plan) {
  count_buckets<IS_FLOAT>(keys, scale, plan);
}

extern "C" __global__ void __launch_bounds__(EVEN_THREADS) place(EvenPlan plan, Lists lists) { place_buckets<Key>(plan, lists); }

// Sets `differs`, in the host's memory, unless every key has the bits of the first.
extern "C" __global__ void __launch_bounds__(EVEN_THREADS, 2) find_difference(const Key *keys, u32 len, u32 *differs) {
  Key first = keys[0], differing = 0;
  for_each_key(keys, 0, len, blockIdx.x, gridDim.x, [&](const auto &some) {
#pragma unroll
    for (Key key : some) differing |= key ^ first;
  });
  if (__syncthreads_or(differing != 0) && threadIdx.x == 0) *differs = 1;
}
