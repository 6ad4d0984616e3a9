// Hopper's tensor cores, four warps at a time: `wgmma` alone reaches their full speed and their 8-bit floats.
// The kernels give the answers of their namesakes in products.cu.
// only: compute_90a
#include "tile.cuh"

// In shared memory, a slab is rows of 128 bytes, which hold the operands of four steps side by side. The left
// operand comes first, once for each warp of a group.
constexpr u32 SLAB_STEPS = 4, SLAB_ROW_WORDS = SLAB_STEPS * ROW_WORDS, LEFT_ROWS = 4 * SIDE;
// The swizzle repeats after eight rows, and must start at a multiple of their size.
constexpr u32 SWIZZLE_BYTES = 8 * SLAB_ROW_WORDS * 4;

INLINE u32 shared_address(const void *pointer) { return (u32)__cvta_generic_to_shared(pointer); }

INLINE u32 *first_slab() {
  u8 *start = dynamic_shared<u8>();
  return (u32 *)(start + -shared_address(start) % SWIZZLE_BYTES);
}

// The whole block copies one step's operands into their place in a slab.
INLINE void stage(u32 *slab, u32 step, const u32 *operands, u32 tiles) {
  for (u32 at = threadIdx.x; at < (LEFT_ROWS + tiles * SIDE) * ROW_WORDS; at += THREADS) {
    u32 row = at / ROW_WORDS, word = at % ROW_WORDS;
    u32 source_row = row < LEFT_ROWS ? row % SIDE : row - LEFT_ROWS + SIDE;
    u32 swizzled = (step * ROW_WORDS + word) ^ row % 8 * 4;
    slab[row * SLAB_ROW_WORDS + swizzled] = operands[source_row * ROW_WORDS + word];
  }
}

// Makes what was staged visible to the tensor cores.
INLINE void publish() {
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

// Tells `wgmma` where the rows from `row` on lie.
INLINE u64 describe(const u32 *slab, u32 step, u32 row) {
  constexpr u64 SWIZZLE_OF_128_BYTES = 1ull << 62, EIGHT_ROWS_APART = (u64)(SWIZZLE_BYTES / 16) << 32, UNUSED_STRIDE = 1 << 16;
  u32 address = shared_address(slab + row * SLAB_ROW_WORDS + step * ROW_WORDS);
  return SWIZZLE_OF_128_BYTES | EIGHT_ROWS_APART | UNUSED_STRIDE | (address & 0x3FFFF) / 16;
}

// Keeps the compiler from moving its own use of a tile across the start or the end of a product.
INLINE void pin(Tile &tile) { asm volatile("" : TILE(tile)::"memory"); }
INLINE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void await_products() { asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

template <u32 TYPE> INLINE void multiply_add(Tile &sum, u64 left, u64 right) {
#define WGMMA(kind, options) \
  asm volatile("wgmma.mma_async.sync.aligned.m64n16" kind " {%0,%1,%2,%3,%4,%5,%6,%7}, %8, %9, 1" options ";" \
               : TILE(sum) : "l"(left), "l"(right))
  if (TYPE == F16) WGMMA("k16.f32.f16.f16", ", 1, 1, 0, 0");
  if (TYPE == BF16) WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0, 0");
  if (TYPE == TF32) WGMMA("k8.f32.tf32.tf32", ", 1, 1");
  if (TYPE == I8) WGMMA("k32.s32.s8.s8", "");
  if (TYPE == E4M3) WGMMA("k32.f32.e4m3.e4m3", ", 1, 1");
  if (TYPE == E5M2) WGMMA("k32.f32.e5m2.e5m2", ", 1, 1");
}

template <u32 TYPE> INLINE void sign_products(u32 *answer, const u32 *operands, u32 steps) {
  u32 *slab = first_slab();
  Tile signatures = {}, sum;
#pragma unroll 1
  for (u32 step = 0; step < steps; step++, operands += 2 * OPERAND_WORDS) {
    stage(slab, 0, operands, 1);
    publish();
    if (step % 2 == 0) sum = {};
    pin(sum);
    begin_products();
    multiply_add<TYPE>(sum, describe(slab, 0, 0), describe(slab, 0, LEFT_ROWS));
    await_products();
    pin(sum);
    fold(signatures, sum);
    __syncthreads();
  }
  store_cells(answer, signatures);
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) products(Visit *visits, u32 type, const u32 *operands, u32 steps) {
  visit(visits, [=](u32 *answer) {
    switch (type) {
      case F16: return sign_products<F16>(answer, operands, steps);
      case BF16: return sign_products<BF16>(answer, operands, steps);
      case TF32: return sign_products<TF32>(answer, operands, steps);
      case I8: return sign_products<I8>(answer, operands, steps);
      case E4M3: return sign_products<E4M3>(answer, operands, steps);
      case E5M2: return sign_products<E5M2>(answer, operands, steps);
    }
  });
}

constexpr u32 TILES = GROUP_TILES, STEPS = GROUP_STEPS;
static_assert(TILES * SIDE == 128, "the width of the instruction below");
constexpr u32 SLAB_WORDS = (LEFT_ROWS + TILES * SIDE) * SLAB_ROW_WORDS;

INLINE void multiply_add_bf16(Tile (&sums)[TILES], u64 left, u64 right) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
      "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
      "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,"
      "%61,%62,%63}, %64, %65, 1, 1, 1, 0, 0;"
      : TILE(sums[0]), TILE(sums[1]), TILE(sums[2]), TILE(sums[3]), TILE(sums[4]), TILE(sums[5]), TILE(sums[6]), TILE(sums[7])
      : "l"(left), "l"(right));
}

// While one group of warps waits for its round, the other's keeps the tensor cores at work.
INLINE void add_round(Tile (&sums)[TILES], const u32 *slabs) {
  begin_products();
#pragma unroll
  for (u32 step = 0; step < STEPS; step++) {
    const u32 *slab = slabs + step / SLAB_STEPS * SLAB_WORDS;
    multiply_add_bf16(sums, describe(slab, step % SLAB_STEPS, 0), describe(slab, step % SLAB_STEPS, LEFT_ROWS));
  }
  await_products();
}

// The type is always bf16.
extern "C" __global__ void __launch_bounds__(THREADS, 1) load(Visit *visits, u32, const u32 *operands, u32 rounds, u32 passes) {
  visit(visits, [=](u32 *answer) {
    u32 *slabs = first_slab();
#pragma unroll 1
    for (u32 step = 0; step < STEPS; step++)
      stage(slabs + step / SLAB_STEPS * SLAB_WORDS, step % SLAB_STEPS, operands + step * (1 + TILES) * OPERAND_WORDS, TILES);
    publish();
    Tile signatures = {};
#pragma unroll 1
    for (u32 pass = 0; pass < passes; pass++) {
      Tile sums[TILES] = {};
      for (Tile &sum : sums) pin(sum);
#pragma unroll 1
      for (u32 round = 0; round < rounds; round++) add_round(sums, slabs);
      for (Tile &sum : sums) {
        pin(sum);
        fold(signatures, sum);
      }
    }
    store_cells(answer, signatures);
  });
}
