// Answers a large batch of queries. Random reads of device memory are slow, so the batch is first split by hash into
// bins whose part of the table fits the L2 cache: spread, probe in place, and collect. tuning.rs describes `Bins`.
#include "probe.cuh"
#include "tile.cuh"

INLINE u32 *spill_cursor(const Bins &bins) { return at_address<u32>(bins.cursors) + bins.count; }
INLINE u32 spill_start(const Bins &bins) { return bins.count * bins.room; }

// Asks for a column of the tile that is `ahead` of this block's, if there is one.
template <class W, class T> INLINE void prefetch_tile(const T *column, u32 ahead, u32 n) {
  prefetch<TILE_THREADS, FULL_TILE<W>>(column, (blockIdx.x + ahead) * FULL_TILE<W>, n);
}

// Sorts the queries' hashes by bin, and notes where each query and each tile's runs went.
template <class W>
INLINE void spread(const W *queries, u32 n, u64 seed, const Bins &bins, u32 ahead, u16 *places, Run *runs) {
  constexpr u32 ITEMS = FULL_ITEMS<W>;
  __shared__ u32 counts[MOST_BINS];
  u32 start = blockIdx.x * FULL_TILE<W>, kept;
  Tile<W> tile = {min(n - start, FULL_TILE<W>), bins.count, counts};
  tile.load(tile.hashes, queries + start);
  prefetch_tile<W>(queries, ahead, n);
  tile.hash_keys(seed);
  tile.rank();
  __syncthreads();

  // The first run that spills leaves a gap at the end of its bin. What lies there is looked up, and never collected.
  auto in_bin_or_spill = [&](u32 taken, u32 length) {
    if (taken + length <= bins.room) return threadIdx.x * bins.room + taken;
    return spill_start(bins) + atomicAdd(spill_cursor(bins), length);
  };
  Run run = tile.take_room_and_stage(at_address<u32>(bins.cursors), kept, in_bin_or_spill);
  if (threadIdx.x < bins.count) runs[blockIdx.x * bins.count + threadIdx.x] = run;
  FOR_ITEMS(i) if (position(i) < tile.length) {
    W hash = dynamic_shared<W>()[position(i)];
    at_address<W>(bins.words)[counts[tile.bin_of(hash)] + position(i)] = hash;
    *item_in(places + start, i) = tile.places[i];
  }
}

// Answers the ROUND_QUERIES words from `first` on, unless none of them is before `end`.
template <class W>
INLINE void answer_round(const Bins &bins, u32 first, u32 end, const Slice *slices, u32 slice_count,
                         const Bucket<W> *table) {
  W *words = at_address<W>(bins.words) + first, hashes[PROBES];
  Search<W> searches[PROBES];
  // The loads do not wait for `end`.
  FOR_PROBES(i) hashes[i] = __ldcs(words + query_in_round(i));
  if (first >= end) return;
  u32 hits = search(searches, hashes, slices, slice_count, table);
  FOR_PROBES(i) {
    __stcs(words + query_in_round(i), searches[i].value);
    u32 found = __ballot_sync(ALL_LANES, hits >> i & 1);
    if (lane_index() == 0) at_address<u32>(bins.found)[(first + query_in_round(i)) / WARP] = found;
  }
}

// Each of the first blocks takes one stretch of a bin. The others share the spill, which is most often empty.
template <class W> INLINE void probe(const Bins &bins, const Slice *slices, u32 slice_count, const Bucket<W> *table) {
  u32 first = blockIdx.x * BLOCK_QUERIES, spill_step = gridDim.x * BLOCK_QUERIES - spill_start(bins);
  auto answer = [&](u32 end) {
#pragma unroll 1
    for (u32 skipped = 0; skipped < BLOCK_QUERIES; skipped += ROUND_QUERIES) {
      answer_round(bins, first + skipped, end, slices, slice_count, table);
    }
  };
  if (first < spill_start(bins)) {
    u32 bin = first / bins.room;
    return answer(bin * bins.room + at_address<u32>(bins.cursors)[bin]);
  }
  for (u32 end = spill_start(bins) + *spill_cursor(bins); first < end; first += spill_step) answer(end);
}

