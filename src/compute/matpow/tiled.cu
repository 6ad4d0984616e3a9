// The steps of a power too large for one block: a product, for nodes without cuBLAS, and rescaling rows.
#include "tuning.cuh"

// A thread's part of one tile of a product: OWN x OWN cells, THREADS_A_SIDE apart.
template <class T> struct Tile {
  static constexpr u32 OWN = TILE_SIDE / THREADS_A_SIDE, TERMS = THREADS_A_SIDE;
  // The spare cell keeps a column of `left` out of one bank.
  struct Operands { T left[TILE_SIDE][TERMS + 1], right[TERMS][TILE_SIDE]; };

  u32 n, top, leftmost;
  u32 x = threadIdx.x % THREADS_A_SIDE, y = threadIdx.x / THREADS_A_SIDE;
  T fetched_left[OWN], fetched_right[OWN], sums[OWN][OWN] = {};

  // Of the thread's `i`th row and column, within the tile.
  INLINE u32 row(u32 i) const { return y + i * THREADS_A_SIDE; }
  INLINE u32 column(u32 i) const { return x + i * THREADS_A_SIDE; }

  INLINE T cell(const T *matrix, u32 row, u32 column) const {
    return row < n && column < n ? matrix[(u64)row * n + column] : 0;
  }

  INLINE void fetch(const T *left, const T *right, u32 first_term) {
#pragma unroll
    for (u32 i = 0; i < OWN; i++) {
      fetched_left[i] = cell(left, top + row(i), first_term + x);
      fetched_right[i] = cell(right, first_term + y, leftmost + column(i));
    }
  }

  INLINE void share(Operands &operands) const {
#pragma unroll
    for (u32 i = 0; i < OWN; i++) {
      operands.left[row(i)][x] = fetched_left[i];
      operands.right[y][column(i)] = fetched_right[i];
    }
    __syncthreads();
  }

  INLINE void add_terms(const Operands &operands) {
#pragma unroll 4
    for (u32 term = 0; term < TERMS; term++) {
#pragma unroll
      for (u32 i = 0; i < OWN; i++) {
#pragma unroll
        for (u32 j = 0; j < OWN; j++) sums[i][j] += operands.left[row(i)][term] * operands.right[term][column(j)];
      }
    }
    __syncthreads();
  }

  INLINE void store(T *product) const {
#pragma unroll
    for (u32 i = 0; i < OWN; i++) {
#pragma unroll
      for (u32 j = 0; j < OWN; j++) {
        u32 to_row = top + row(i), to_column = leftmost + column(j);
        if (to_row < n && to_column < n) product[(u64)to_row * n + to_column] = sums[i][j];
      }
    }
  }
};

template <class T> INLINE void multiply(T *product, const T *left, const T *right, u32 n) {
  __shared__ typename Tile<T>::Operands operands;
  u32 tiles_a_side = (n + TILE_SIDE - 1) / TILE_SIDE;
  Tile<T> tile = {n, blockIdx.x / tiles_a_side * TILE_SIDE, blockIdx.x % tiles_a_side * TILE_SIDE};
  // The next terms travel to registers while those in shared memory are multiplied.
  tile.fetch(left, right, 0);
  for (u32 first_term = 0; first_term < n; first_term += tile.TERMS) {
    tile.share(operands);
    tile.fetch(left, right, first_term + tile.TERMS);
    tile.add_terms(operands);
  }
  tile.store(product);
}

// A warp a row.
template <class T> INLINE void normalise(T *cells, u32 n) {
  u32 row = blockIdx.x * NORMALISED_ROWS + warp_index();
  if (row >= n) return;
  cells += (u64)row * n;
  f64 sum = 0;
  for (u32 i = lane_index(); i < n; i += WARP) sum += cells[i];
  f64 scale = 1 / warp_sum(sum);
  for (u32 i = lane_index(); i < n; i += WARP) cells[i] *= scale;
}

#define KERNEL extern "C" __global__ void __launch_bounds__(TILED_THREADS)
#define KERNELS(T)                                                                                             \
  KERNEL multiply_##T(T *product, const T *left, const T *right, u32 n) { multiply(product, left, right, n); } \
  KERNEL normalise_##T(T *cells, u32 n) { normalise(cells, n); }

KERNELS(f32)
KERNELS(f64)
