// Looks hashes up in the table, PROBES at a time in each thread.
#pragma once
#include "table.cuh"

#define FOR_PROBES(i) _Pragma("unroll") for (u32 i = 0; i < PROBES; i++)

// Where a thread's query is among those that its block takes at once.
INLINE u32 query_in_round(u32 probe) { return probe * PROBE_THREADS + threadIdx.x; }

// One query's way through the buckets of its slice. A missing key's value is 0.
template <class W> struct Search {
  W wanted, value;
  // Buckets from `low` up to `high` may still hold the key.
  u32 low, high, next;

  INLINE void start(W hash, const Slice *slices, u32 slice_count) {
    Slice slice = slices[part_of(hash, slice_count)];
    wanted = hash * slice_count, value = 0;
    low = slice.first, high = slice.first + slice.buckets;
    next = slice.first + part_of(top_bits(wanted), slice.buckets);
  }

  INLINE bool goes_on() const { return low < high; }

  // Whether the key is there.
  INLINE bool look_at(const Bucket<W> &bucket) {
    bool found = false;
#pragma unroll
    for (u32 slot = 0; slot < SLOTS; slot++) {
      if (bucket.remainders.at[slot] == wanted) value = bucket.values.at[slot], found = true;
    }
    if (wanted < bucket.remainders.at[0]) high = next--;
    else if (wanted > bucket.remainders.at[SLOTS - 1]) low = ++next;
    else high = 0;
    return found;
  }
};

// Returns a bit for each search, set if it found its key.
template <class W>
INLINE u32 search(Search<W> (&searches)[PROBES], const W (&hashes)[PROBES], const Slice *slices, u32 slice_count,
                  const Bucket<W> *table) {
  u32 hits = 0;
  FOR_PROBES(i) searches[i].start(hashes[i], slices, slice_count);
  for (bool more = true; more;) {
    Bucket<W> buckets[PROBES];
    FOR_PROBES(i) if (searches[i].goes_on()) buckets[i] = table[searches[i].next];
    more = false;
    FOR_PROBES(i) {
      if (!searches[i].goes_on()) continue;
      if (searches[i].look_at(buckets[i])) hits |= 1 << i;
      more |= searches[i].goes_on();
    }
  }
  return hits;
}
