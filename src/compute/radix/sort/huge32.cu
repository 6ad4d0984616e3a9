// Finishes big buckets of 32-bit keys with a whole multiprocessor each.
#include "finish.cuh"
#include "stable_finish.cuh"

extern "C" __global__ void __launch_bounds__(HUGE_FINISH_THREADS, 1)
    finish_alone(Route route, const Bucket *buckets, KeyOrder stored, KeyOrder order, Spellings spellings) {
  const u32 *keys = at_address<const u32>(route.keys);
  finish_keys<HUGE_FINISH_THREADS>(keys, at_address<u32>(route.to_keys), buckets[blockIdx.x], stored, order, spellings);
}

extern "C" __global__ void __launch_bounds__(HUGE_FINISH_THREADS, 1)
    finish_stably(Route route, const Bucket *buckets, KeyOrder stored, KeyOrder, Spellings) {
  finish_bucket_stably<HUGE_FINISH_THREADS, u32>(route, buckets[blockIdx.x], stored);
}
