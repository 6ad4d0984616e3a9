// Splits keys, in one or two rounds, into buckets that a block can sort alone.
//
// Each key has a position: a 32-bit fraction of the way from the first key to the last, which
// never falls as keys rise. Multiplying it by a number of bins gives the bin in the high word and
// the position within that bin in the low word, so any number of bins works, and each segment
// (a bin of the first round) gets as many buckets as its size calls for. Equal keys cannot be
// told apart, so shared-memory atomics may rank them in any order.
#pragma once
#include "order.cuh"

// The last WARP counters take what lies past the end of a tile.
constexpr u32 COUNTERS = 1024, MOST_BINS = COUNTERS - WARP;
constexpr u32 SURVEY_THREADS = COUNTERS, SURVEY_LOADS = 4;

// gpu/scale.rs and gpu/unstable.rs have the same structs.
struct Scale {
  u64 flip, low;
  f64 origin, per_unit;
  u32 shift, stretch;
};
struct Survey {
  u64 not_low, high;
  u32 needs_stability, largest_segment, buckets, tiles, largest_bucket, arrivals;
};
struct Segment {
  u32 start, len, first_bucket, buckets, first_tile;
};
struct alignas(16) Tile {
  u32 start, len, first_bin, bins;
};

INLINE f64 as_float(u32 key) { return bit_cast<f32>(key); }
INLINE f64 as_float(u64 key) { return bit_cast<f64>(key); }

// Floats are placed by value, since their bits crowd into a few exponents.
template <bool FLOAT, class K> INLINE u32 position(K key, const Scale &scale) {
  if (FLOAT) return __double2uint_rz((as_float(key) - scale.origin) * scale.per_unit);
  u32 top = top_word(K((key ^ K(scale.flip)) - K(scale.low)) << scale.shift);
  return top + __umulhi(top, scale.stretch);
}

// Gives `visit` every key of a range that may start anywhere, shared out among `parts` blocks.
template <class K, class Visit> INLINE void for_each_key(const K *keys, u32 start, u32 len, u32 part, u32 parts, Visit visit) {
  constexpr u32 LENGTH = Vector<K>::LENGTH, STEP = SURVEY_THREADS * SURVEY_LOADS;
  u32 head = lesser(len, (0 - start) % LENGTH), vectors = (len - head) / LENGTH, tail = (len - head) % LENGTH;
  const K *body = keys + start + head;
  if (part == 0 && threadIdx.x < head) visit(keys[start + threadIdx.x]);
  if (part == 0 && threadIdx.x < tail) visit(body[vectors * LENGTH + threadIdx.x]);
  for (u32 at = part * STEP + threadIdx.x; at < vectors; at += parts * STEP) {
    Vector<K> loaded[SURVEY_LOADS];
#pragma unroll
    for (u32 i = 0; i < SURVEY_LOADS; i++) loaded[i] = *(const Vector<K> *)(body + lesser(at + i * SURVEY_THREADS, vectors - 1) * LENGTH);
#pragma unroll
    for (u32 i = 0; i < SURVEY_LOADS; i++) {
      if (at + i * SURVEY_THREADS >= vectors) break;
#pragma unroll
      for (u32 j = 0; j < LENGTH; j++) visit(loaded[i].at[j]);
    }
  }
}

INLINE void clear_counters(u32 *counters, u32 bins) {
  for (u32 bin = threadIdx.x; bin < bins; bin += SURVEY_THREADS) counters[bin] = 0;
  __syncthreads();
}

INLINE void add_counters(u32 *totals, const u32 *counters, u32 bins) {
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < bins; bin += SURVEY_THREADS) {
    if (counters[bin]) atomicAdd(totals + bin, counters[bin]);
  }
}

