// Folds each tile of the input by itself; tiles.cuh has the whole plan.
#pragma once
#include "tiles.cuh"

// A lane's ITEMS consecutive items. They are loaded as the warp's whole lines, and dealt out through shared memory.
template <class T, u32 ITEMS> struct Share {
  static constexpr u32 LENGTH = Vector<T>::LENGTH, VECTORS = ITEMS / LENGTH;
  Vector<T> vectors[VECTORS];

  // Keeps both the stores and the loads of `deal` free of bank conflicts.
  static INLINE u32 swizzled(u32 vector) { return vector ^ (vector / 8 % VECTORS); }

  // The warp has `count` items, of which this takes the whole vectors.
  INLINE void load(const T *items, u32 count) {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) {
      u32 first = (i * WARP + lane_index()) * LENGTH;
      vectors[i] = first + LENGTH <= count ? load_once(items + first) : Vector<T>{};
    }
  }

  // Asks for a warp's items to be brought into the L2.
  static INLINE void prefetch(const T *items) {
    if (lane_index() < 4 * VECTORS) prefetch_line(items + lane_index() * 8 * LENGTH);
  }

  INLINE void deal(void *room, const T *items, u32 count) {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) {
      ((uint4 *)room)[i * WARP + swizzled(i * WARP + lane_index()) % WARP] = bit_cast<uint4>(vectors[i]);
    }
    __syncwarp();
    if (lane_index() < count % LENGTH) {
      ((T *)room)[swizzled(count / LENGTH) * LENGTH + lane_index()] = items[count / LENGTH * LENGTH + lane_index()];
    }
    __syncwarp();
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) {
      vectors[i] = bit_cast<Vector<T>>(((const uint4 *)room)[swizzled(lane_index() * VECTORS) ^ i]);
    }
    __syncwarp();
  }

  INLINE T operator[](u32 i) const { return vectors[i / LENGTH].at[i % LENGTH]; }
};

template <u32 ITEMS> struct Share<NoValue, ITEMS> {
  INLINE void load(const NoValue *, u32) {}
  static INLINE void prefetch(const NoValue *) {}
  INLINE void deal(void *, const NoValue *, u32) {}
  INLINE NoValue operator[](u32) const { return {}; }
};

