// A block a slice: sorts its distinct remainders in shared memory, and writes its buckets once.
#include "table.cuh"

template <class W> constexpr u32 THREADS = 2048 / sizeof(W);
constexpr u32 BUILD_BLOCKS = 4;
// For each thread: cells of the set, distinct keys (the host aims at 4), and buckets.
constexpr u32 CELLS = 8, KEYS = 5, BUCKETS = (2 * KEYS + SLOTS - 1) / SLOTS;
// Cells at the end of the set that are home to nothing, and take what is pushed there.
constexpr u32 TAIL = 64;

// The number of slices is even, and so is every remainder.
template <class W> constexpr W EMPTY = ~W(0);

template <class W> struct Shared {
  static constexpr u32 SET = THREADS<W> * CELLS, MOST = THREADS<W> * KEYS;
  // First a set with ordered linear probing, and then its remainders with the gaps closed.
  alignas(16) W sorted[SET];
  // How many remainders were in the cells before each.
  alignas(16) u16 ranks[SET];
  W values[MOST];
  u32 best[MOST];
  u16 windows[THREADS<W> * BUCKETS];
  i32 least[THREADS<W> / WARP], greatest[THREADS<W> / WARP];
  u32 first_bucket;

  INLINE static u32 home(W remainder) { return part_of(top_bits(remainder), SET - TAIL); }

  // Each cell keeps the least that reaches it and passes the rest on, so the order of arrival
  // does not matter. False if something fell off the end.
  INLINE bool insert(W remainder) {
    for (u32 cell = home(remainder); cell < SET; cell++) {
      W met = atomicMin(&sorted[cell], remainder);
      if (met == EMPTY<W> || met == remainder) return true;
      remainder = max(met, remainder);
    }
    return false;
  }

  // Returns the number of distinct remainders, and closes the gaps unless they are too many.
  INLINE u32 close_gaps() {
    struct alignas(16) Cells { W at[CELLS]; } cells = ((Cells *)sorted)[threadIdx.x];
    struct alignas(16) Ranks { u16 at[CELLS]; } before;
    u32 count = 0, total;
#pragma unroll
    for (u32 i = 0; i < CELLS; i++) count += cells.at[i] != EMPTY<W>;
    u32 rank = block_exclusive_sum<THREADS<W>>(count, total);
    if (total > MOST) return total;
#pragma unroll
    for (u32 i = 0; i < CELLS; i++) {
      before.at[i] = rank;
      if (cells.at[i] != EMPTY<W>) sorted[rank++] = cells.at[i];
    }
    ((Ranks *)ranks)[threadIdx.x] = before;
    if (threadIdx.x == 0) sorted[total] = EMPTY<W>;
    return total;
  }

  // How many remainders are below this one.
  INLINE u32 rank_of(W remainder) const {
    u32 rank = ranks[home(remainder)];
    while (sorted[rank] < remainder) rank++;
    return rank;
  }

  // Centres each window on the keys whose home its bucket is, as far as leaving no key out allows:
  // a window's lead, its start less SLOTS for each bucket before it, must never rise. The nearest
  // such sequence lies halfway between the least wish so far and the greatest wish to come.
  INLINE void place_windows(i32 keys, u32 buckets) {
    u32 first = threadIdx.x * BUCKETS, width = ~0u / buckets;
    i32 lowest_lead = keys - (i32)(SLOTS * buckets), low[BUCKETS], high[BUCKETS];
    auto keys_before = [&](u32 bucket) -> i32 {
      return bucket < buckets ? rank_of(W(bucket * width) << (8 * sizeof(W) - 32)) : keys;
    };
    i32 before = keys_before(first);
#pragma unroll
    for (u32 i = 0; i < BUCKETS; i++) {
      i32 after = keys_before(first + i + 1);
      i32 wish = ((before + after - (i32)SLOTS) >> 1) - (i32)(SLOTS * (first + i));
      high[i] = wish;
      low[i] = i ? min(low[i - 1], wish) : wish;
      before = after;
    }
#pragma unroll
    for (u32 i = BUCKETS - 1; i > 0; i--) high[i - 1] = max(high[i - 1], high[i]);

    // A lane whose source is outside the warp gets its own value back, which changes nothing.
    i32 so_far = low[BUCKETS - 1], to_come = high[0];
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
      so_far = min(so_far, __shfl_up_sync(ALL_LANES, so_far, distance));
      to_come = max(to_come, __shfl_down_sync(ALL_LANES, to_come, distance));
    }
    if (lane_index() == WARP - 1) least[warp_index()] = so_far;
    if (lane_index() == 0) greatest[warp_index()] = to_come;
    so_far = __shfl_up_sync(ALL_LANES, so_far, 1);
    to_come = __shfl_down_sync(ALL_LANES, to_come, 1);
    if (lane_index() == 0) so_far = low[0];
    if (lane_index() == WARP - 1) to_come = high[BUCKETS - 1];
    __syncthreads();
    i32 earlier = lane_index() < warp_index() ? least[lane_index()] : 1 << 30;
    i32 later = lane_index() > warp_index() && lane_index() < THREADS<W> / WARP ? greatest[lane_index()] : -(1 << 30);
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
      earlier = min(earlier, shuffle_xor(earlier, distance));
      later = max(later, shuffle_xor(later, distance));
    }
    so_far = min(so_far, earlier), to_come = max(to_come, later);
