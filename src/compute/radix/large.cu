// Moves pairs in larger tiles. Each run ends in parts of 32-byte sectors, which the L2 is slow to
// write, so longer runs are quicker: on an H100, twice the tile takes 0.7 of the time.
#include "stable.cuh"

// gpu/passes.rs has the same numbers of items.
MOVE(move_4_4, u32, u32, 32, 1)
MOVE(move_4_8, u32, u64, 24, 1)
MOVE(move_8_4, u64, u32, 24, 1)
MOVE(move_8_8, u64, u64, 20, 1)
