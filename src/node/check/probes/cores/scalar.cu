// Seeded work for each unit of an SM but its tensor cores. scalar.rs does the same on the CPU.
#include "visit.cuh"

// Signs and mantissas are random, and exponents vary over 16 values.
INLINE f32 some_f32(u32 bits) { return __uint_as_float((bits & 0x87FFFFFFu) | 0x38000000u); }
INLINE f64 some_f64(u32 high, u32 low) { return bit_cast<f64>((u64)((high & 0x80FFFFFFu) | 0x3F000000u) << 32 | low); }

INLINE u32 fold(u32 signature, f32 value) { return fold(signature, __float_as_uint(value)); }
INLINE u32 fold(u32 signature, f64 value) {
  u64 bits = bit_cast<u64>(value);
  return fold(fold(signature, (u32)bits), (u32)(bits >> 32));
}

INLINE u32 with_integers(u32 x) {
  u32 y = fold(x, 1u);
  return fold(fold(x, __umulhi(x, y)), (x >> (y & 31) ^ min(x, y)) + __popc(y));
}

INLINE u32 with_f32(u32 x) {
  u32 y = fold(x, 1u), z = fold(y, 2u);
  f32 a = some_f32(x), b = some_f32(y), c = some_f32(z);
  return fold(fold(fold(x, __fmaf_rn(a, b, c)), __fmul_rn(a, c)), __fadd_rn(b, c));
}

INLINE u32 with_f64(u32 x) {
  u32 y = fold(x, 1u), z = fold(y, 2u);
  f64 a = some_f64(x, y), b = some_f64(y, z), c = some_f64(z, x);
  return fold(fold(fold(x, __fma_rn(a, b, c)), __dmul_rn(a, c)), __dadd_rn(b, c));
}

#ifdef __CUDA_ARCH__
INLINE u32 fma_of_halves(u32 a, u32 b, u32 c) {
  asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}
#endif

INLINE u32 with_halves(u32 x) {
  constexpr u32 BELOW_TWO = 0xBFFFBFFF;
  u32 y = fold(x, 1u), z = fold(y, 2u);
  return fold(x, fma_of_halves(x & BELOW_TWO, y & BELOW_TWO, z & BELOW_TWO));
}

INLINE u32 with_special_functions(u32 x) {
  f32 a = some_f32(x), size = fabsf(a);
  x = fold(fold(fold(x, __sinf(a)), __cosf(a)), __expf(a));
  return fold(fold(fold(x, __log2f(size)), rsqrtf(size)), __fdividef(1.0f, a));
}

INLINE u32 with_shuffles(u32 x) {
  return fold(fold(x, __shfl_sync(ALL_LANES, x, x >> 27)), __ballot_sync(ALL_LANES, x >> 26 & 1));
}

// Each word of the answer is the end of a chain, in which a step's result is the next one's input.
template <class Step> INLINE void chains(u32 *answer, u32 seed, u32 steps, Step step) {
  u32 x[LANE_WORDS];
#pragma unroll
  for (u32 i = 0; i < LANE_WORDS; i++) x[i] = fold(seed + i * WARP + lane_index(), 0u);
#pragma unroll 1
  for (u32 done = 0; done < steps; done++) {
#pragma unroll
    for (u32 i = 0; i < LANE_WORDS; i++) x[i] = step(x[i]) + done;
  }
#pragma unroll
  for (u32 i = 0; i < LANE_WORDS; i++) answer[i * WARP + lane_index()] = x[i];
}

// Fills all of the block's shared memory, with every bit both ways, and has each warp read all of it.
INLINE void shared_memory(u32 *answer, u32 seed, u32 words) {
  u32 *cells = dynamic_shared<u32>();
  for (u32 inverted = 0; inverted < 2; inverted++) {
    for (u32 at = threadIdx.x; at < words; at += THREADS) cells[at] = fold(seed + at, at) ^ -inverted;
    __syncthreads();
    for (u32 word = lane_index(); word < ANSWER_WORDS; word += WARP) {
      u32 signature = answer[word];
      for (u32 at = word; at < words; at += ANSWER_WORDS) signature = fold(signature, cells[at]);
      answer[word] = signature;
    }
    __syncthreads();
  }
}

// Lanes collide on their warp's counters. A counter sees one operation only, so that the order does not matter.
INLINE void atomics(u32 *answer, u32 seed, u32 steps) {
  u32 *counters = dynamic_shared<u32>() + warp_index() * ANSWER_WORDS;
  for (u32 word = lane_index(); word < ANSWER_WORDS; word += WARP) counters[word] = 0;
  __syncwarp();
  u32 x = seed + lane_index();
  for (u32 done = 0; done < steps; done++) {
    x = fold(x, done);
    atomicAdd(&counters[x >> 25], x);
    atomicXor(&counters[128 + (x >> 19 & 63)], x);
    atomicMax(&counters[192 + (x >> 13 & 63)], x);
  }
  __syncwarp();
  for (u32 word = lane_index(); word < ANSWER_WORDS; word += WARP) atomicAdd(&answer[word], counters[word]);
}

// The visits start as zeros.
extern "C" __global__ void __launch_bounds__(THREADS) scalar(Visit *visits, u32 unit, u32 seed, u32 steps, u32 shared_words) {
  visit(visits, [=](u32 *answer) {
    switch (unit) {
      case INTEGERS: return chains(answer, seed, steps, [](u32 x) { return with_integers(x); });
      case FLOATS: return chains(answer, seed, steps, [](u32 x) { return with_f32(x); });
      case DOUBLES: return chains(answer, seed, steps, [](u32 x) { return with_f64(x); });
      case HALVES: return chains(answer, seed, steps, [](u32 x) { return with_halves(x); });
      case SPECIAL_FUNCTIONS: return chains(answer, seed, steps, [](u32 x) { return with_special_functions(x); });
      case SHUFFLES: return chains(answer, seed, steps, [](u32 x) { return with_shuffles(x); });
      case SHARED_MEMORY: return shared_memory(answer, seed, shared_words);
      case ATOMICS: return atomics(answer, seed, steps);
    }
  });
}
