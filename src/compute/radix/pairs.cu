// Finishes a stable sort of pairs whose integer keys are in order of their leading bits.
//
// The keys of a bucket share those bits. That leaves room for each pair's place in the bucket
// below the rest of its key, and any sort of such numbers is stable.
#include "bucket.cuh"

// gpu/stable.rs has the same numbers and struct.
constexpr u32 THREADS = 256, ITEMS = 19, BINS_EACH = 12, PLACE_BITS = 13;

// Bucket b has the keys whose ordinals are from `base + (b << shift)` on.
struct Buckets {
  u64 flip, base;
  u32 shift, count;
};

template <class K> INLINE u32 bucket_start(const K *keys, u32 len, const Buckets &buckets, u32 bucket) {
  u32 low = 0, high = len;
  while (low < high) {
    u32 middle = low + (high - low) / 2;
    if (K((keys[middle] ^ buckets.flip) - buckets.base) >> buckets.shift < bucket) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Blocks overlap by a thread, so that each sees both ends of its buckets.
template <class K> INLINE void find_buckets(const K *keys, u32 len, const Buckets &buckets, u32 *starts, u32 *largest) {
  u32 bucket = blockIdx.x * (THREADS - 1) + threadIdx.x;
  __shared__ u32 found[THREADS];
  found[threadIdx.x] = bucket_start(keys, len, buckets, bucket);
  __syncthreads();
  if (bucket <= buckets.count) starts[bucket] = found[threadIdx.x];
  u32 least = 0, most = threadIdx.x ? found[threadIdx.x] - found[threadIdx.x - 1] : 0;
  block_extent<THREADS>(least, most);
  if (threadIdx.x == 0) atomicMax(largest, most);
}

// Block b sorts bucket b where it is, unless it is too long.
template <class K, class V> INLINE void sort_pairs(K *keys, V *values, const Buckets &buckets, const u32 *starts) {
  u32 start = starts[blockIdx.x], len = starts[blockIdx.x + 1] - start;
  if (len == 0 || len > THREADS * ITEMS) return;
  keys += start, values += start;
  K low = buckets.base + (u64(blockIdx.x) << buckets.shift), flip = buckets.flip;
  V *staged_values = (V *)(dynamic_shared<u8>() + THREADS * (BINS_EACH * 4 + ITEMS * sizeof(K)));
#pragma unroll
  for (u32 at = threadIdx.x, i = 0; i < ITEMS; i++, at += THREADS) staged_values[at] = values[lesser(at, len - 1)];
  K *sorted = sort_in_shared<THREADS, ITEMS, BINS_EACH, K>(len, [&](u32 at) { return K((keys[at] ^ flip) - low) << PLACE_BITS | at; });
  write_aligned<THREADS, ITEMS>(start, len, [&](u32 at) {
    keys[at] = ((sorted[at] >> PLACE_BITS) + low) ^ flip;
    values[at] = staged_values[sorted[at] % (1 << PLACE_BITS)];
  });
}

#define FIND(name, K) \
  extern "C" __global__ void name(const K *keys, u32 len, Buckets buckets, u32 *starts, u32 *largest) { \
    find_buckets(keys, len, buckets, starts, largest); \
  }
FIND(find_4, u32)
FIND(find_8, u64)

#define FINISH(name, K, V, BLOCKS) \
  extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) name(K *keys, V *values, Buckets buckets, const u32 *starts) { \
    sort_pairs(keys, values, buckets, starts); \
  }
FINISH(finish_4_4, u32, u32, 4)
FINISH(finish_4_8, u32, u64, 3)
FINISH(finish_8_4, u64, u32, 3)
FINISH(finish_8_8, u64, u64, 2)
