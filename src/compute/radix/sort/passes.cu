// The kernels of a stable pass, with tiles that fit the shared memory of any GPU.
#include "pass.cuh"

constexpr u32 COUNT_THREADS = DIGITS;

// A block takes one chunk of consecutive tiles. For each digit it records how many keys the chunk
// has before each tile and in all, and adds that to `totals`. The FIRST pass also finds the spread.
template <bool FLOAT, bool FIRST, class K>
INLINE void count_chunk(const K *keys, const Pass &pass, u32 *before_tile, u64 *of_chunk, u64 *totals, Spread *spread) {
  constexpr u32 LOADS = 8, LENGTH = Vector<K>::LENGTH;
  __shared__ u32 counts[DIGITS];
  K first = ordinal<FLOAT>(keys[0], K(pass.flip)), differing = 0, low = first, high = first;
  auto count = [&](K key) {
    K own = ordinal<FLOAT>(key, K(pass.flip));
    if (FIRST) differing |= own ^ first, low = lesser(low, own), high = greater(high, own);
    atomicAdd(counts + digit_of<FLOAT>(key, pass), 1);
  };
  counts[threadIdx.x] = 0;
  u64 tile = u64(blockIdx.x) * pass.chunk_tiles;
  for (u64 end = tile + pass.chunk_tiles; tile < end && tile * pass.tile_len < pass.len; tile++) {
    const K *from = keys + tile * pass.tile_len;
    u32 len = lesser<u64>(pass.tile_len, pass.len - tile * pass.tile_len), vectors = len / LENGTH;
    before_tile[tile * DIGITS + threadIdx.x] = counts[threadIdx.x];
    __syncthreads();
    for (u32 at = threadIdx.x; at < vectors; at += LOADS * COUNT_THREADS) {
      Vector<K> loaded[LOADS];
#pragma unroll
      for (u32 i = 0; i < LOADS; i++) loaded[i] = load_once(from + lesser(at + i * COUNT_THREADS, vectors - 1) * LENGTH);
#pragma unroll
      for (u32 i = 0; i < LOADS; i++) {
        if (at + i * COUNT_THREADS >= vectors) break;
#pragma unroll
        for (u32 j = 0; j < LENGTH; j++) count(loaded[i].at[j]);
      }
    }
    if (threadIdx.x < len % LENGTH) count(from[vectors * LENGTH + threadIdx.x]);
    __syncthreads();
  }
  of_chunk[u64(blockIdx.x) * DIGITS + threadIdx.x] = counts[threadIdx.x];
  atomicAdd(totals + threadIdx.x, u64(counts[threadIdx.x]));
  if (FIRST) {
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) differing |= shuffle_xor(differing, distance);
    if (lane_index() == 0 && differing & ~__ldcg(&spread->differing)) atomicOr(&spread->differing, u64(differing));
    block_extent<COUNT_THREADS>(low, high);
    if (threadIdx.x == 0) atomicMax(&spread->not_low, ~u64(low)), atomicMax(&spread->high, u64(high));
  }
}

// Block d turns each chunk's count of digit d into the place where those keys go.
extern "C" __global__ void __launch_bounds__(DIGITS) place_chunks(u64 *of_chunk, u32 chunks, const u64 *totals) {
  u64 next, sum;
  block_exclusive_sum<DIGITS>(threadIdx.x < blockIdx.x ? totals[threadIdx.x] : 0, next);
  u32 each = (chunks + DIGITS - 1) / DIGITS, first = threadIdx.x * each, end = lesser(first + each, chunks);
  u64 *column = of_chunk + blockIdx.x, own = 0;
  for (u32 chunk = first; chunk < end; chunk++) own += column[u64(chunk) * DIGITS];
  next += block_exclusive_sum<DIGITS>(own, sum);
  for (u32 chunk = first; chunk < end; chunk++) {
    u64 count = column[u64(chunk) * DIGITS];
    column[u64(chunk) * DIGITS] = next;
    next += count;
  }
}

#define COUNT(bytes, K) \
  extern "C" __global__ void __launch_bounds__(COUNT_THREADS) \
      count_##bytes(const K *keys, Pass pass, u32 *before_tile, u64 *of_chunk, u64 *totals, Spread *spread) { \
    if (pass.is_float) count_chunk<true, true>(keys, pass, before_tile, of_chunk, totals, spread); \
    else if (pass.shift == 0) count_chunk<false, true>(keys, pass, before_tile, of_chunk, totals, spread); \
    else count_chunk<false, false>(keys, pass, before_tile, of_chunk, totals, spread); \
  }
COUNT(4, u32)
COUNT(8, u64)

MOVE(move_4_0, u32, Nothing, PASS_ITEMS_32[0], 2)
MOVE(move_4_4, u32, u32, PASS_ITEMS_32[1], 2)
MOVE(move_4_8, u32, u64, PASS_ITEMS_32[2], 2)
MOVE(move_8_0, u64, Nothing, PASS_ITEMS_64[0], 2)
MOVE(move_8_4, u64, u32, PASS_ITEMS_64[1], 2)
MOVE(move_8_8, u64, u64, PASS_ITEMS_64[2], 2)