#pragma unroll
    for (u32 i = 0; i < BUCKETS; i++) {
      i32 lead = min(max((min(so_far, low[i]) + max(to_come, high[i])) >> 1, lowest_lead), 0);
      windows[first + i] = max(min(lead + (i32)(SLOTS * (first + i)), keys - (i32)SLOTS), 0);
    }
  }
};

// Calls `use(a[i], b[i], i)` for this thread's share of `length` items, loading several at a time.
template <class W, class B, class Use> INLINE void for_pairs(const W *a, const B *b, u32 length, Use use) {
  for (u32 first = threadIdx.x; first < length; first += THREADS<W> * KEYS) {
    W left[KEYS];
    B right[KEYS];
#pragma unroll
    for (u32 k = 0; k < KEYS; k++)
      if (u32 i = k * THREADS<W>; first + i < length) left[k] = (a + first)[i], right[k] = (b + first)[i];
#pragma unroll
    for (u32 k = 0; k < KEYS; k++)
      if (u32 i = first + k * THREADS<W>; i < length) use(left[k], right[k], i);
  }
}

// Without `values`, a key's value is its row. `spread` is the buckets for each key, times 2^16.
template <class W>
INLINE void build(const W *remainders, const u32 *priorities, const W *values, const u32 *starts, const u32 *ends,
                  u32 flip, u32 spread, Totals *totals, Slice *slices, Bucket<W> *table) {
  __shared__ Shared<W> slice;
  u32 start = starts[blockIdx.x], length = ends[blockIdx.x] - start;
  if (length == 0) {
    if (threadIdx.x == 0) slices[blockIdx.x] = {0, 0};
    return;
  }
  remainders += start, priorities += start;
#pragma unroll
  for (u32 i = 0; i < CELLS; i++) slice.sorted[i * THREADS<W> + threadIdx.x] = EMPTY<W>;
  __syncthreads();
  bool fits = true;
  for_pairs(remainders, remainders, length, [&](W remainder, W, u32) { fits = fits && slice.insert(remainder); });
  fits = !__syncthreads_or(!fits);
  u32 keys = slice.close_gaps();
  if (!fits || keys > slice.MOST) {
    if (threadIdx.x == 0) totals->full = 1, slices[blockIdx.x] = {0, 0};
    return;
  }
  // Rounding up and down by turns keeps the whole table at the load that was asked for.
  u32 buckets = (u32)(((u64)keys * spread + (blockIdx.x * 40503 & 0xffff)) >> 16), first_bucket = 0;
  buckets = min(max(buckets, (keys + SLOTS - 1) / SLOTS), THREADS<W> * BUCKETS);
  if (threadIdx.x == 0) first_bucket = atomicAdd(&totals->buckets, buckets), atomicAdd(&totals->keys, keys);

  bool repeats = keys < length;
  if (repeats)
    for (u32 i = threadIdx.x; i < keys; i += THREADS<W>) slice.best[i] = 0;
  __syncthreads();
  if (repeats) {
    for_pairs(remainders, priorities, length,
              [&](W remainder, u32 priority, u32) { atomicMax(&slice.best[slice.rank_of(remainder)], priority); });
    __syncthreads();
  }
  if (values) {
    for_pairs(remainders, values + start, length, [&](W remainder, W value, u32 i) {
      u32 rank = slice.rank_of(remainder);
      if (!repeats || slice.best[rank] == priorities[i]) slice.values[rank] = value;
    });
  } else if (repeats) {
    for (u32 i = threadIdx.x; i < keys; i += THREADS<W>) slice.values[i] = slice.best[i] ^ flip;
  } else {
    for_pairs(remainders, priorities, length,
              [&](W remainder, u32 priority, u32) { slice.values[slice.rank_of(remainder)] = priority ^ flip; });
  }
  slice.place_windows(keys, buckets);
  if (threadIdx.x == 0) slices[blockIdx.x] = {slice.first_bucket = first_bucket, buckets};
  __syncthreads();

  constexpr u32 LENGTH = Vector<W>::LENGTH, VECTORS = 2 * SLOTS / LENGTH;
  Vector<W> *out = (Vector<W> *)(table + slice.first_bucket);
  u32 word = threadIdx.x % VECTORS * LENGTH;
  const W *column = word < SLOTS ? slice.sorted : slice.values;
  for (u32 i = threadIdx.x; i < buckets * VECTORS; i += THREADS<W>) {
    u32 from = slice.windows[i / VECTORS] + word % SLOTS;
    Vector<W> vector;
#pragma unroll
    for (u32 k = 0; k < LENGTH; k++) vector.at[k] = column[min(from + k, keys - 1)];
    out[i] = vector;
  }
}

#define KERNELS(W)                                                                                          \
  extern "C" __global__ void __launch_bounds__(THREADS<W>, BUILD_BLOCKS)                                    \
      build_##W(const W *remainders, const u32 *priorities, const W *values, const u32 *starts,             \
                const u32 *ends, u32 flip, u32 spread, Totals *totals, Slice *slices, Bucket<W> *table) {   \
    build(remainders, priorities, values, starts, ends, flip, spread, totals, slices, table);               \
  }
FOR_EACH_WORD(KERNELS)
