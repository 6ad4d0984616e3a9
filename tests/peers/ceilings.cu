// Times what the card and its link can do at best.
#include "measure.cuh"

void ceilings(size_t n) {
  Buffer<uint32_t> from(n), to(n);
  each(n, [p = from.at] __device__(size_t i) { p[i] = mix(i); });
  report("ceiling/empty-kernel", 0, 0, [&] { idle<<<1, 1>>>(0); });
  report("ceiling/read", n, 4. * n, [&] { read_all<<<8192, 512>>>((uint4 *)from.at, n / 4, to.at); });
  report("ceiling/copy", n, 8. * n,
         [&] { CHECK(cudaMemcpyAsync(to.at, from.at, 4 * n, cudaMemcpyDeviceToDevice)); });
  auto gather = [p = from.at, q = to.at, n] __device__(size_t i) { q[i] = p[mix(i) & (n - 1)]; };
  report("ceiling/random-read", n, 32. * n, [&] { each(n, gather); });
  void *pinned;
  CHECK(cudaMallocHost(&pinned, 4 * n));
  report("ceiling/host-to-device", n, 4. * n,
         [&] { CHECK(cudaMemcpyAsync(to.at, pinned, 4 * n, cudaMemcpyHostToDevice)); });
  report("ceiling/device-to-host", n, 4. * n,
         [&] { CHECK(cudaMemcpyAsync(pinned, to.at, 4 * n, cudaMemcpyDeviceToHost)); });
  CHECK(cudaFreeHost(pinned));
}

int main() { ceilings(1 << 28); }
