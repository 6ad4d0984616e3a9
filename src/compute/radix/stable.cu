// One stable pass over an 8-bit digit, in three kernels: count, add up, move.
//
// Counting first reads the keys once more than a single sweep would, but no block ever waits for
// another, and on a fast card it is that waiting that limits a single sweep.
#include "rank.cuh"

constexpr u32 COUNT_THREADS = DIGITS;

// gpu/stable.rs has the same structs.
struct Pass {
  u64 len, flip, base;
  u32 shift, is_float, tile_len, chunk_tiles;
};

struct Spread {
  u64 not_low, high;
  // The bits in which any two keys differ.
  u64 differing;
};

template <bool FLOAT, class K> INLINE u32 digit_of(K key, const Pass &pass) {
  return u32((FLOAT ? ordinal<true>(key, K(pass.flip)) : (key ^ K(pass.flip)) - K(pass.base)) >> pass.shift) % DIGITS;
}

// A block takes one chunk of consecutive tiles. For each digit it records how many keys the chunk
// has before each tile and in all, and adds that to `totals`. The first pass also finds the spread.
template <bool FLOAT, class K>
INLINE void count_chunk(const K *keys, const Pass &pass, u32 *before_tile, u64 *of_chunk, u64 *totals, Spread *spread) {
  constexpr u32 LOADS = 4, LENGTH = Vector<K>::LENGTH;
  __shared__ u32 counts[DIGITS];
  K first = ordinal<FLOAT>(keys[0], K(pass.flip)), differing = 0, low = first, high = first;
  auto count = [&](K key) {
    K own = ordinal<FLOAT>(key, K(pass.flip));
    differing |= own ^ first, low = lesser(low, own), high = greater(high, own);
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
  if (pass.shift) return;
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) differing |= shuffle_xor(differing, distance);
  if (lane_index() == 0 && differing & ~__ldcg(&spread->differing)) atomicOr(&spread->differing, u64(differing));
  block_extent<COUNT_THREADS>(low, high);
  if (threadIdx.x == 0) atomicMax(&spread->not_low, ~u64(low)), atomicMax(&spread->high, u64(high));
}

// Block d turns each chunk's count of digit d into the place where those keys go.
extern "C" __global__ void place_chunks(u64 *of_chunk, u32 chunks, const u64 *totals) {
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

// Stands for the values of a sort that has none.
struct Nothing {};

// A block orders one tile in shared memory, so that each digit's items leave as one run.
template <u32 THREADS, u32 ITEMS, int MODE, bool EARLY, class K, class V>
INLINE void move_tile(const K *__restrict__ keys, K *__restrict__ to_keys, const V *__restrict__ values,
                      V *__restrict__ to_values, const Pass &pass, const u32 *before_tile, const u64 *of_chunk) {
  constexpr u32 TILE = THREADS * ITEMS;
  constexpr bool PAIRS = sizeof(V) > 1;
  __shared__ u64 offsets[DIGITS];
  K *staged_keys = dynamic_shared<K>();
  V *staged_values = (V *)(staged_keys + TILE);
  u64 begin = u64(blockIdx.x) * TILE, offset = 0;
  u32 len = lesser<u64>(TILE, pass.len - begin);
  keys += begin + in_rows<ITEMS>(0);
  values += begin + in_rows<ITEMS>(0);
  // Counted from this thread's first item, so that each test below is against a constant.
  i32 left = len - in_rows<ITEMS>(0);

  K key[ITEMS];
  V value[ITEMS];
  u32 slots[ITEMS];
  // Past the end stands a key whose every digit is the last.
  K last = pass.is_float ? ~K(0) : K(pass.base - 1) ^ K(pass.flip);
#pragma unroll
  for (i32 i = 0; i < ITEMS; i++) key[i] = i * i32(WARP) < left ? keys[i * WARP] : last;
  if (threadIdx.x < DIGITS) {
    offset = of_chunk[u64(blockIdx.x / pass.chunk_tiles) * DIGITS + threadIdx.x];
    offset += before_tile[u64(blockIdx.x) * DIGITS + threadIdx.x];
  }
  if (pass.is_float) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) slots[i] = digit_of<true>(key[i], pass);
  } else {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) slots[i] = digit_of<false>(key[i], pass);
  }
  rank_in_warps<ITEMS, MODE>(slots, dynamic_shared<u32>());
  if (PAIRS && EARLY) {
#pragma unroll
    for (i32 i = 0; i < ITEMS; i++) value[i] = i * i32(WARP) < left ? values[i * WARP] : V();
  }
  u32 start = rank_in_block<THREADS>(slots, dynamic_shared<u32>());
  if (threadIdx.x < DIGITS) offsets[threadIdx.x] = offset - start;
  __syncthreads();  // The staged items take the counters' place.
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) staged_keys[slots[i]] = key[i];
  if (PAIRS && !EARLY) {
#pragma unroll
    for (i32 i = 0; i < ITEMS; i++) value[i] = i * i32(WARP) < left ? values[i * WARP] : V();
  }
  if (PAIRS) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) staged_values[slots[i]] = value[i];
  }
  __syncthreads();

  auto write = [&](u32 at, u32 digit) {
    u64 to = offsets[digit] + at;
    to_keys[to] = staged_keys[at];
    if (PAIRS) to_values[to] = staged_values[at];
  };
  if (len == TILE && !pass.is_float) {
#pragma unroll
    for (u32 i = 0; i < TILE; i += THREADS) write(i + threadIdx.x, digit_of<false>(staged_keys[i + threadIdx.x], pass));
  } else {
#pragma unroll 4
    for (u32 at = threadIdx.x; at < len; at += THREADS) {
      write(at, pass.is_float ? digit_of<true>(staged_keys[at], pass) : digit_of<false>(staged_keys[at], pass));
    }
  }
}

#define COUNT(bytes, K) \
  extern "C" __global__ void __launch_bounds__(COUNT_THREADS) \
      count_##bytes(const K *keys, Pass pass, u32 *before_tile, u64 *of_chunk, u64 *totals, Spread *spread) { \
    if (pass.is_float) count_chunk<true>(keys, pass, before_tile, of_chunk, totals, spread); \
    else count_chunk<false>(keys, pass, before_tile, of_chunk, totals, spread); \
  }
COUNT(4, u32)
COUNT(8, u64)

#define MOVE(name, K, V, THREADS, ITEMS, BLOCKS) \
  extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) \
      name(const K *keys, K *to_keys, const V *values, V *to_values, Pass pass, const u32 *before_tile, const u64 *of_chunk) { \
    move_tile<THREADS, ITEMS, 0, false>(keys, to_keys, values, to_values, pass, before_tile, of_chunk); \
  }
// gpu/stable.rs has the same threads and items.
MOVE(move_4_0, u32, Nothing, 256, 24, 3)
MOVE(move_4_4, u32, u32, 256, 24, 3)
MOVE(move_4_8, u32, u64, 256, 16, 3)
MOVE(move_8_0, u64, Nothing, 256, 16, 3)
MOVE(move_8_4, u64, u32, 256, 16, 3)
MOVE(move_8_8, u64, u64, 256, 12, 3)
