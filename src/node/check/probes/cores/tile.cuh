// Tiles of a matrix product, in any type of the tensor cores. products.rs makes the operands and the exact answers.
//
// An operand is 16 rows of 32 bytes, and the product of two is the 16 x 16 dot products of their rows. In memory,
// each step of a longer product has one left operand and then its right ones.
#pragma once
#include "visit.cuh"

static_assert(SIDE * SIDE == ANSWER_WORDS, "an answer is one tile");

// A lane's share of a product: the bits of f32 or i32 cells.
struct Tile {
  u32 at[LANE_WORDS];
};

// Where `mma` and `wgmma` keep a lane's cell number `i`.
INLINE u32 row_of(u32 i) { return lane_index() / 4 + i / 2 % 2 * 8; }
INLINE u32 column_of(u32 i) { return lane_index() % 4 * 2 + i % 2 + i / 4 * 8; }

INLINE void store_cells(u32 *answer, const Tile &tile) {
#pragma unroll
  for (u32 i = 0; i < LANE_WORDS; i++) answer[row_of(i) * SIDE + column_of(i)] = tile.at[i];
}

INLINE void fold(Tile &signatures, const Tile &tile) {
#pragma unroll
  for (u32 i = 0; i < LANE_WORDS; i++) signatures.at[i] = fold(signatures.at[i], tile.at[i]);
}

// The registers of a tile, or of half of one, as operands of inline PTX.
#define HALF_TILE(tile, i) "+r"((tile).at[i]), "+r"((tile).at[i + 1]), "+r"((tile).at[i + 2]), "+r"((tile).at[i + 3])
#define TILE(tile) HALF_TILE(tile, 0), HALF_TILE(tile, 4)
