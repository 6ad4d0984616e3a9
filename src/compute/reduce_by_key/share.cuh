// How a warp loads its part of a tile.
#pragma once
#include "folds.cuh"

// A lane's ITEMS consecutive items. They are loaded as the warp's whole lines, and dealt out through shared memory.
template <class T, u32 ITEMS> struct Share {
  static constexpr u32 LENGTH = Vector<T>::LENGTH, VECTORS = ITEMS / LENGTH;
  Vector<T> vectors[VECTORS];

  // Keeps both the stores and the loads of `deal` free of bank conflicts.
  static INLINE u32 swizzled(u32 vector) { return vector ^ (vector / 8 % VECTORS); }

  // The warp has `count` items, of which this takes the whole vectors.
  INLINE void load(const T *items, u32 count) {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) {
      u32 first = (i * WARP + lane_index()) * LENGTH;
      vectors[i] = first + LENGTH <= count ? load_once(items + first) : Vector<T>{};
    }
  }

  // Asks for a warp's items to be brought into the L2.
  static INLINE void prefetch(const T *items) {
    constexpr u32 LINE = 128 / sizeof(T);
    static_assert(ITEMS <= LINE, "a lane asks for one line");
    if (lane_index() < WARP * ITEMS / LINE) prefetch_line(items + lane_index() * LINE);
  }

  // Gives each lane its own items, those of the last, partial vector included.
  INLINE void deal(void *room, const T *items, u32 count) {
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) {
      ((uint4 *)room)[i * WARP + swizzled(i * WARP + lane_index()) % WARP] = bit_cast<uint4>(vectors[i]);
    }
    __syncwarp();
    if (lane_index() < count % LENGTH) {
      ((T *)room)[swizzled(count / LENGTH) * LENGTH + lane_index()] = items[count / LENGTH * LENGTH + lane_index()];
    }
    __syncwarp();
#pragma unroll
    for (u32 i = 0; i < VECTORS; i++) {
      vectors[i] = bit_cast<Vector<T>>(((const uint4 *)room)[swizzled(lane_index() * VECTORS) ^ i]);
    }
    __syncwarp();
  }

  INLINE T operator[](u32 i) const { return vectors[i / LENGTH].at[i % LENGTH]; }
};

template <u32 ITEMS> struct Share<NoValue, ITEMS> {
  INLINE void load(const NoValue *, u32) {}
  static INLINE void prefetch(const NoValue *) {}
  INLINE void deal(void *, const NoValue *, u32) {}
  INLINE NoValue operator[](u32) const { return {}; }
};