// Tells each place of a tile which word of the bins has its answer.
template <class W> INLINE void list_sources(const Run *runs, u32 bins, W *sources) {
#pragma unroll 4
  for (u32 bin = threadIdx.x / RUN_THREADS; bin < bins; bin += TILE_THREADS / RUN_THREADS) {
    Run run = runs[bin];
    for (u32 place = run.start + threadIdx.x % RUN_THREADS; place < run.start + run.length; place += RUN_THREADS) {
      sources[place] = run.shift + place;
    }
  }
  __syncthreads();
}

// Asks for both ends of a run's answers, which are most often all of their lines.
template <class W> INLINE void prefetch_answers(const Bins &bins, Run run) {
  if (run.length == 0) return;
  u32 first = run.shift + run.start;
  prefetch_line(at_address<W>(bins.words) + first), prefetch_line(at_address<W>(bins.words) + first + run.length - 1);
  prefetch_line(at_address<u32>(bins.found) + first / WARP);
}

// Undoes `spread` for the answers.
template <class W>
INLINE void collect(const Bins &bins, u32 n, u32 ahead, const u16 *places, const Run *runs, W *values, u8 *found) {
  constexpr u32 ITEMS = FULL_ITEMS<W>;
  // By place: first the sources, and then the values.
  W *staged = dynamic_shared<W>();
  __shared__ u32 staged_found[FULL_TILE<W> / WARP];
  u32 start = blockIdx.x * FULL_TILE<W>, length = min(n - start, FULL_TILE<W>), later_tile = blockIdx.x + ahead;
  u16 own_places[ITEMS];
  Tile<W>{length}.load(own_places, places + start);
  Run later_run = {};
  if (later_tile < gridDim.x && threadIdx.x < bins.count) later_run = runs[later_tile * bins.count + threadIdx.x];
  list_sources(runs + blockIdx.x * bins.count, bins.count, staged);

  W own_values[ITEMS];
  u32 own_found[ITEMS];
  FOR_ITEMS(i) {
    u32 source = position(i) < length ? (u32)staged[position(i)] : 0;
    own_values[i] = at_address<W>(bins.words)[source];
    own_found[i] = at_address<u32>(bins.found)[source / WARP] & 1u << source % WARP;
  }
  prefetch_answers<W>(bins, later_run);
  prefetch_tile<W>(places, ahead, n);
  FOR_ITEMS(i) {
    staged[position(i)] = own_values[i];
    u32 of_warp = __ballot_sync(ALL_LANES, own_found[i]);
    if (lane_index() == 0) staged_found[position(i) / WARP] = of_warp;
  }
  __syncthreads();

  FOR_ITEMS(i) if (position(i) < length) {
    *item_in(values + start, i) = staged[own_places[i]];
    *item_in(found + start, i) = staged_found[own_places[i] / WARP] >> own_places[i] % WARP & 1;
  }
}

#define KERNELS(W)                                                                                         \
  extern "C" __global__ void __launch_bounds__(TILE_THREADS)                                               \
      spread_##W(const W *queries, u32 n, u64 seed, Bins bins, u32 ahead, u16 *places, Run *runs) {        \
    spread(queries, n, seed, bins, ahead, places, runs);                                                   \
  }                                                                                                        \
  extern "C" __global__ void __launch_bounds__(PROBE_THREADS)                                              \
      probe_##W(Bins bins, const Slice *slices, u32 slice_count, const Bucket<W> *table) {                 \
    probe(bins, slices, slice_count, table);                                                               \
  }                                                                                                        \
  extern "C" __global__ void __launch_bounds__(TILE_THREADS)                                               \
      collect_##W(Bins bins, u32 n, u32 ahead, const u16 *places, const Run *runs, W *values, u8 *found) { \
    collect(bins, n, ahead, places, runs, values, found);                                                  \
  }
FOR_EACH_WORD(KERNELS)