// Finds the keys' extent, and adds to `counts`, which like `survey` starts at zero, the keys in `each` equal parts of
// every segment. The last block then lays the segments out: `cursors` and `starts` get where each begins. If no part
// is too long for a bucket, the parts are the buckets, already counted, and `largest_bucket` is set to say so.
template <u32 BUCKET_ROOM, bool FLOAT, class K>
INLINE void survey_keys(const K *keys, u32 len, const Scale &scale, u32 bins, u32 each, u32 bucket_len, u32 tile_len,
                        Survey *survey, u32 *counts, u32 *cursors, u32 *starts, Segment *segments) {
  u32 *counters = dynamic_shared<u32>(), parts = bins * each;
  clear_counters(counters, parts);
  K low = ~K(0), high = 0;
  bool needs_stability = false;
  for_each_key(keys, 0, len, blockIdx.x, gridDim.x, [&](K key) {
    K own = ordinal<FLOAT>(key, K(scale.flip));
    low = lesser(low, own), high = greater(high, own);
    if (FLOAT) needs_stability |= key == SIGN<K> || is_nan(key);
    atomicAdd(counters + __umulhi(position<FLOAT>(key, scale), parts), 1);
  });
  add_counters(counts, counters, parts);
  block_extent<SURVEY_THREADS>(low, high);
  if (threadIdx.x == 0) atomicMax(&survey->not_low, ~u64(low)), atomicMax(&survey->high, u64(high));
  if (FLOAT && __syncthreads_or(needs_stability) && threadIdx.x == 0) atomicOr(&survey->needs_stability, 1);
  if (!is_last_block(&survey->arrivals)) return;

#pragma unroll 8
  for (u32 part = threadIdx.x; part < parts; part += SURVEY_THREADS) counters[part] = __ldcg(counts + part);
  __syncthreads();
  u32 bin = threadIdx.x, count = 0, largest_part = 0, all;
  for (u32 part = bin * each; bin < bins && part < (bin + 1) * each; part++) {
    count += counters[part], largest_part = greater(largest_part, counters[part]);
  }
  bool parts_fit = !__syncthreads_or(largest_part > BUCKET_ROOM);
  u32 buckets = parts_fit && bin < bins ? each : lesser((count + bucket_len - 1) / bucket_len, MOST_BINS);
  // Buckets in the low word and tiles in the high one, for one sum of both.
  u64 both, first = block_exclusive_sum<SURVEY_THREADS>(buckets | u64((count + tile_len - 1) / tile_len) << 32, both);
  u32 start = block_exclusive_sum<SURVEY_THREADS>(count, all);
  if (bin >= bins) return;
  cursors[bin] = starts[bin] = start;
  segments[bin] = {start, count, u32(first), buckets, u32(first >> 32)};
  atomicMax(&survey->largest_segment, count);
  if (parts_fit) atomicMax(&survey->largest_bucket, largest_part);
  if (bin == 0) starts[bins] = len, survey->buckets = both, survey->tiles = both >> 32;
}

// Counts the keys of each bucket, with `parts` blocks on each of the `bins` segments.
template <bool FLOAT, class K>
INLINE void count_buckets(const K *keys, const Scale &scale, u32 bins, u32 parts, const Segment *segments, u32 *cursors) {
  __shared__ u32 counters[COUNTERS];
  Segment segment = segments[blockIdx.x / parts];
  clear_counters(counters, segment.buckets);
  for_each_key(keys, segment.start, segment.len, blockIdx.x % parts, parts, [&](K key) {
    atomicAdd(counters + __umulhi(position<FLOAT>(key, scale) * bins, segment.buckets), 1);
  });
  add_counters(cursors + segment.first_bucket, counters, segment.buckets);
}

// A block of COUNTERS threads lays out the buckets and the tiles of one segment.
INLINE void place_buckets(const Segment *segments, u32 tile_len, Survey *survey, u32 *cursors, u32 *starts, Tile *tiles) {
  Segment segment = segments[blockIdx.x];
  u32 bucket = segment.first_bucket + threadIdx.x, total;
  u32 count = threadIdx.x < segment.buckets ? cursors[bucket] : 0, least = 0;
  u32 start = segment.start + block_exclusive_sum<COUNTERS>(count, total);
  if (threadIdx.x < segment.buckets) cursors[bucket] = start, starts[bucket + 1] = start + count;
  if (blockIdx.x == 0 && threadIdx.x == 0) starts[0] = 0;
  for (u32 tile = threadIdx.x; tile * tile_len < segment.len; tile += COUNTERS) {
    u32 skipped = tile * tile_len, len = lesser(tile_len, segment.len - skipped);
    tiles[segment.first_tile + tile] = {segment.start + skipped, len, segment.first_bucket, segment.buckets};
  }
  block_extent<COUNTERS>(least, count);
  if (threadIdx.x == 0) atomicMax(&survey->largest_bucket, count);
}

