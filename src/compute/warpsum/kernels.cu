// Sums of a whole array and of every 32 items, in the order of additions that mod.rs defines.
#include "tuning.cuh"

static_assert(ROW_BYTES == WARP * sizeof(uint4) && GROUP == WARP, "a row is one load by a warp, and a group its width");

// What pads a short tile or tree. For floats only -0.0 leaves every value as it is.
template <class T> INLINE T zero() { return T{}; }
template <> INLINE f32 zero() { return -0.0f; }
template <> INLINE f64 zero() { return -0.0; }

INLINE i64 as_sum(u32 item) { return item; }
INLINE i64 as_sum(i32 item) { return item; }
INLINE Wide as_sum(u64 item) { return widen(item); }
INLINE Wide as_sum(i64 item) { return widen(item); }
INLINE f64 as_sum(f32 item) { return item; }
INLINE f64 as_sum(f64 item) { return item; }
template <class T> using Sum = decltype(as_sum(T{}));

// Processors differ in the bits of the NaNs that they make.
constexpr u64 CANONICAL_NAN = 0x7ff8ull << 48;
template <class S> INLINE S canonical(S sum) { return sum; }
template <> INLINE f64 canonical(f64 sum) { return sum != sum ? bit_cast<f64>(CANONICAL_NAN) : sum; }

template <u32 N, class S> INLINE S tree(const S *values) {
  if constexpr (N == 1) return values[0];
  else return tree<N / 2>(values) + tree<N / 2>(values + N / 2);
}

// A lane's part of one tile.
template <class T> struct Tile {
  static constexpr u32 LENGTH = Vector<T>::LENGTH, ROW_ITEMS = WARP * LENGTH, ITEMS = ROWS * ROW_ITEMS;
  Vector<T> rows[ROWS];

  INLINE Tile(const T *items, u64 n, u64 tile) {
    u64 first = tile * ITEMS + lane_index() * LENGTH;
    if ((tile + 1) * ITEMS <= n) {
#pragma unroll
      for (u32 row = 0; row < ROWS; row++) rows[row] = load_once(items + first + row * ROW_ITEMS);
      return;
    }
#pragma unroll
    for (u32 row = 0; row < ROWS; row++) {
#pragma unroll
      for (u32 i = 0; i < LENGTH; i++) {
        u64 at = first + row * ROW_ITEMS + i;
        rows[row].at[i] = at < n ? items[at] : zero<T>();
      }
    }
  }

  INLINE Sum<T> sum() const {
    Sum<T> columns[LENGTH];
#pragma unroll
    for (u32 i = 0; i < LENGTH; i++) {
      columns[i] = as_sum(rows[0].at[i]);
#pragma unroll
      for (u32 row = 1; row < ROWS; row++) columns[i] = columns[i] + as_sum(rows[row].at[i]);
    }
    return warp_sum(tree<LENGTH>(columns));
  }

  INLINE Sum<T> row_sum(u32 row) const {
    Sum<T> values[LENGTH];
#pragma unroll
    for (u32 i = 0; i < LENGTH; i++) values[i] = as_sum(rows[row].at[i]);
    return tree<LENGTH>(values);
  }
};

// A warp's tree of `load(0)` to `load(count - 1)`, or of the first FAN_IN of them.
template <class S, class Load> INLINE S fan_in(u32 count, Load load) {
  constexpr u32 EACH = FAN_IN / WARP;
  S values[EACH];
#pragma unroll
  for (u32 i = 0; i < EACH; i++) {
    // Every lane loads, so that no load waits behind a branch.
    S value = load(min(EACH * lane_index() + i, count - 1));
    values[i] = EACH * lane_index() + i < count ? value : zero<S>();
  }
  return warp_sum(tree<EACH>(values));
}

// A block's sum on its way to the last block. Every 8 bytes, which arrive whole, carry the number of the launch, so
// one read tells whether the sum is there. A counter of arrivals would take a fence and two more trips to the L2.
template <class S> struct Letter {
  static constexpr u32 PARTS = sizeof(S) / 8;
  struct Words { u32 at[2 * PARTS]; };
  uint4 parts[PARTS];

  INLINE void post(S sum, u32 launch) {
    Words words = bit_cast<Words>(sum);
#pragma unroll
    for (u32 i = 0; i < PARTS; i++) __stcg(parts + i, uint4{words.at[2 * i], launch, words.at[2 * i + 1], launch});
  }

  INLINE S read(u32 launch, bool &arrived) const {
    Words words;
#pragma unroll
    for (u32 i = 0; i < PARTS; i++) {
      uint4 part = __ldcv(parts + i);
      words.at[2 * i] = part.x, words.at[2 * i + 1] = part.z;
      arrived &= part.y == launch & part.w == launch;
    }
    return bit_cast<S>(words);
  }
};

