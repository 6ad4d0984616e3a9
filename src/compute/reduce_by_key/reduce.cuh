// Folds each tile of the input by itself; tiles.cuh has the whole plan.
#pragma once
#include "tiles.cuh"

// A lane's ITEMS consecutive items. They are loaded as the warp's whole lines, and dealt out through shared memory.
template <class T, u32 ITEMS> struct Share {
  static constexpr u32 LENGTH = Vector<T>::LENGTH, VECTORS = ITEMS / LENGTH;
  Vector<T> vectors[VECTORS];

  // Keeps both the stores and the loads of `deal` free of bank conflicts.
  static INLINE u32 swizzled(u32 vector) { return vector ^ (vector / 8 % VECTORS); }

  INLINE void load(const T *items) {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) vectors[i] = load_once(items + (i * WARP + lane_index()) * LENGTH);
  }

  INLINE void store(void *room) const {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) ((uint4 *)room)[i * WARP + swizzled(i * WARP + lane_index()) % WARP] = bit_cast<uint4>(vectors[i]);
  }

  // In place of `load` and `store`, where the input ends after `count` items.
  static INLINE void copy(void *room, const T *items, u32 count) {
#pragma unroll 1
    for (u32 i = lane_index(); i < WARP * ITEMS; i += WARP) {
      ((T *)room)[swizzled(i / LENGTH) * LENGTH + i % LENGTH] = i < count ? items[i] : 0;
    }
  }

  INLINE void deal(const void *room) {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) vectors[i] = bit_cast<Vector<T>>(((const uint4 *)room)[swizzled(lane_index() * VECTORS) ^ i]);
  }

  INLINE T operator[](u32 i) const { return vectors[i / LENGTH].at[i % LENGTH]; }
};

template <u32 ITEMS> struct Share<NoValue, ITEMS> {
  INLINE void load(const NoValue *) {}
  INLINE void store(void *) const {}
  static INLINE void copy(void *, const NoValue *, u32) {}
  INLINE void deal(const void *) {}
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
  // A bit an item: those that exist, and the last of the input.
  u32 present = ~0u, last = 0;
  K after = 0;
  if (start + WARP_ITEMS < n) {
    own_keys.load(keys + start);
    own_values.load(values + start);
    after = keys[start + WARP_ITEMS];
    own_keys.store(warp_keys);
    own_values.store(warp_totals);
  } else {
    u32 count = start < n ? n - start : 0, own = min(count - min(count, lane * ITEMS), ITEMS + 1);
    own_keys.copy(warp_keys, keys + start, count);
    own_values.copy(warp_totals, values + start, count);
    present = (1ull << min(own, ITEMS)) - 1;
    last = own <= ITEMS ? present ^ present >> 1 : 0;
  }
  __syncwarp();
  own_keys.deal(warp_keys);
  own_values.deal(warp_totals);
  __syncwarp();

  K next = shuffle(lane == 0 ? after : own_keys[0], (lane + 1) % WARP);
  u32 marks = last;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (own_keys[i] != (i + 1 < ITEMS ? own_keys[(i + 1) % ITEMS] : next)) marks |= 1u << i;
  }
  marks &= present;

  Stretch<T> own = {fold.identity(), (u32)__popc(marks)};
  u32 rows_so_far = warp_inclusive_sum(own.ends), first_row = rows_so_far - own.ends;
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
  volatile u64 *tally = places.tallies + tile;
  if (threadIdx.x == 0) {
    *tally = Tally::stamp(places) | whole.ends;
    ((Stretch<T> *)places.stretches)[tile] = whole;
  }
  K *out_keys = (K *)places.stashed_keys;
  T *out_totals = (T *)places.stashed_totals;
  u64 row = (u64)tile * STASH;
  if (!is_stashed(tile, whole.ends)) {
    row = rows_before(places, tile);
    if (threadIdx.x == 0) *tally = Tally::stamp(places) | Tally::INCLUSIVE | (row + whole.ends);
    if (row + whole.ends > places.capacity) return;
    out_keys = (K *)places.keys, out_totals = (T *)places.totals;
  }
  row += before.ends;
  u32 rows = shuffle(rows_so_far, WARP - 1);
#pragma unroll 1
  for (u32 i = lane; i < rows; i += WARP) {
    out_keys[row + i] = warp_keys[i];
    out_totals[row + i] = fold.finish(i == 0 ? fold.combine(before.open, warp_totals[0]) : warp_totals[i]);
  }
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
