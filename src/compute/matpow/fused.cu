// A whole matrix power in one block: every product reads and writes shared memory only.
// also: compute_90
#include "device/block.cuh"
#include "tuning.cuh"

// A warp's rows are cut into panels of MMA_COLUMNS. A thread has four cells of each, laid out as the f64 matrix
// instruction wants them: two neighbours in one row, and the two that are half a panel below.
constexpr u32 PANELS = FUSED_SIDE / MMA_COLUMNS, OWN_CELLS = 4, LANES_IN_ROW = MMA_COLUMNS / 2;
static_assert(OWN_CELLS * WARP == MMA_ROWS * MMA_COLUMNS, "a warp has all cells of a panel");
template <class T> using Cells = T[PANELS][OWN_CELLS];

// Where the thread's first cell is, and where its others are from there.
INLINE u32 first_row() { return warp_index() * MMA_ROWS + lane_index() / LANES_IN_ROW; }
INLINE u32 first_column() { return 2 * (threadIdx.x % LANES_IN_ROW); }
INLINE u32 rows_down(u32 cell) { return cell / 2 * (MMA_ROWS / 2); }
INLINE u32 columns_on(u32 panel, u32 cell) { return panel * MMA_COLUMNS + cell % 2; }

template <class T> INLINE void multiply(Cells<T> &cells, const T *left, const T *right, u32 n) {
  left += first_row() * FUSED_PITCH, right += first_column();
#pragma unroll 2
  for (u32 term = 0; term < n; term++) {
#pragma unroll
    for (u32 panel = 0; panel < PANELS; panel++) {
#pragma unroll
      for (u32 i = 0; i < OWN_CELLS; i++) {
        cells[panel][i] += left[rows_down(i) * FUSED_PITCH + term] * right[term * FUSED_PITCH + columns_on(panel, i)];
      }
    }
  }
}

#if __CUDA_ARCH__ >= 900
// For a matrix that USED panels cover. A lane supplies one term: of its two rows, and of one column of the panel.
template <u32 USED> INLINE void multiply_panels(Cells<f64> &cells, const f64 *left, const f64 *right, u32 n) {
  u32 own_term = threadIdx.x % MMA_TERMS;
  left += first_row() * FUSED_PITCH + own_term;
  right += own_term * FUSED_PITCH + lane_index() / MMA_TERMS;
#pragma unroll
  for (u32 term = 0; term < MMA_COLUMNS * USED; term += MMA_TERMS) {
    if (term >= n) break;
#pragma unroll
    for (u32 panel = 0; panel < USED; panel++) {
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+d"(cells[panel][0]), "+d"(cells[panel][1]), "+d"(cells[panel][2]), "+d"(cells[panel][3])
          : "d"(left[term]), "d"(left[MMA_ROWS / 2 * FUSED_PITCH + term]),
            "d"(right[term * FUSED_PITCH + MMA_COLUMNS * panel]));
    }
  }
}

INLINE void multiply(Cells<f64> &cells, const f64 *left, const f64 *right, u32 n) {
  if (n <= PANELS / 2 * MMA_COLUMNS) multiply_panels<PANELS / 2>(cells, left, right, n);
  else if (n <= (PANELS - 1) * MMA_COLUMNS) multiply_panels<PANELS - 1>(cells, left, right, n);
  else multiply_panels<PANELS>(cells, left, right, n);
}
#endif

template <class T> INLINE void normalise_rows(Cells<T> &cells) {
#pragma unroll
  for (u32 i = 0; i < OWN_CELLS; i += 2) {
    f64 sum = 0;
#pragma unroll
    for (u32 panel = 0; panel < PANELS; panel++) sum += (f64)cells[panel][i] + cells[panel][i + 1];
    f64 scale = 1 / warp_sum<LANES_IN_ROW>(sum);
#pragma unroll
    for (u32 panel = 0; panel < PANELS; panel++) cells[panel][i] *= scale, cells[panel][i + 1] *= scale;
  }
}

// The power so far (FUSED_SIDE rows) and then the base (n rows, rounded up to MMA_TERMS), both padded with zeros.
template <class T> struct Matrices {
  // When it copies, a thread takes one column of every so many rows.
  static constexpr u32 ROW_STEP = FUSED_THREADS / FUSED_SIDE;
  static_assert(MMA_TERMS % ROW_STEP == 0, "a step's rows are all within the base or all beyond it");
  u32 n;
  T *power = dynamic_shared<T>(), *base = power + FUSED_SIDE * FUSED_PITCH;

  // `in` may be host memory, so every load is issued before the first is awaited.
  INLINE void load(const T *in) const {
    u32 column = threadIdx.x % FUSED_SIDE, top = threadIdx.x / FUSED_SIDE;
    T loaded[FUSED_SIDE / ROW_STEP];
#pragma unroll
    for (u32 down = 0; down < FUSED_SIDE; down += ROW_STEP) {
      loaded[down / ROW_STEP] = top + down < n && column < n ? in[(top + down) * n + column] : 0;
    }
#pragma unroll
    for (u32 down = 0; down < FUSED_SIDE; down += ROW_STEP) {
      power[(top + down) * FUSED_PITCH + column] = loaded[down / ROW_STEP];
      if (down / MMA_TERMS * MMA_TERMS < n) base[(top + down) * FUSED_PITCH + column] = loaded[down / ROW_STEP];
    }
    __syncthreads();
  }

  INLINE void replace_power(const Cells<T> &cells) const {
    __syncthreads();
#pragma unroll
    for (u32 panel = 0; panel < PANELS; panel++) {
#pragma unroll
      for (u32 i = 0; i < OWN_CELLS; i++) {
        // The padding must stay zero even after an overflow, when its products are NaN.
        u32 row = first_row() + rows_down(i), column = first_column() + columns_on(panel, i);
        if (row < n && column < n) power[row * FUSED_PITCH + column] = cells[panel][i];
      }
    }
    __syncthreads();
  }

  INLINE void store(T *out) const {
    u32 column = threadIdx.x % FUSED_SIDE;
    if (column >= n) return;
    for (u32 row = threadIdx.x / FUSED_SIDE; row < n; row += ROW_STEP) {
      out[row * n + column] = power[row * FUSED_PITCH + column];
    }
  }
};

template <class T> INLINE void raise_to(const T *in, T *out, u32 n, u64 exponent, bool stochastic) {
  Matrices<T> matrices = {n};
  matrices.load(in);
  // Two steps for each bit below the highest: square, then multiply by the base if the bit is set.
  for (int step = 2 * (63 - __clzll(exponent)) - 1; step >= 0; step--) {
    bool squares = step % 2;
    if (!squares && !(exponent >> step / 2 & 1)) continue;
    Cells<T> cells = {};
    multiply(cells, matrices.power, squares ? matrices.power : matrices.base, n);
    if (stochastic) normalise_rows(cells);
    matrices.replace_power(cells);
  }
  matrices.store(out);
}

#define KERNEL(T)                                                           \
  extern "C" __global__ void __launch_bounds__(FUSED_THREADS, 1)            \
      power_##T(const T *in, T *out, u32 n, u64 exponent, u32 stochastic) { \
    raise_to(in, out, n, exponent, stochastic);                             \
  }

KERNEL(f32)
KERNEL(f64)
