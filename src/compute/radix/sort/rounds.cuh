// The kernels that lay out a round, for the `Key` of the file that includes this.
#pragma once
#include "count.cuh"
#include "plan.cuh"

extern "C" __global__ void __launch_bounds__(SAMPLE_THREADS, 2)
    sample(const Key *keys, u32 len, KeyOrder order, Round round, Lists lists, u32 seed) {
  sample_all(keys, len, order, round, lists, seed);
}

extern "C" __global__ void __launch_bounds__(FINISH_THREADS, 2)
    plan(const Key *keys, KeyOrder stored, Round round, Lists lists, u32 seed) {
  plan_segment(keys, stored, round, lists, seed);
}

extern "C" __global__ void __launch_bounds__(TILE_THREADS, 3) count(const Key *keys, KeyOrder stored, Round round, Lists lists) {
  count_chunk(keys, stored, round, lists);
}

extern "C" __global__ void __launch_bounds__(SCAN_THREADS) scan(Round round) { scan_chunks(round); }

extern "C" __global__ void __launch_bounds__(MOST_BINS) place(Round round, Lists lists) { place_bins<Key>(round, lists); }