// Sums this block's `tiles` tiles, a power of two from WARPS to FAN_IN, and posts the sum.
template <class T, class S> INLINE void sum_tiles(const T *items, u64 n, u32 tiles, Letter<S> &letter, u32 launch) {
  __shared__ S of_tile[FAN_IN];
#pragma unroll 1
  for (u32 tile = warp_index(); tile < tiles; tile += WARPS) {
    S sum = Tile<T>(items, n, (u64)blockIdx.x * tiles + tile).sum();
    if (lane_index() == 0) of_tile[tile] = sum;
  }
  __syncthreads();
  if (warp_index() > 0) return;
  S sum = fan_in<S>(tiles, [&](u32 tile) { return of_tile[tile]; });
  if (lane_index() == 0) letter.post(sum, launch);
}

// Sums up to FAN_IN bundles of FAN_IN letters. A warp reads a bundle again until all of it has arrived.
template <class S> INLINE void sum_letters(const Letter<S> *letters, u32 count, u32 launch, S *total) {
  __shared__ S of_bundle[FAN_IN];
  u32 bundles = (count + FAN_IN - 1) / FAN_IN;
#pragma unroll 1
  for (u32 bundle = warp_index(); bundle < bundles;) {
    u32 first = FAN_IN * bundle;
    bool arrived = true;
    S sum = fan_in<S>(count - first, [&](u32 i) { return letters[first + i].read(launch, arrived); });
    if (__any_sync(ALL_LANES, !arrived)) continue;
    if (lane_index() == 0) *(bundles == 1 ? total : of_bundle + bundle) = sum;
    bundle += WARPS;
  }
  if (bundles == 1) return;
  __syncthreads();
  if (warp_index() > 0) return;
  S sum = fan_in<S>(bundles, [&](u32 bundle) { return of_bundle[bundle]; });
  if (lane_index() == 0) *total = sum;
}

// The last block sums the others as they finish. None of them waits for it, so they may start in any order.
template <class T>
INLINE void sum(const T *items, u64 n, u32 tiles, Letter<Sum<T>> *of_block, u32 launch, Sum<T> *total) {
  u32 last_block = gridDim.x - 1;
  if (blockIdx.x < last_block) sum_tiles(items, n, tiles, of_block[blockIdx.x], launch);
  else sum_letters(of_block, last_block, launch, total);
}

// Sums each row over ROWS neighbouring lanes, of which the `r`th gets row `r`'s sum. At each step two neighbours split
// their rows between them and add, so 7 shuffles do the work of 24.
template <class S> INLINE S sum_rows_across_lanes(S (&of_row)[ROWS]) {
#pragma unroll
  for (u32 distance = 1; distance < ROWS; distance *= 2) {
    bool upper = lane_index() & distance;
#pragma unroll
    for (u32 row = 0; row < ROWS; row += 2 * distance) {
      S low = of_row[row], high = of_row[row + distance];
      of_row[row] = (upper ? high : low) + shuffle_xor(upper ? low : high, distance);
    }
  }
  return of_row[0];
}

// A warp takes a tile. A group lies across LANES lanes of one row.
template <class T> INLINE void per_warp(const T *items, u64 n, Sum<T> *sums) {
  constexpr u32 LANES = GROUP / Tile<T>::LENGTH, GROUPS_IN_ROW = WARP / LANES;
  static_assert(LANES == ROWS || LANES == 2 * ROWS, "each group's sum must end in a lane of its own");
  u64 index = (u64)blockIdx.x * WARPS + warp_index();
  Tile<T> tile(items, n, index);
  Sum<T> of_row[ROWS];
#pragma unroll
  for (u32 row = 0; row < ROWS; row++) of_row[row] = tile.row_sum(row);
  Sum<T> sum = sum_rows_across_lanes(of_row);
  if (LANES > ROWS) sum = sum + shuffle_xor(sum, ROWS);
  u64 group = (index * ROWS + lane_index() % ROWS) * GROUPS_IN_ROW + lane_index() / LANES;
  if (lane_index() % LANES < ROWS && group * GROUP < n) sums[group] = canonical(sum);
}

#define KERNELS(T)                                                                                          \
  extern "C" __global__ void __launch_bounds__(THREADS)                                                     \
      sum_##T(const T *items, u64 n, u32 tiles, Letter<Sum<T>> *of_block, u32 launch, Sum<T> *total) {      \
    sum(items, n, tiles, of_block, launch, total);                                                          \
  }                                                                                                         \
  extern "C" __global__ void __launch_bounds__(THREADS) per_warp_##T(const T *items, u64 n, Sum<T> *sums) { \
    per_warp(items, n, sums);                                                                               \
  }
KERNELS(u32) KERNELS(i32) KERNELS(u64) KERNELS(i64) KERNELS(f32) KERNELS(f64)
