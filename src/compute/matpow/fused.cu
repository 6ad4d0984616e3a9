// A whole matrix power in one block: every product reads and writes shared memory only.
// also: compute_90
#include "device/block.cuh"

// The largest side. Each warp owns 16 whole rows, so a row's sum never leaves its warp.
constexpr u32 SIDE = 64, WARPS = SIDE / 16;
// Four spare cells a row spread both operands' reads over all banks.
constexpr u32 PITCH = SIDE + 4;

// A thread's cells, laid out as the f64 matrix instruction wants them:
// [j][2 * h + c] is at row 16 * warp + 8 * h + lane / 4 and column 8 * j + 2 * (lane % 4) + c.
template <class T> using Cells = T[SIDE / 8][4];

// `left` points at the thread's first row.
template <class T> INLINE void multiply(Cells<T> &cells, const T *left, const T *right, u32 n) {
  right += 2 * (threadIdx.x % 4);
#pragma unroll 2
  for (u32 k = 0; k < n; k++) {
#pragma unroll
    for (u32 j = 0; j < SIDE / 8; j++) {
#pragma unroll
      for (u32 i = 0; i < 4; i++) cells[j][i] += left[i / 2 * 8 * PITCH + k] * right[k * PITCH + 8 * j + i % 2];
    }
  }
}

#if __CUDA_ARCH__ >= 900
template <u32 TILES> INLINE void multiply_tiles(Cells<f64> &cells, const f64 *left, const f64 *right, u32 n) {
  left += threadIdx.x % 4;
  right += threadIdx.x % 4 * PITCH + lane_index() / 4;
#pragma unroll
  for (u32 k = 0; k < 8 * TILES; k += 4) {
    if (k >= n) break;
#pragma unroll
    for (u32 j = 0; j < TILES; j++) {
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+d"(cells[j][0]), "+d"(cells[j][1]), "+d"(cells[j][2]), "+d"(cells[j][3])
          : "d"(left[k]), "d"(left[8 * PITCH + k]), "d"(right[k * PITCH + 8 * j]));
    }
  }
}

INLINE void multiply(Cells<f64> &cells, const f64 *left, const f64 *right, u32 n) {
  if (n <= 32) multiply_tiles<4>(cells, left, right, n);
  else if (n <= 56) multiply_tiles<7>(cells, left, right, n);
  else multiply_tiles<8>(cells, left, right, n);
}
#endif

template <class T> INLINE void normalise_rows(Cells<T> &cells) {
#pragma unroll
  for (u32 h = 0; h < 4; h += 2) {
    f64 sum = 0;
#pragma unroll
    for (u32 j = 0; j < SIDE / 8; j++) sum += (f64)cells[j][h] + cells[j][h + 1];
    f64 scale = 1 / warp_sum<4>(sum);
#pragma unroll
    for (u32 j = 0; j < SIDE / 8; j++) cells[j][h] *= scale, cells[j][h + 1] *= scale;
  }
}

// Shared memory holds the power so far (SIDE rows) and then the base (n rows, rounded up to 4), both padded with zeros.
template <class T> INLINE void raise_to(T *now, const T *in, T *out, u32 n, u64 power, bool stochastic) {
  T *base = now + SIDE * PITCH;
  u32 column = threadIdx.x % SIDE, top = threadIdx.x / SIDE;
  // `in` may be host memory, so every load is issued before the first is awaited.
  T loaded[SIDE / 2];
#pragma unroll
  for (u32 i = 0; i < SIDE / 2; i++) loaded[i] = top + 2 * i < n && column < n ? in[(top + 2 * i) * n + column] : 0;
#pragma unroll
  for (u32 i = 0; i < SIDE / 2; i++) {
    now[(top + 2 * i) * PITCH + column] = loaded[i];
    if (i / 2 * 4 < n) base[(top + 2 * i) * PITCH + column] = loaded[i];
  }
  __syncthreads();

  u32 row = warp_index() * 16 + lane_index() / 4;
  // Two steps a bit, from the highest down: square, then multiply by the base if the bit is set.
  for (int step = 2 * (63 - __clzll(power)) - 1; step >= 0; step--) {
    if (step % 2 == 0 && !(power >> step / 2 & 1)) continue;
    Cells<T> cells = {};
    multiply(cells, now + row * PITCH, step % 2 ? now : base, n);
    if (stochastic) normalise_rows(cells);
    __syncthreads();
#pragma unroll
    for (u32 j = 0; j < SIDE / 8; j++) {
#pragma unroll
      for (u32 i = 0; i < 4; i++) {
        // The padding must stay zero even after an overflow, when its products are NaN.
        u32 r = row + i / 2 * 8, c = 8 * j + 2 * (threadIdx.x % 4) + i % 2;
        if (r < n && c < n) now[r * PITCH + c] = cells[j][i];
      }
    }
    __syncthreads();
  }
  if (column < n) {
    for (u32 r = top; r < n; r += 2) out[r * n + column] = now[r * PITCH + column];
  }
}

#define KERNEL(T)                                                                                    \
  extern "C" __global__ void __launch_bounds__(WARPS * WARP, 1)                                      \
      power_##T(const T *in, T *out, u32 n, u64 power, u32 stochastic) {                             \
    raise_to(dynamic_shared<T>(), in, out, n, power, stochastic);                                    \
  }

KERNEL(f32)
KERNEL(f64)
