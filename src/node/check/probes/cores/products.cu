// The tensor cores, a warp at a time.
// also: compute_75 compute_80
#include "mma.cuh"

// Signs every product. Sums start afresh at every second step, so that no wrong bit is rounded away.
template <u32 TYPE> INLINE void sign_products(u32 *answer, const u32 *operands, u32 steps) {
  Tile signatures = {}, sum;
#pragma unroll 1
  for (u32 step = 0; step < steps; step++, operands += 2 * OPERAND_WORDS) {
    if (step % 2 == 0) sum = {};
    multiply_add<TYPE>(sum, load_left(operands), load_right(operands + OPERAND_WORDS));
    fold(signatures, sum);
  }
  store(answer, signatures);
}

INLINE void sign_products_of_f64(u32 *answer, const u32 *operands, u32 steps) {
  Tile signatures = {};
  f64 sum[LANE_WORDS];
#pragma unroll 1
  for (u32 step = 0; step < steps; step++, operands += 2 * OPERAND_WORDS) {
#pragma unroll
    for (u32 i = 0; i < LANE_WORDS; i += 2) {
      if (step % 2 == 0) sum[i] = sum[i + 1] = 0;
      multiply_add_f64(sum + i, (const f64 *)operands, (const f64 *)(operands + OPERAND_WORDS), i);
    }
#pragma unroll
    for (u32 i = 0; i < LANE_WORDS; i++) {
      u64 bits = bit_cast<u64>(sum[i]);
      signatures.at[i] = fold(fold(signatures.at[i], (u32)bits), (u32)(bits >> 32));
    }
  }
  store_cells(answer, signatures);
}

extern "C" __global__ void __launch_bounds__(THREADS) products(Visit *visits, u32 type, const u32 *operands, u32 steps) {
  visit(visits, [=](u32 *answer) {
    switch (type) {
      case F16: return sign_products<F16>(answer, operands, steps);
      case BF16: return sign_products<BF16>(answer, operands, steps);
      case TF32: return sign_products<TF32>(answer, operands, steps);
      case I8: return sign_products<I8>(answer, operands, steps);
      case F64: return sign_products_of_f64(answer, operands, steps);
    }
  });
}

constexpr u32 TILES = WARP_TILES, STEPS = WARP_STEPS;

template <u32 TYPE> INLINE void repeat_products(u32 *answer, const u32 *operands, u32 rounds, u32 passes) {
  Operand left[STEPS], right[STEPS][TILES];
#pragma unroll
  for (u32 step = 0; step < STEPS; step++, operands += (1 + TILES) * OPERAND_WORDS) {
    left[step] = load_left(operands);
#pragma unroll
    for (u32 tile = 0; tile < TILES; tile++) right[step][tile] = load_right(operands + (1 + tile) * OPERAND_WORDS);
  }
  Tile signatures = {};
#pragma unroll 1
  for (u32 pass = 0; pass < passes; pass++) {
    Tile sums[TILES] = {};
#pragma unroll 1
    for (u32 round = 0; round < rounds; round++) {
#pragma unroll
      for (u32 i = 0; i < STEPS * TILES; i++) multiply_add<TYPE>(sums[i % TILES], left[i / TILES], right[i / TILES][i % TILES]);
    }
#pragma unroll
    for (u32 tile = 0; tile < TILES; tile++) fold(signatures, sums[tile]);
  }
  store(answer, signatures);
}

// Full load: each pass adds up the same product `rounds` times, from registers.
extern "C" __global__ void __launch_bounds__(THREADS, 1) load(Visit *visits, u32 type, const u32 *operands, u32 rounds, u32 passes) {
  visit(visits, [=](u32 *answer) {
    if (type == F16) repeat_products<F16>(answer, operands, rounds, passes);
    else repeat_products<BF16>(answer, operands, rounds, passes);
  });
}
