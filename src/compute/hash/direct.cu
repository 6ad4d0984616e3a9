// Answers queries straight from the table, which suits one that fits the L2 cache, or few queries.
#include "probe.cuh"

template <class W>
INLINE void probe(const W *queries, u32 n, u64 seed, const Slice *slices, u32 slice_count, const Bucket<W> *table,
                  W *values, u8 *found) {
  auto query = [](u32 i) { return blockIdx.x * ROUND_QUERIES + query_in_round(i); };
  W hashes[PROBES];
  Search<W> searches[PROBES];
  FOR_PROBES(i) hashes[i] = query(i) < n ? __ldcs(queries + query(i)) : 0;
  FOR_PROBES(i) hashes[i] = hash_of(hashes[i], seed);
  u32 hits = search(searches, hashes, slices, slice_count, table);
  FOR_PROBES(i) if (query(i) < n) __stcs(values + query(i), searches[i].value), found[query(i)] = hits >> i & 1;
}

#define KERNELS(W)                                                                                               \
  extern "C" __global__ void __launch_bounds__(PROBE_THREADS)                                                    \
      probe_##W(const W *queries, u32 n, u64 seed, const Slice *slices, u32 slice_count, const Bucket<W> *table, \
                W *values, u8 *found) {                                                                          \
    probe(queries, n, seed, slices, slice_count, table, values, found);                                          \
  }
FOR_EACH_WORD(KERNELS)
