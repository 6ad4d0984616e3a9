// Types, and what the 32 lanes of a warp do together. All lanes must make each call.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;
typedef double f64;

#define INLINE __device__ __forceinline__

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

INLINE u32 lane_index() { return threadIdx.x % WARP; }
INLINE u32 warp_index() { return threadIdx.x / WARP; }
INLINE u32 lanes_below() { return (1u << lane_index()) - 1; }

// A 128-bit integer in two's complement, laid out as the host's i128.
struct alignas(16) Wide {
  u64 low, high;
};
INLINE Wide operator+(Wide a, Wide b) {
  u64 low = a.low + b.low;
  return {low, a.high + b.high + (low < a.low)};
}
INLINE Wide widen(u64 x) { return {x, 0}; }
INLINE Wide widen(i64 x) { return {(u64)x, (u64)(x >> 63)}; }

// The items of one 16-byte access.
template <class T> struct alignas(16) Vector {
  static constexpr int LENGTH = 16 / sizeof(T);
  T at[LENGTH];
};

template <class To, class From> INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "a cast of bits keeps the size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Loads 16 aligned bytes that are read only once, so that they are the first to leave the caches.
template <class T> INLINE Vector<T> load_once(const T *from) { return bit_cast<Vector<T>>(__ldcs((const uint4 *)from)); }

// Asks for the 128 bytes around an address to be brought into the L2.
INLINE void prefetch_line(const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// Applies a shuffle of 32-bit words to a value of any size.
template <class T, class Shuffle> INLINE T shuffle_words(T value, Shuffle shuffle) {
  struct Words { u32 at[sizeof(T) / 4]; } words = bit_cast<Words>(value);
#pragma unroll
  for (u32 i = 0; i < sizeof(T) / 4; i++) words.at[i] = shuffle(words.at[i]);
  return bit_cast<T>(words);
}
template <class T> INLINE T shuffle(T value, u32 lane) {
  return shuffle_words(value, [=](u32 word) { return __shfl_sync(ALL_LANES, word, lane); });
}
template <class T> INLINE T shuffle_up(T value, u32 distance) {
  return shuffle_words(value, [=](u32 word) { return __shfl_up_sync(ALL_LANES, word, distance); });
}
template <class T> INLINE T shuffle_xor(T value, u32 bits) {
  return shuffle_words(value, [=](u32 word) { return __shfl_xor_sync(ALL_LANES, word, bits); });
}

// The sum over each aligned group of LANES lanes, in all of them: neighbours first, then pairs of pairs.
template <u32 LANES = WARP, class T> INLINE T warp_sum(T value) {
#pragma unroll
  for (u32 distance = 1; distance < LANES; distance *= 2) value = value + shuffle_xor(value, distance);
  return value;
}

// The sum of this lane's value and those of the lanes below it.
template <class T> INLINE T warp_inclusive_sum(T value) {
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    T below = shuffle_up(value, distance);
    if (lane_index() >= distance) value = below + value;
  }
  return value;
}
