// Answers queries. Random reads of device memory are slow, so a large batch is first split by hash
// into bins whose part of the table fits the L2 cache: spread, probe in place, and collect.
#include "tile.cuh"

constexpr u32 PROBE_THREADS = 256;
// Queries that a thread has under way at once.
constexpr u32 PROBES = 4;

// `queries` are hashes already if `hashed`, and may be `values` itself. A missing key's value is 0.
template <class W>
INLINE void probe(const W *queries, u32 n, u32 hashed, u64 seed, const Slice *slices, u32 slice_count,
                  const Bucket<W> *table, W *values, u8 *found) {
  u32 first = blockIdx.x * PROBE_THREADS * PROBES + threadIdx.x;
  W wanted[PROBES], value[PROBES];
  // Buckets from `low` up to `high` may still hold the key.
  u32 low[PROBES], high[PROBES], next[PROBES], hits = 0;
#pragma unroll
  for (u32 i = 0; i < PROBES; i++)
    wanted[i] = first + i * PROBE_THREADS < n ? __ldcs(queries + first + i * PROBE_THREADS) : 0;
#pragma unroll
  for (u32 i = 0; i < PROBES; i++) {
    W hash = hashed ? wanted[i] : hash_of(wanted[i], seed);
    Slice slice = slices[part_of(hash, slice_count)];
    wanted[i] = hash * slice_count, value[i] = 0;
    low[i] = slice.first, high[i] = slice.first + slice.buckets;
    next[i] = slice.first + part_of(top_bits(wanted[i]), slice.buckets);
  }
  for (bool more = true; more;) {
    Bucket<W> bucket[PROBES];
#pragma unroll
    for (u32 i = 0; i < PROBES; i++)
      if (low[i] < high[i]) bucket[i] = table[next[i]];
    more = false;
#pragma unroll
    for (u32 i = 0; i < PROBES; i++) {
      if (low[i] >= high[i]) continue;
      const W *seen = bucket[i].remainders.at;
#pragma unroll
      for (u32 k = 0; k < SLOTS; k++)
        if (seen[k] == wanted[i]) value[i] = bucket[i].values.at[k], hits |= 1 << i;
      if (wanted[i] < seen[0]) high[i] = next[i]--;
      else if (wanted[i] > seen[SLOTS - 1]) low[i] = ++next[i];
      else high[i] = 0;
      more |= low[i] < high[i];
    }
  }
#pragma unroll
  for (u32 i = 0; i < PROBES; i++)
    if (u32 at = first + i * PROBE_THREADS; at < n) __stcs(values + at, value[i]), found[at] = hits >> i & 1;
}

// Sorts the queries' hashes by bin, and notes where each query and each tile's runs went.
template <class W>
INLINE void spread(const W *queries, u32 n, u64 seed, u32 bins, u32 *cursors, W *hashes, u16 *places, Run *runs) {
  W *staged = dynamic_shared<W>();
  __shared__ u32 counts[MOST_BINS];
  u32 start = blockIdx.x * TILE<W>, length = min(n - start, TILE<W>), live = items_within<W>(length), total;
  W words[ITEMS<W>];
  u32 ranks[ITEMS<W>];
  load_items<W>(words, queries + start, length);
  FOR_ITEMS(i) words[i] = hash_of(words[i], seed);
  rank_items<W>(words, live, bins, counts, ranks);
  Run run = stage_items<W>(words, live, bins, counts, ranks, cursors, staged, total);
  if (threadIdx.x < bins) runs[blockIdx.x * bins + threadIdx.x] = run;
  FOR_ITEMS(i) if (position(i) < length) {
    W hash = staged[position(i)];
    hashes[counts[part_of(hash, bins)] + position(i)] = hash;
    *item_in(places + start, i) = ranks[i];
  }
}

// Undoes `spread` for the answers.
template <class W>
INLINE void collect(const W *binned_values, const u8 *binned_found, u32 n, u32 bins, const u16 *places,
                    const Run *runs, W *values, u8 *found) {
  W *staged = dynamic_shared<W>();
  u32 start = blockIdx.x * TILE<W>, length = min(n - start, TILE<W>);
  u16 place[ITEMS<W>];
  load_items<W>(place, places + start, length);
  // First each place is told where its answer is, by a few lanes for each run.
  constexpr u32 LANES = 8;
#pragma unroll 4
  for (u32 bin = threadIdx.x / LANES; bin < bins; bin += THREADS / LANES) {
    Run run = runs[blockIdx.x * bins + bin];
    for (u32 at = run.start + threadIdx.x % LANES; at < run.start + run.length; at += LANES) staged[at] = run.shift + at;
  }
  __syncthreads();
  W value[ITEMS<W>];
  u8 hit[ITEMS<W>];
  FOR_ITEMS(i) if (position(i) < length) {
    u32 from = (u32)staged[position(i)];
    value[i] = binned_values[from], hit[i] = binned_found[from];
  }
  FOR_ITEMS(i) if (position(i) < length) staged[position(i)] = value[i];
  __syncthreads();
  FOR_ITEMS(i) if (position(i) < length) *item_in(values + start, i) = staged[place[i]];
  __syncthreads();
  FOR_ITEMS(i) if (position(i) < length) ((u8 *)staged)[position(i)] = hit[i];
  __syncthreads();
  FOR_ITEMS(i) if (position(i) < length) *item_in(found + start, i) = ((u8 *)staged)[place[i]];
}

#define KERNELS(W)                                                                                                   \
  extern "C" __global__ void __launch_bounds__(PROBE_THREADS)                                                        \
      probe_##W(const W *queries, u32 n, u32 hashed, u64 seed, const Slice *slices, u32 slice_count,                 \
                const Bucket<W> *table, W *values, u8 *found) {                                                      \
    probe(queries, n, hashed, seed, slices, slice_count, table, values, found);                                      \
  }                                                                                                                  \
  extern "C" __global__ void __launch_bounds__(THREADS)                                                              \
      spread_##W(const W *queries, u32 n, u64 seed, u32 bins, u32 *cursors, W *hashes, u16 *places, Run *runs) {     \
    spread(queries, n, seed, bins, cursors, hashes, places, runs);                                                   \
  }                                                                                                                  \
  extern "C" __global__ void __launch_bounds__(THREADS)                                                              \
      collect_##W(const W *binned_values, const u8 *binned_found, u32 n, u32 bins, const u16 *places,                \
                  const Run *runs, W *values, u8 *found) {                                                           \
    collect(binned_values, binned_found, n, bins, places, runs, values, found);                                      \
  }
FOR_EACH_WORD(KERNELS)
