// Writes and checks the pattern in which word i is first + i * step, 16 bytes an access.
#include "device/warp.cuh"

constexpr u32 THREADS = 256;
// The accesses that a thread has in flight.
constexpr u32 UNROLL = 4;

extern "C" __global__ void __launch_bounds__(THREADS) write_pattern(u64 *words, u64 n, u64 first, u64 step) {
  u64 pair = (u64)blockIdx.x * THREADS * UNROLL + threadIdx.x;
#pragma unroll
  for (u32 i = 0; i < UNROLL; i++, pair += THREADS) {
    u64 word = first + 2 * pair * step;
    if (2 * pair + 1 < n) ((ulonglong2 *)words)[pair] = make_ulonglong2(word, word + step);
    else if (2 * pair < n) words[2 * pair] = word;
  }
}

// Counting the blocks tells a clean result from a kernel that never ran.
struct Tally {
  u64 blocks, wrong, first_wrong_inverted, wrong_bits;
};

INLINE void compare(u64 found, u64 expected, u64 index, Tally &tally) {
  if (found == expected) return;
  tally.wrong++;
  tally.first_wrong_inverted = max(tally.first_wrong_inverted, ~index);
  tally.wrong_bits |= found ^ expected;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    check_pattern(const u64 *words, u64 n, u64 first, u64 step, Tally *total) {
  Tally tally = {};
  constexpr u64 TILE = THREADS * UNROLL;
  const ulonglong2 *pairs = (const ulonglong2 *)words;
  u64 whole = n / 2 / TILE * TILE;
  for (u64 start = blockIdx.x * TILE + threadIdx.x; start < whole; start += gridDim.x * TILE) {
    ulonglong2 found[UNROLL];
#pragma unroll
    for (u32 i = 0; i < UNROLL; i++) found[i] = pairs[start + i * THREADS];
#pragma unroll
    for (u32 i = 0; i < UNROLL; i++) {
      u64 index = 2 * (start + i * THREADS), word = first + index * step;
      compare(found[i].x, word, index, tally);
      compare(found[i].y, word + step, index + 1, tally);
    }
  }
  if (blockIdx.x == 0)
    for (u64 index = 2 * whole + threadIdx.x; index < n; index += THREADS)
      compare(words[index], first + index * step, index, tally);
  if (threadIdx.x == 0) atomicAdd(&total->blocks, 1ull);
  if (tally.wrong) {
    atomicAdd(&total->wrong, tally.wrong);
    atomicMax(&total->first_wrong_inverted, tally.first_wrong_inverted);
    atomicOr(&total->wrong_bits, tally.wrong_bits);
  }
}
