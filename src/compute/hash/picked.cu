// The route for few pairs, in one launch: every block hashes all keys, and picks those of its slice.
#include "slice.cuh"

template <class W> struct Picked {
  static constexpr u32 THREADS = BUILD_THREADS<W>;
  const W *keys, *values;
  u32 n;
  u64 seed;
  u32 row_flip;
  // A bit for each of this thread's rows that is the slice's.
  u32 picked;
  static_assert(PICKED_KEYS <= 8 * sizeof(picked), "a row has a bit");

  static INLINE u32 row_of(u32 bit) { return bit * THREADS + threadIdx.x; }

  INLINE bool has_values() const { return values; }

  INLINE void open() {
    W loaded[PICKED_KEYS];
#pragma unroll
    for (u32 i = 0; i < PICKED_KEYS; i++) loaded[i] = row_of(i) < n ? (keys + threadIdx.x)[i * THREADS] : 0;
    if (values) prefetch<THREADS, THREADS * PICKED_KEYS>(values, 0u, n);
#pragma unroll
    for (u32 i = 0; i < PICKED_KEYS; i++) {
      // Looking only now and then lets several hashes be under way at once.
      if (i % 4 == 0 && i * THREADS >= n) break;
      if (row_of(i) < n && part_of(hash_of(loaded[i], seed), gridDim.x) == blockIdx.x) picked |= 1u << i;
    }
  }

  template <class Use> INLINE void each(Use use) const {
    for (u32 left = picked; __any_sync(ALL_LANES, left); left &= left - 1) {
      u32 row = row_of(__ffs(left) - 1);
      if (left) use(Pair<W>{hash_of(keys[row], seed) * gridDim.x, row ^ row_flip, values ? values[row] : 0});
    }
  }
};

#define KERNELS(W)                                                                \
  extern "C" __global__ void __launch_bounds__(BUILD_THREADS<W>, 1)               \
      build_##W(const W *keys, const W *values, u32 n, u64 seed, Target target) { \
    build_slice<W>(Picked<W>{keys, values, n, seed, target.row_flip}, target);    \
  }
FOR_EACH_WORD(KERNELS)
