// One warp's product of two operands, by the instructions of each generation.
#pragma once
#include "tile.cuh"

#if !defined(__CUDA_ARCH__)
// The stand-in driver does the arithmetic itself.
constexpr const char *TYPE_NAMES[] = {"f16", "bf16", "tf32", "i8"};
typedef const u32 *Operand;
INLINE Operand load_left(const u32 *words) { return words; }
INLINE Operand load_right(const u32 *words) { return words; }
INLINE void store(u32 *answer, const Tile &tile) { store_cells(answer, tile); }
template <u32 TYPE> INLINE void multiply_add(Tile &sum, Operand left, Operand right) {
  for (u32 i = 0; i < LANE_WORDS; i++)
    sum.at[i] = standin::dot(TYPE_NAMES[TYPE], left + row_of(i) * ROW_WORDS, right + column_of(i) * ROW_WORDS, sum.at[i]);
}

#elif __CUDA_ARCH__ < 750
// Volta has f16 alone, and only `wmma` knows which lane holds what.
typedef Tile Operand;
#define EIGHT(kind, tile) kind(tile.at[0]), kind(tile.at[1]), kind(tile.at[2]), kind(tile.at[3]), \
                          kind(tile.at[4]), kind(tile.at[5]), kind(tile.at[6]), kind(tile.at[7])
INLINE Operand load_left(const u32 *words) {
  Operand left;
  asm("wmma.load.a.sync.aligned.row.m16n16k16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, [%8], 16;" : EIGHT("=r", left) : "l"(words));
  return left;
}
INLINE Operand load_right(const u32 *words) {
  Operand right;
  asm("wmma.load.b.sync.aligned.col.m16n16k16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, [%8], 16;" : EIGHT("=r", right) : "l"(words));
  return right;
}
INLINE void store(u32 *answer, const Tile &tile) {
  asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.f32 [%8], {%0,%1,%2,%3,%4,%5,%6,%7}, 16;"
               :: EIGHT("r", tile), "l"(answer) : "memory");
}
template <u32 TYPE> INLINE void multiply_add(Tile &sum, const Operand &left, const Operand &right) {
  if (TYPE != F16) return;
  asm volatile("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, "
               "{%8,%9,%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19,%20,%21,%22,%23}, {%0,%1,%2,%3,%4,%5,%6,%7};"
               : TILE(sum) : EIGHT("r", left), EIGHT("r", right));
}

#else
// A lane's words of an operand, by half of the rows and by half of a row.
struct Operand {
  u32 at[2][2];
};
INLINE Operand load_left(const u32 *words) {
  const u32 *own = words + lane_index() / 4 * ROW_WORDS + lane_index() % 4;
  return {{{own[0], own[4]}, {own[8 * ROW_WORDS], own[8 * ROW_WORDS + 4]}}};
}
INLINE Operand load_right(const u32 *words) { return load_left(words); }
INLINE void store(u32 *answer, const Tile &tile) { store_cells(answer, tile); }

template <u32 TYPE> INLINE void multiply_add(Tile &sum, const Operand &left, const Operand &right) {
#pragma unroll
  for (u32 half = 0; half < 2; half++) {
#if __CUDA_ARCH__ < 800
    // Turing has f16 and i8, and takes half a row at a time.
#pragma unroll
    for (u32 k = 0; k < 2; k++) {
      if (TYPE == F16)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                     : HALF_TILE(sum, 4 * half) : "r"(left.at[0][k]), "r"(left.at[1][k]), "r"(right.at[half][k]));
      if (TYPE == I8)
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%4}, {%6}, {%0,%1};"
                     "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%2,%3}, {%5}, {%6}, {%2,%3};"
                     : HALF_TILE(sum, 4 * half) : "r"(left.at[0][k]), "r"(left.at[1][k]), "r"(right.at[half][k]));
    }
#else
#define MMA(shape, types) \
  asm volatile("mma.sync.aligned." shape ".row.col." types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : HALF_TILE(sum, 4 * half) \
               : "r"(left.at[0][0]), "r"(left.at[1][0]), "r"(left.at[0][1]), "r"(left.at[1][1]), \
                 "r"(right.at[half][0]), "r"(right.at[half][1]))
    if (TYPE == F16) MMA("m16n8k16", "f32.f16.f16.f32");
    if (TYPE == BF16) MMA("m16n8k16", "f32.bf16.bf16.f32");
    if (TYPE == TF32) MMA("m16n8k8", "f32.tf32.tf32.f32");
    if (TYPE == I8) MMA("m16n8k32", "s32.s8.s8.s32");
#endif
  }
}
#endif

// Cells of f64 do not fit a Tile. This adds to a lane's cells `i` and `i + 1`, for an even `i`.
INLINE void multiply_add_f64(f64 *pair, const f64 *left, const f64 *right, u32 i) {
  [[maybe_unused]] constexpr u32 ROW = ROW_WORDS / 2;
#if !defined(__CUDA_ARCH__)
  for (u32 j = 0; j < 2; j++) pair[j] = standin::dot(left + row_of(i) * ROW, right + column_of(i + j) * ROW, pair[j]);
#elif __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+d"(pair[0]), "+d"(pair[1])
               : "d"(left[i / 2 % 2 * 8 * ROW + lane_index()]), "d"(right[i / 4 * 8 * ROW + lane_index()]));
#endif
}
