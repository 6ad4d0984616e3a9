// Times a chain of cuBLAS products on the workloads of `hpcx matpow`.
#include <cublas_v2.h>

#include "measure.cuh"

// A^10000 in f64 by repeated squaring, one cublasDgemm a step, host copies included.
void matrix_power(cublasHandle_t blas, int n) {
  size_t cells = (size_t)n * n;
  double *host, one = 1, zero = 0;
  CHECK(cudaMallocHost(&host, 16 * cells));
  for (size_t i = 0; i < cells; i++) host[i] = (0.5 + drand48()) / n;
  Buffer<double> base(cells), first(cells), second(cells);
  report("matrix-power/cublas/f64", n, 0, [&] {
    CHECK(cudaMemcpyAsync(base.at, host, 8 * cells, cudaMemcpyHostToDevice));
    double *now = base.at;
    auto times = [&](double *other) {
      double *next = now == first.at ? second.at : first.at;
      CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, now, n, other, n, &zero, next, n));
      now = next;
    };
    for (int bit = 12; bit >= 0; bit--) {
      times(now);
      if (10000 >> bit & 1) times(base.at);
    }
    CHECK(cudaMemcpyAsync(host + cells, now, 8 * cells, cudaMemcpyDeviceToHost));
  });
  CHECK(cudaFreeHost(host));
}

int main() {
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  for (int n : {50, 128, 512, 4096}) matrix_power(blas, n);
}