// Shared memory has a row for each item of the tile.
template <class K, class F> INLINE void reduce(F fold, const K *keys, const typename F::Value *values, u64 n, const Places &places) {
  using T = typename F::Total;
  constexpr u32 ITEMS = sizeof(K) + sizeof(T) <= 12 ? 16 : 8, WARP_ITEMS = WARP * ITEMS;
  u32 tile = blockIdx.x, lane = lane_index();
  T *warp_totals = dynamic_shared<T>() + warp_index() * WARP_ITEMS;
  K *warp_keys = (K *)(dynamic_shared<T>() + THREADS * ITEMS) + warp_index() * WARP_ITEMS;

  Share<K, ITEMS> own_keys;
  Share<typename F::Value, ITEMS> own_values;
  u64 start = ((u64)tile * WARPS + warp_index()) * WARP_ITEMS;
  u32 left = start < n ? min(n - start, (u64)WARP_ITEMS + 1) : 0, count = min(left, WARP_ITEMS);
  own_keys.load(keys + start, count);
  K after = left > count ? keys[start + count] : 0;
  own_values.load(values + start, count);

  // The warps that have counted their rows, times ARRIVAL, plus those rows.
  constexpr u32 ARRIVAL = 1 << 16;
  __shared__ u32 counted;
  if (threadIdx.x == 0) counted = 0;
  __syncthreads();

  // A bit an item, set where a run ends.
  own_keys.deal(warp_keys, keys + start, count);
  K next = shuffle(lane == 0 ? after : own_keys[0], (lane + 1) % WARP);
  u32 marks = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (own_keys[i] != (i + 1 < ITEMS ? own_keys[(i + 1) % ITEMS] : next)) marks |= 1u << i;
  }
  i32 own_left = left - lane * ITEMS;
  if (own_left <= (i32)ITEMS) marks = own_left > 0 ? marks % (1u << own_left) | 1u << (own_left - 1) : 0;

  Stretch<T> own = {fold.identity(), (u32)__popc(marks)};
  u32 rows_so_far = warp_inclusive_sum(own.ends), first_row = rows_so_far - own.ends;
  // Later tiles may be waiting for the count, so it goes out before the values are touched.
  volatile u64 *tally = places.tallies + tile;
  if (lane == WARP - 1) {
    u32 now = atomicAdd(&counted, ARRIVAL + rows_so_far) + ARRIVAL + rows_so_far;
    if (now / ARRIVAL == WARPS) *tally = Tally::stamp(places) | now % ARRIVAL;
  }

  own_values.deal(warp_totals, values + start, count);
  K *key = warp_keys + first_row;
  T *total = warp_totals + first_row;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    own.open = fold.combine(own.open, fold.lift(own_values[i]));
    if (marks >> i & 1) {
      *key++ = own_keys[i];
      *total++ = own.open;
      own.open = fold.identity();
    }
  }
  T open = warp_open_total(fold, own), below = shuffle_up(open, 1);
  if (marks && lane > 0) warp_totals[first_row] = fold.combine(below, warp_totals[first_row]);

  Stretch<T> before, whole = join_warps(fold, Stretch<T>{open, rows_so_far}, before);
  if (threadIdx.x == 0) ((Stretch<T> *)places.stretches)[tile] = whole;
  u32 rows = shuffle(rows_so_far, WARP - 1);
  auto finished = [&](u32 i) { return fold.finish(i == 0 ? fold.combine(before.open, warp_totals[0]) : warp_totals[i]); };
  if (is_stashed(tile, whole.ends)) {
    Row<T> *stash = (Row<T> *)places.stash + (u64)tile * STASH + before.ends;
#pragma unroll 1
    for (u32 i = lane; i < rows; i += WARP) stash[i] = {finished(i), warp_keys[i]};
    return;
  }
  // Tiles that look back fall into step, and would leave the memory idle while they wait. So each fetches the input
  // of the tile that will take its place.
  u64 ahead = start + places.resident * THREADS * ITEMS;
  if (ahead + WARP_ITEMS <= n) own_keys.prefetch(keys + ahead), own_values.prefetch(values + ahead);
  u64 row = rows_before(places, tile);
  if (threadIdx.x == 0) *tally = Tally::stamp(places) | Tally::INCLUSIVE | (row + whole.ends);
  if (row + whole.ends > places.capacity) return;
  row += before.ends;
#pragma unroll 1
  for (u32 i = lane; i < rows; i += WARP) ((K *)places.keys)[row + i] = warp_keys[i], ((T *)places.totals)[row + i] = finished(i);
}

#define KERNEL(name, K, ...)                                                                             \
  extern "C" __global__ void __launch_bounds__(THREADS, 4)                                               \
      name(const K *keys, const __VA_ARGS__::Value *values, u64 n, Order order, Places places) {         \
    __VA_ARGS__ fold;                                                                                    \
    fold.order = order;                                                                                  \
    reduce(fold, keys, values, n, places);                                                               \
  }

#define KERNELS(K)                     \
  KERNEL(count, K, Count)              \
  KERNEL(sum_u32, K, Sum<u32, i64>)    \
  KERNEL(sum_i32, K, Sum<i32, i64>)    \
  KERNEL(sum_f32, K, Sum<f32, f64>)    \
  KERNEL(sum_f64, K, Sum<f64, f64>)    \
  KERNEL(wide_sum_32, K, WideSum<u32>) \
  KERNEL(wide_sum_64, K, WideSum<u64>) \
  KERNEL(extreme_32, K, Extreme<u32>)  \
  KERNEL(extreme_64, K, Extreme<u64>)
