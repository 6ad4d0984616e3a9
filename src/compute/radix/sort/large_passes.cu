// Moves pairs in larger tiles. Each run ends in parts of 32-byte sectors, which the L2 is slow to
// write, so longer runs are quicker: on an H100, twice the tile takes 0.7 of the time.
#include "pass.cuh"

MOVE(move_4_4, u32, u32, LARGE_PASS_ITEMS_32[0], 1)
MOVE(move_4_8, u32, u64, LARGE_PASS_ITEMS_32[1], 1)
MOVE(move_8_4, u64, u32, LARGE_PASS_ITEMS_64[0], 1)
MOVE(move_8_8, u64, u64, LARGE_PASS_ITEMS_64[1], 1)
