// The route for many pairs: partition.cu has brought each slice's together.
#include "slice.cuh"

template <class W> struct Partitioned {
  static constexpr u32 THREADS = BUILD_THREADS<W>;
  const W *remainders;
  const u32 *priorities;
  const W *values;
  u32 start, length;

  INLINE void open() {}
  INLINE bool has_values() const { return values; }

  // Several are loaded at a time.
  template <class Use> INLINE void each(Use use) const {
#pragma unroll 1
    for (u32 first = threadIdx.x; first - lane_index() < length; first += THREADS * MOST_KEYS) {
      Pair<W> pairs[MOST_KEYS];
#pragma unroll
      for (u32 k = 0; k < MOST_KEYS; k++) {
        auto item = [&](const auto *column) { return (column + (start + first))[k * THREADS]; };
        bool is_there = first + k * THREADS < length;
        pairs[k].remainder = is_there ? item(remainders) : 0;
        pairs[k].priority = is_there ? item(priorities) : 0;
        pairs[k].value = is_there && has_values() ? item(values) : 0;
      }
#pragma unroll
      for (u32 k = 0; k < MOST_KEYS; k++) {
        if (first + k * THREADS < length) use(pairs[k]);
        __syncwarp();
      }
    }
  }
};

#define KERNELS(W)                                                                                     \
  extern "C" __global__ void __launch_bounds__(BUILD_THREADS<W>, PARTITIONED_BLOCKS) build_##W(        \
      const W *remainders, const u32 *priorities, const W *values, const u32 *starts, const u32 *ends, \
      Target target) {                                                                                 \
    u32 start = starts[blockIdx.x], length = ends[blockIdx.x] - start;                                 \
    build_slice<W>(Partitioned<W>{remainders, priorities, values, start, length}, target);             \
  }
FOR_EACH_WORD(KERNELS)
