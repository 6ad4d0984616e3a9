// What `compact` and `multi` add to a table whose values are the keys' first rows.
#include "table.cuh"

static_assert(MARKED_ROWS == 8 * sizeof(Marks::firsts), "a row has a bit");

INLINE u32 mark_of(u32 row) { return 1u << row % MARKED_ROWS; }

INLINE u64 this_thread() { return (u64)blockIdx.x * MODE_THREADS + threadIdx.x; }

template <class W> INLINE void mark(const Bucket<W> *table, const Totals *totals, Marks *marks) {
  if (this_thread() >= totals->buckets) return;
  Window<W> rows = table[this_thread()].values;
#pragma unroll
  for (u32 i = 0; i < SLOTS; i++) atomicOr(&marks[rows.at[i] / MARKED_ROWS].firsts, mark_of(rows.at[i]));
}

// Leaves in `blocks` how many first rows come before each block's. `marks` fills whole blocks.
extern "C" __global__ void __launch_bounds__(MODE_THREADS) tally(Marks *marks, u32 *blocks, u32 *arrivals) {
  u32 total, before = 0;
  marks[this_thread()].before = block_exclusive_sum<MODE_THREADS>((u32)__popc(marks[this_thread()].firsts), total);
  if (threadIdx.x == 0) blocks[blockIdx.x] = total;
  if (!is_last_block(arrivals)) return;
  for (u32 first = 0; first < gridDim.x; first += MODE_THREADS, before += total) {
    u32 block = first + threadIdx.x;
    u32 within = block_exclusive_sum<MODE_THREADS>(block < gridDim.x ? __ldcg(blocks + block) : 0, total);
    if (block < gridDim.x) blocks[block] = before + within;
  }
}

// Replaces each first row with the number of first rows before it.
template <class W> INLINE void renumber(Bucket<W> *table, const Totals *totals, const Marks *marks, const u32 *blocks) {
  if (this_thread() >= totals->buckets) return;
  Window<W> rows = table[this_thread()].values;
#pragma unroll
  for (u32 i = 0; i < SLOTS; i++) {
    u32 row = (u32)rows.at[i];
    Marks near = marks[row / MARKED_ROWS];
    rows.at[i] = blocks[row / MARKED_ROWS / MODE_THREADS] + near.before + __popc(near.firsts & (mark_of(row) - 1));
  }
  table[this_thread()].values = rows;
}

// Writes the length of each run of `sorted` keys at its first row.
template <class W> INLINE void measure(const W *sorted, u32 n, u32 *lengths) {
  u64 first = this_thread();
  if (first >= n || (first > 0 && sorted[first - 1] == sorted[first])) return;
  auto in_run = [&](u64 offset) { return first + offset < n && sorted[first + offset] == sorted[first]; };
  u64 last = 0, step = 1;
  for (; in_run(last + step); step *= 2) last += step;
  for (step /= 2; step > 0; step /= 2)
    if (in_run(last + step)) last += step;
  lengths[first] = (u32)last + 1;
}

template <class W> INLINE void count_values(const W *starts, const u8 *found, u32 n, const u32 *lengths, W *counts) {
  if (u64 query = this_thread(); query < n) counts[query] = found[query] ? lengths[starts[query]] : 0;
}

#define KERNEL extern "C" __global__ void __launch_bounds__(MODE_THREADS)
#define KERNELS(W)                                                                                            \
  KERNEL mark_##W(const Bucket<W> *table, const Totals *totals, Marks *marks) { mark(table, totals, marks); } \
  KERNEL renumber_##W(Bucket<W> *table, const Totals *totals, const Marks *marks, const u32 *blocks) {        \
    renumber(table, totals, marks, blocks);                                                                   \
  }                                                                                                           \
  KERNEL measure_##W(const W *sorted, u32 n, u32 *lengths) { measure(sorted, n, lengths); }                   \
  KERNEL count_values_##W(const W *starts, const u8 *found, u32 n, const u32 *lengths, W *counts) {           \
    count_values(starts, found, n, lengths, counts);                                                          \
  }
FOR_EACH_WORD(KERNELS)
