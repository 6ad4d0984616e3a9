// The steps of a power too large for one block: a product, for nodes without cuBLAS, and rescaling rows.
#include "device/warp.cuh"

// A block of 16 x 16 threads computes TILE x TILE cells, DEPTH terms at a time.
constexpr u32 TILE = 64, DEPTH = 16, THREADS = 256, OWN = TILE / 16;

template <class T> INLINE void multiply(T *product, const T *left, const T *right, u32 n) {
  __shared__ T rows[TILE][DEPTH + 1], columns[DEPTH][TILE];
  u32 tiles = (n + TILE - 1) / TILE, top = blockIdx.x / tiles * TILE, first = blockIdx.x % tiles * TILE;
  u32 x = threadIdx.x % 16, y = threadIdx.x / 16;
  auto cell = [=](const T *matrix, u32 row, u32 column) { return row < n && column < n ? matrix[(u64)row * n + column] : 0; };

  // The next terms travel to registers while those in shared memory are multiplied.
  T next_rows[OWN], next_columns[OWN], sums[OWN][OWN] = {};
  auto fetch = [&](u32 k) {
#pragma unroll
    for (u32 i = 0; i < OWN; i++) {
      next_rows[i] = cell(left, top + y + 16 * i, k + x);
      next_columns[i] = cell(right, k + y, first + x + 16 * i);
    }
  };
  fetch(0);
  for (u32 start = 0; start < n; start += DEPTH) {
#pragma unroll
    for (u32 i = 0; i < OWN; i++) rows[y + 16 * i][x] = next_rows[i], columns[y][x + 16 * i] = next_columns[i];
    __syncthreads();
    fetch(start + DEPTH);
#pragma unroll 4
    for (u32 k = 0; k < DEPTH; k++) {
#pragma unroll
      for (u32 i = 0; i < OWN * OWN; i++) sums[i / OWN][i % OWN] += rows[y + i / OWN * 16][k] * columns[k][x + i % OWN * 16];
    }
    __syncthreads();
  }
#pragma unroll
  for (u32 i = 0; i < OWN * OWN; i++) {
    u32 row = top + y + i / OWN * 16, column = first + x + i % OWN * 16;
    if (row < n && column < n) product[(u64)row * n + column] = sums[i / OWN][i % OWN];
  }
}

// A warp a row.
template <class T> INLINE void normalise(T *cells, u32 n) {
  u32 row = blockIdx.x * (THREADS / WARP) + warp_index();
  if (row >= n) return;
  cells += (u64)row * n;
  f64 sum = 0;
  for (u32 i = lane_index(); i < n; i += WARP) sum += cells[i];
  f64 scale = 1 / warp_sum(sum);
  for (u32 i = lane_index(); i < n; i += WARP) cells[i] *= scale;
}

#define KERNELS(T)                                                                                                  \
  extern "C" __global__ void __launch_bounds__(THREADS) multiply_##T(T *product, const T *left, const T *right, u32 n) { \
    multiply(product, left, right, n);                                                                              \
  }                                                                                                                 \
  extern "C" __global__ void __launch_bounds__(THREADS) normalise_##T(T *cells, u32 n) { normalise(cells, n); }

KERNELS(f32)
KERNELS(f64)
