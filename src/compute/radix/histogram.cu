// Counts the keys for each value of one digit.
#include "device/block.cuh"

constexpr u32 THREADS = 1024, LOADS = 4;

// gpu/histogram.rs has the same struct.
struct Layout {
  u32 shift, mask;
  // Each counter has 2^copy_bits copies. With 32 every lane keeps to its own bank, so that the
  // time does not depend on the keys.
  u32 copy_bits;
  // Where the counters do not fit in shared memory, `slices` blocks read the same keys and each
  // counts `slice_len` of the digit's values.
  u32 slices, slice_len;
};

template <class K> INLINE void count_digits(const K *keys, u64 len, const Layout &layout, u64 *counts) {
  constexpr u32 LENGTH = Vector<K>::LENGTH, STEP = THREADS * LOADS;
  u32 *counters = dynamic_shared<u32>(), copies = 1 << layout.copy_bits;
  u32 *own = counters + threadIdx.x % copies;
  u32 first = blockIdx.x % layout.slices * layout.slice_len, part = blockIdx.x / layout.slices;
  for (u32 i = threadIdx.x; i < layout.slice_len * copies; i += THREADS) counters[i] = 0;
  __syncthreads();
  auto count = [&](K key) {
    u32 value = (u32(key >> layout.shift) & layout.mask) ^ first;
    if (value < layout.slice_len) atomicAdd(own + value * copies, 1);
  };
  u64 steps = len / (STEP * LENGTH), parts = gridDim.x / layout.slices;
  for (u64 step = part; step < steps; step += parts) {
    Vector<K> loaded[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) loaded[i] = ((const Vector<K> *)keys)[step * STEP + i * THREADS + threadIdx.x];
#pragma unroll
    for (u32 i = 0; i < LOADS * LENGTH; i++) count(loaded[i / LENGTH].at[i % LENGTH]);
  }
  for (u64 at = steps * STEP * LENGTH + part * THREADS + threadIdx.x; at < len; at += parts * THREADS) count(keys[at]);
  __syncthreads();
  for (u32 value = threadIdx.x; value < layout.slice_len; value += THREADS) {
    u32 sum = 0;
    for (u32 copy = 0; copy < copies; copy++) sum += counters[value * copies + ((copy + value) & (copies - 1))];
    if (sum) atomicAdd(counts + first + value, u64(sum));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) histogram_4(const u32 *keys, u64 len, Layout layout, u64 *counts) {
  count_digits(keys, len, layout, counts);
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) histogram_8(const u64 *keys, u64 len, Layout layout, u64 *counts) {
  count_digits(keys, len, layout, counts);
}
