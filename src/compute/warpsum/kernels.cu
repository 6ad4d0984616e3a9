// Sums of a whole array and of every 32 items, in the order of additions that mod.rs defines.
#include "device/warp.cuh"

constexpr u32 THREADS = 256, WARPS = THREADS / WARP;
// A warp's tile is ROWS loads of 16 bytes a lane, all in flight together.
constexpr u32 ROWS = 8;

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

template <class S> INLINE S canonical(S sum) { return sum; }
template <> INLINE f64 canonical(f64 sum) { return sum != sum ? bit_cast<f64>(0x7ff8ull << 48) : sum; }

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

// A warp's sum of the first `count` of 128 values.
template <class S, class Load> INLINE S sum_128(u32 count, Load load) {
  S values[4];
#pragma unroll
  for (u32 i = 0; i < 4; i++) {
    S value = load(min(4 * lane_index() + i, count - 1));
    values[i] = 4 * lane_index() + i < count ? value : zero<S>();
  }
  return warp_sum(tree<4>(values));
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

// Each block but the last sums `tiles` tiles, a power of two from WARPS to 128. The last sums the others, of which
// there are at most 128 * 128, as they finish. None of them waits for it, so they may start in any order.
template <class T> INLINE void sum(const T *items, u64 n, u32 tiles, Letter<Sum<T>> *of_block, u32 launch, Sum<T> *total) {
  using S = Sum<T>;
  __shared__ S parts[128];
  auto part = [&](u32 i) { return parts[i]; };
  u32 blocks = gridDim.x - 1, groups = (blocks + 127) / 128;
  if (blockIdx.x < blocks) {
#pragma unroll 1
    for (u32 tile = warp_index(); tile < tiles; tile += WARPS) {
      S sum = Tile<T>(items, n, (u64)blockIdx.x * tiles + tile).sum();
      if (lane_index() == 0) parts[tile] = sum;
    }
    __syncthreads();
    if (warp_index() > 0) return;
    S sum = sum_128<S>(tiles, part);
    if (lane_index() == 0) of_block[blockIdx.x].post(sum, launch);
    return;
  }

#pragma unroll 1
  for (u32 group = warp_index(); group < groups;) {
    bool arrived = true;
    S sum = sum_128<S>(blocks - 128 * group, [&](u32 i) { return of_block[128 * group + i].read(launch, arrived); });
    if (__any_sync(ALL_LANES, !arrived)) continue;
    if (lane_index() == 0) *(groups == 1 ? total : parts + group) = sum;
    group += WARPS;
  }
  if (groups == 1) return;
  __syncthreads();
  if (warp_index() > 0) return;
  S sum = sum_128<S>(groups, part);
  if (lane_index() == 0) *total = sum;
}

// A group of 32 items lies across 8 or 16 lanes of one row. At each step two neighbours split
// their rows between them and add, so 7 shuffles do the work of 24 and every lane ends with one sum.
template <class T> INLINE void per_warp(const T *items, u64 n, Sum<T> *sums) {
  using S = Sum<T>;
  constexpr u32 LANES = WARP / Tile<T>::LENGTH, GROUPS_IN_ROW = WARP / LANES;
  u64 index = (u64)blockIdx.x * WARPS + warp_index();
  Tile<T> tile(items, n, index);
  S held[ROWS];
#pragma unroll
  for (u32 row = 0; row < ROWS; row++) held[row] = tile.row_sum(row);
#pragma unroll
  for (u32 distance = 1; distance < ROWS; distance *= 2) {
    bool upper = lane_index() & distance;
#pragma unroll
    for (u32 row = 0; row < ROWS; row += 2 * distance) {
      S low = held[row], high = held[row + distance];
      held[row] = (upper ? high : low) + shuffle_xor(upper ? low : high, distance);
    }
  }
  if (LANES > ROWS) held[0] = held[0] + shuffle_xor(held[0], ROWS);
  u64 group = (index * ROWS + lane_index() % ROWS) * GROUPS_IN_ROW + lane_index() / LANES;
  if (lane_index() % LANES < ROWS && group * WARP < n) sums[group] = canonical(held[0]);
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