// A block groups one tile by bin in shared memory, and appends each group to its bin. The first
// round has no `tiles`, and cuts `len` keys into `bins` segments.
template <u32 THREADS, u32 ITEMS, bool FLOAT, class K>
INLINE void split_tile(const K *__restrict__ keys, K *__restrict__ to, u32 len, const Scale &scale, u32 bins,
                       const Tile *tiles, u32 *cursors, u32 ahead) {
  constexpr u32 TILE = THREADS * ITEMS, EACH = COUNTERS / THREADS;
  __shared__ u32 starts[COUNTERS], offsets[COUNTERS];
  K *staged = dynamic_shared<K>();
  Tile tile = tiles ? tiles[blockIdx.x] : Tile{blockIdx.x * TILE, lesser(TILE, len - blockIdx.x * TILE), 0, bins};
  u32 outer = tiles ? bins : 1;
  auto bin_of = [&](K key) { return __umulhi(position<FLOAT>(key, scale) * outer, tile.bins); };
  const K *own_keys = keys + tile.start + threadIdx.x;
  i32 left = tile.len - threadIdx.x;

  K key[ITEMS];
#pragma unroll
  for (i32 i = 0; i < ITEMS; i++) key[i] = i * i32(THREADS) < left ? own_keys[i * THREADS] : 0;
#pragma unroll
  for (u32 i = 0; i < EACH; i++) starts[i * THREADS + threadIdx.x] = 0;
  __syncthreads();
  auto own_bin = [&](i32 i) { return i * i32(THREADS) < left ? bin_of(key[i]) : MOST_BINS + lane_index(); };
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) atomicAdd(starts + own_bin(i), 1);
  __syncthreads();

  u32 counts[EACH], own = 0, total;
#pragma unroll
  for (u32 i = 0; i < EACH; i++) own += counts[i] = starts[threadIdx.x * EACH + i];
  // Room is claimed now and needed only after the keys are staged.
  u32 claimed[EACH];
#pragma unroll
  for (u32 i = 0; i < EACH; i++) {
    u32 bin = i * THREADS + threadIdx.x, count = starts[bin];
    claimed[i] = bin < tile.bins && count ? atomicAdd(cursors + tile.first_bin + bin, count) + count : 0;
  }
  u32 next = block_exclusive_sum<THREADS>(own, total);
#pragma unroll
  for (u32 i = 0; i < EACH; i++) starts[threadIdx.x * EACH + i] = next, next += counts[i];
  __syncthreads();

#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) forget(key[i]);
  // On an H200 this takes a split of 256M keys from 1219 to 803 microseconds.
  prefetch<THREADS, TILE>(keys, tile.start + ahead * TILE, len);
  // Atomics that draw from one counter take turns, so where keys crowd, lane 0 draws for all in its bin.
  auto draw_together = [&](u32 bin) {
    bool follows = bin == shuffle(bin, 0);
    u32 crowd = __ballot_sync(ALL_LANES, follows), rank = 0;
    if (!follows || lane_index() == 0) rank = atomicAdd(starts + bin, follows ? __popc(crowd) : 1);
    u32 first = shuffle(rank, 0);
    return follows ? first + __popc(crowd & lanes_below()) : rank;
  };
  if (__popc(__ballot_sync(ALL_LANES, own_bin(0) == shuffle(own_bin(0), 0))) >= 8) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) staged[draw_together(own_bin(i))] = key[i];
  } else {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) staged[atomicAdd(starts + own_bin(i), 1)] = key[i];
  }
  __syncthreads();
  // Drawing has moved each start to its bin's end, which is also where the claims point.
#pragma unroll
  for (u32 i = 0; i < EACH; i++) offsets[i * THREADS + threadIdx.x] = claimed[i] - starts[i * THREADS + threadIdx.x];
  __syncthreads();
  auto write = [&](u32 at) { to[offsets[bin_of(staged[at])] + at] = staged[at]; };
  if (tile.len == TILE) {
#pragma unroll
    for (u32 i = 0; i < TILE; i += THREADS) write(i + threadIdx.x);
  } else {
#pragma unroll 1
    for (u32 at = threadIdx.x; at < tile.len; at += THREADS) write(at);
  }
}
