// The kernels that keep equal keys in their order, for the `Key` of the file that includes this.
// They take the same arguments as those of alone.cuh, but keys stay as they were given, and so need no spelling.
#pragma once
#include "move.cuh"
#include "stable_finish.cuh"

extern "C" __global__ void __launch_bounds__(TILE_THREADS, 2) move(Route route, KeyOrder stored, Round round) {
  move_stably<Key>(route, stored, round);
}

extern "C" __global__ void __launch_bounds__(FINISH_THREADS, 4)
    finish(Route route, const Bucket *buckets, KeyOrder stored, KeyOrder, Spellings) {
  finish_bucket_stably<FINISH_THREADS, Key>(route, buckets[blockIdx.x], stored);
}

extern "C" __global__ void __launch_bounds__(BIG_FINISH_THREADS, 2)
    finish_big(Route route, const Bucket *buckets, KeyOrder stored, KeyOrder, Spellings) {
  finish_bucket_stably<BIG_FINISH_THREADS, Key>(route, buckets[blockIdx.x], stored);
}

template <class T> INLINE void copy_run(u64 column, u64 to_column, Run run) {
  T item[SETTLE_ITEMS / SETTLE_THREADS];
#pragma unroll
  for (u32 i = 0; i < SETTLE_ITEMS / SETTLE_THREADS; i++) {
    item[i] = at_address<const T>(column)[run.start + lesser(i * SETTLE_THREADS + threadIdx.x, run.len - 1)];
  }
#pragma unroll
  for (u32 i = 0, at = threadIdx.x; i < SETTLE_ITEMS / SETTLE_THREADS; i++, at += SETTLE_THREADS) {
    if (at < run.len) at_address<T>(to_column)[run.start + at] = item[i];
  }
}

// Copies the items of a run.
extern "C" __global__ void __launch_bounds__(SETTLE_THREADS) settle(Route route, const Run *runs, KeyOrder, Spellings) {
  Run run = runs[blockIdx.x];
  copy_run<Key>(route.keys, route.to_keys, run);
  if (route.value_size == 4) copy_run<u32>(route.values, route.to_values, run);
  if (route.value_size == 8) copy_run<u64>(route.values, route.to_values, run);
}
