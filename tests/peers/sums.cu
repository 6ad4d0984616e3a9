// Times CUB on the workloads of `hpcx warpsum`.
#include <cub/cub.cuh>

#include "measure.cuh"

// One sum per 32 consecutive items, as a CUB user would write it.
__global__ void cub_warp_sums(const int *in, long long *out) {
  __shared__ cub::WarpReduce<long long>::TempStorage scratch[8];
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  long long sum = cub::WarpReduce<long long>(scratch[threadIdx.x / 32]).Sum(in[i]);
  if (threadIdx.x % 32 == 0) out[i / 32] = sum;
}

void sums(size_t n) {
  Buffer<int> ints(n);
  Buffer<float> floats(n), float_total(1);
  Buffer<long long> totals(n / 32);
  each(n, [p = ints.at, q = floats.at] __device__(size_t i) { q[i] = (p[i] = mix(i)) * 0x1p-31f; });
  report_cub("sum/cub/i32", n, 4. * n, [&](void *s, size_t &size) {
    return cub::DeviceReduce::Sum(s, size, ints.at, totals.at, (int)n);
  });
  report_cub("sum/cub/f32", n, 4. * n, [&](void *s, size_t &size) {
    return cub::DeviceReduce::Sum(s, size, floats.at, float_total.at, (int)n);
  });
  report("warp-sums/cub/i32", n, 4.25 * n, [&] { cub_warp_sums<<<n / 256, 256>>>(ints.at, totals.at); });
}

int main() {
  for (size_t n : {1 << 20, 1 << 24, 1 << 28}) sums(n);
}
