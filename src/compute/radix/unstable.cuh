// The kernels that sort keys alone, for the `Key` and `IS_FLOAT` of the file that includes this.
// Each kind of key is a module of its own, so that the driver compiles only the one in use.
#pragma once
#include "bucket.cuh"
#include "split.cuh"

// gpu/unstable.rs has the same numbers.
constexpr u32 SPLIT_THREADS = 1024, SPLIT_ITEMS = 64 / sizeof(Key);
constexpr u32 BUCKET_THREADS = 256, BUCKET_ITEMS = sizeof(Key) == 4 ? 23 : 17, BUCKET_BINS_EACH = sizeof(Key) == 4 ? 20 : 12;

extern "C" __global__ void __launch_bounds__(SURVEY_THREADS, 1)
    survey(const Key *keys, u32 len, Scale scale, u32 bins, u32 each, u32 bucket_len, Survey *found, u32 *counts, u32 *cursors,
           u32 *starts, Segment *segments) {
  survey_keys<BUCKET_THREADS * BUCKET_ITEMS, IS_FLOAT>(keys, len, scale, bins, each, bucket_len, SPLIT_THREADS * SPLIT_ITEMS,
                                                      found, counts, cursors, starts, segments);
}

extern "C" __global__ void __launch_bounds__(SPLIT_THREADS, 2)
    split(const Key *keys, Key *to, u32 len, Scale scale, u32 bins, const Tile *tiles, u32 *cursors, u32 ahead) {
  split_tile<SPLIT_THREADS, SPLIT_ITEMS, IS_FLOAT>(keys, to, len, scale, bins, tiles, cursors, ahead);
}

extern "C" __global__ void __launch_bounds__(SURVEY_THREADS, 2)
    count(const Key *keys, Scale scale, u32 bins, u32 parts, const Segment *segments, u32 *cursors) {
  count_buckets<IS_FLOAT>(keys, scale, bins, parts, segments, cursors);
}

extern "C" __global__ void __launch_bounds__(COUNTERS)
    place(const Segment *segments, Survey *found, u32 *cursors, u32 *starts, Tile *tiles) {
  place_buckets(segments, SPLIT_THREADS * SPLIT_ITEMS, found, cursors, starts, tiles);
}

extern "C" __global__ void __launch_bounds__(BUCKET_THREADS, 4) finish(const Key *keys, Key *to, const u32 *starts, u64 flip) {
  sort_bucket<BUCKET_THREADS, BUCKET_ITEMS, BUCKET_BINS_EACH, IS_FLOAT>(keys, to, starts, Key(flip));
}
