// Times CUB on the workloads of `hpcx reduce-by-key`.
#include <cub/cub.cuh>
#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>

#include "measure.cuh"

template <class Sum> struct Widen {
  template <class T> __host__ __device__ Sum operator()(T value) const { return value; }
};

// Keys rise from 0 by one with probability 1/run; values are 0 to 24, summed as Sum.
template <class Value, class Sum> void by_key(const char *name, size_t n, int run) {
  Buffer<int> keys(n), out_keys(n), runs(1);
  Buffer<Value> values(n);
  Buffer<Sum> sums(n);
  each(n, [k = keys.at, v = values.at, run] __device__(size_t i) {
    k[i] = i > 0 && mix(i) % run == 0;
    v[i] = mix(~i) % 25;
  });
  thrust::inclusive_scan(thrust::device, keys.at, keys.at + n, keys.at);
  auto time = [&](auto input) {
    report_cub(name, n, (4. + sizeof(Value)) * n + (4. + sizeof(Sum)) * n / run, [&](void *s, size_t &size) {
      return cub::DeviceReduce::ReduceByKey(s, size, keys.at, out_keys.at, input, sums.at, runs.at,
                                            cuda::std::plus<>{}, (int)n);
    });
  };
  if constexpr (sizeof(Sum) > sizeof(Value)) time(thrust::make_transform_iterator(values.at, Widen<Sum>{}));
  else time(values.at);
}

int main() {
  by_key<int, int>("cub/i32/run512", 1 << 28, 512);
  by_key<float, float>("cub/f32/run512", 1 << 28, 512);
  by_key<int, long long>("cub/i32-to-i64/run4", 1 << 28, 4);
  for (size_t n : {1 << 20, 1 << 28}) by_key<int, long long>("cub/i32-to-i64/run512", n, 512);
  for (size_t n : {1 << 20, 100 << 20}) by_key<int, long long>("cub/i32-to-i64/run1", n, 1);
}
