// Moves the stashed rows into place, and completes each tile's first run; tiles.cuh has the whole plan.
// also: compute_90
#include "tiles.cuh"

static_assert(PLACED_TILES == WARP, "every warp joins all of the block's tiles, a lane each");
// The threads that copy the rows of one tile.
constexpr u32 COPIERS = THREADS / PLACED_TILES;

// The join of COUNT tiles from `first` on, as a tree. `head` stands in for those from `own_first` on.
template <u32 COUNT, class F, class T>
INLINE Stretch<T> join_tiles(F fold, const Stretch<T> *stretches, u32 first, u32 own_first, T head) {
  if constexpr (COUNT == 1) {
    if (first < own_first) return stretches[first];
    return {first == own_first ? head : fold.identity(), 0};
  } else {
    Stretch<T> earlier = join_tiles<COUNT / 2>(fold, stretches, first, own_first, head);
    return join(fold, earlier, join_tiles<COUNT / 2>(fold, stretches, first + COUNT / 2, own_first, head));
  }
}

// The whole total of a run of which `head` lies in the tiles from `own_first` on. It goes back a window of tiles at a
// time. Lane `level` keeps the total of 2^level later windows until their neighbour in the tree is known.
template <class F, class T> INLINE T follow_back(F fold, const Stretch<T> *stretches, u32 own_first, T head) {
  constexpr u32 WINDOW = THREADS * FOLLOWED_TILES;
  T later = fold.identity();
#pragma unroll 1
  for (u32 window = own_first / WINDOW;; window--) {
    u32 first = window * WINDOW + threadIdx.x * FOLLOWED_TILES;
    Stretch<T> seen = join_threads(fold, join_tiles<FOLLOWED_TILES>(fold, stretches, first, own_first, head));
    bool has_start = seen.ends || window == 0;
    u32 levels = has_start ? 32 - __clz(own_first / WINDOW) : __ffs(window) - 1;
#pragma unroll 1
    for (u32 level = 0; level < levels; level++) seen.open = fold.combine(seen.open, shuffle(later, level));
    if (has_start) return seen.open;
    if (lane_index() <= levels) later = lane_index() == levels ? seen.open : fold.identity();
  }
}

// A copier's share of the rows of one tile.
template <class T> struct Copier {
  static constexpr u32 EACH = STASH_ROWS / COPIERS;
  u32 tile, rows;
  Row<T> held[EACH];

  static INLINE u32 row(u32 i) { return i * COPIERS + threadIdx.x % COPIERS; }
  INLINE bool has(u32 i) const { return is_stashed(tile, rows) && row(i) < rows; }

  INLINE void load(const Places &places) {
#pragma unroll
    for (u32 i = 0; i < EACH; i++) {
      if (has(i)) held[i] = at_address<const Row<T>>(places.stash)[(u64)tile * STASH_ROWS + row(i)];
    }
  }

  // The tile's first row gets `first_total`, whether it was stashed or not.
  INLINE void store(const Places &places, u32 key_bytes, u64 first_row, T first_total) const {
    T *totals = at_address<T>(places.totals) + first_row;
    if (row(0) == 0 && rows > 0) totals[0] = first_total;
#pragma unroll
    for (u32 i = 0; i < EACH; i++) {
      if (!has(i)) break;
      if (row(i) > 0) totals[row(i)] = held[i].total;
      if (key_bytes == sizeof(u32)) at_address<u32>(places.keys)[first_row + row(i)] = held[i].key;
      else at_address<u64>(places.keys)[first_row + row(i)] = held[i].key;
    }
  }
};

template <class F> INLINE void place(F fold, u32 tiles, u32 key_bytes, const Places &places) {
  using T = typename F::Total;
  const Stretch<T> *stretches = at_address<const Stretch<T>>(places.stretches);
  u32 first = blockIdx.x * PLACED_TILES, listed_tile = first + lane_index(), copied = threadIdx.x / COPIERS;
  wait_for_previous_kernel();

  // Everything is asked for before the look back, which waits.
  Stretch<T> listed = {fold.identity(), 0}, previous = {fold.identity(), 1};
  T head = fold.identity();
  if (listed_tile < tiles) listed = stretches[listed_tile], head = at_address<const T>(places.heads)[listed_tile];
  if (first > 0) previous = stretches[first - 1];
  Copier<T> copier = {first + copied, shuffle(listed.ends, copied)};
  copier.load(places);
  u64 earlier_rows = rows_before(places, first);

  u32 rows_so_far = join_lanes<WARP>(fold, listed, head).ends, block_rows = shuffle(rows_so_far, WARP - 1);
  if (threadIdx.x == 0 && first + PLACED_TILES >= tiles) *at_address<u64>(places.rows) = earlier_rows + block_rows;
  if (block_rows == 0 || earlier_rows + block_rows > places.capacity) return;

  // The block's first run may have begun in the tile before, or further back.
  u32 first_with_rows = __ffs(__ballot_sync(ALL_LANES, listed.ends != 0)) - 1;
  T total = shuffle(head, first_with_rows);
  total = previous.ends ? fold.combine(previous.open, total) : follow_back(fold, stretches, first, total);
  if (lane_index() == first_with_rows) head = total;

  u64 first_row = earlier_rows + shuffle(rows_so_far, copied) - copier.rows;
  copier.store(places, key_bytes, first_row, fold.finish(shuffle(head, copied)));
}

#define PLACE(name, F)                                                                                               \
  extern "C" __global__ void __launch_bounds__(THREADS) name(u32 tiles, u32 key_bytes, Order order, Places places) { \
    place(F{order}, tiles, key_bytes, places);                                                                       \
  }

PLACE(place_i64, Adding<i64>)
PLACE(place_f64, Adding<f64>)
PLACE(place_wide, Adding<Wide>)
PLACE(place_extreme_32, Extreme<u32>)
PLACE(place_extreme_64, Extreme<u64>)
