// The table's layout. W is the word, u32 or u64, that holds a key or a value.
//
// A key's hash is a seeded bijection, read as a fraction of 1. Multiplied by the number of slices,
// its whole part names a slice and what remains, the remainder, stands for the key within it.
// A slice's distinct remainders are sorted, and each of its buckets holds a window of SLOTS
// consecutive ones. The windows rise, leave nothing out, and overlap where there is room to spare.
// So no slot is ever empty, no key is reserved, and a bucket shows which way a search goes on.
#pragma once
#include "device/block.cuh"
#include "tuning.cuh"

template <class W> struct alignas(16) Window {
  W at[SLOTS];
};

template <class W> struct Bucket {
  Window<W> remainders, values;
};

INLINE u32 hash_of(u32 key, u64 seed) {
  u32 x = key ^ (u32)seed;
  x = (x ^ (x >> 16)) * 0x21F0AAADu + (u32)(seed >> 32);
  x = (x ^ (x >> 15)) * 0x735A2D97u;
  return x ^ (x >> 15);
}

INLINE u64 hash_of(u64 key, u64 seed) {
  u64 x = key ^ seed;
  x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ull;
  x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ull;
  return x ^ (x >> 32);
}

// Which of `parts` equal parts a fraction lies in. `fraction * parts` is the remainder.
INLINE u32 part_of(u32 fraction, u32 parts) { return __umulhi(fraction, parts); }
INLINE u32 part_of(u64 fraction, u32 parts) { return (u32)__umul64hi(fraction, parts); }

template <class W> INLINE u32 top_bits(W fraction) { return (u32)(fraction >> (8 * sizeof(W) - 32)); }

// Declares a kernel for each word.
#define FOR_EACH_WORD(KERNEL) KERNEL(u32) KERNEL(u64)
