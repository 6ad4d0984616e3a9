// Atomics that draw from one counter take turns, which is slow where keys crowd into one bin.
#pragma once
#include "order.cuh"

// Each lane draws the next number from its counter, and lane 0 does so for all that share its own.
// Where lane 0 `wants` none, neither may they.
INLINE u32 draw_together(u32 *counters, u32 index, bool wants = true) {
  bool follows = index == shuffle(index, 0) && wants;
  u32 crowd = __ballot_sync(ALL_LANES, follows), drawn = 0;
  if (wants && (!follows || lane_index() == 0)) drawn = atomicAdd(counters + index, follows ? __popc(crowd) : 1);
  u32 first = shuffle(drawn, 0);
  return follows ? first + __popc(crowd & lanes_below()) : drawn;
}
