// What runs between two samples.
#include "device/warp.cuh"

// Evicts everything else from the L2 and leaves no dirty line behind. The store never happens on
// zeros; it keeps the loads from being optimised away.
extern "C" __global__ void read_all(uint4 *data, u64 n) {
  u32 seen = 0;
  u64 step = (u64)gridDim.x * blockDim.x;
#pragma unroll 4
  for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step) {
    uint4 v = data[i];
    seen += v.x ^ v.y ^ v.z ^ v.w;
  }
  if (seen == 0x12345679) data->x = seen;
}

// A timed spin, since waiting for a flag from the host deadlocks under profilers.
extern "C" __global__ void idle(i64 cycles) {
  for (i64 start = clock64(); clock64() - start < cycles;) {}
}
