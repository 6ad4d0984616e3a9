// What the two kernels of a reduction share.
//
// `reduce` (reduce.cuh) folds each tile of the input by itself. A tile in which few runs end stashes its rows and
// waits for nobody. Any other looks back at the row counts of the tiles before it, and writes its rows in place.
// `place` (place.cu) then moves the stashed rows, and completes the runs that began in an earlier tile.
//
// Items, lanes, warps and tiles are all joined as the tree that mod.rs defines. Only counts of rows are ever combined
// in an order that timing decides.
#pragma once
#include "folds.cuh"

constexpr u32 WARPS = THREADS / WARP;
static_assert((WARPS & (WARPS - 1)) == 0, "a block's warps must form a subtree");

// A stretch of the input: how many runs end in it, and the total of the values after the last of them.
// Its *head* is the total of the values up to the first of them, and means nothing if there is none.
template <class T> struct alignas(16) Stretch {
  T open;
  u32 ends;
};

template <class T> struct alignas(16) Row {
  T total;
  u64 key;
};
static_assert(sizeof(Wide) <= TOTAL_BYTES && sizeof(Stretch<Wide>) <= RECORD_BYTES && sizeof(Row<Wide>) <= RECORD_BYTES,
              "the host allots the scratch by these sizes");

INLINE bool is_stashed(u32 tile, u32 rows) { return rows <= STASH_ROWS && tile % LOOK_BACK_PERIOD != 0; }

template <class F, class T> INLINE Stretch<T> join(F fold, Stretch<T> earlier, Stretch<T> later) {
  return {later.ends ? later.open : fold.combine(earlier.open, later.open), earlier.ends + later.ends};
}

template <class T> INLINE Stretch<T> of_lane(Stretch<T> own, u32 lane) {
  return {shuffle(own.open, lane), shuffle(own.ends, lane)};
}

// Within each aligned group of LANES lanes, joins the stretches up to this lane's. `head` grows by the part of its run
// that the lanes below hold.
template <u32 LANES, class F, class T> INLINE Stretch<T> join_lanes(F fold, Stretch<T> own, T &head) {
  Stretch<T> so_far = own;
#pragma unroll
  for (u32 half = 1; half < LANES; half *= 2) {
    u32 last_of_lower_half = (lane_index() | (half - 1)) & ~half;
    Stretch<T> lower = of_lane(so_far, last_of_lower_half);
    if (lane_index() & half) {
      if (so_far.ends == own.ends) head = fold.combine(lower.open, head);
      so_far = join(fold, lower, so_far);
    }
  }
  return so_far;
}

// Takes each warp's stretch from its last lane, and gives lane `w` of every warp the join of those up to warp `w`.
// `head` grows as warp `w`'s would. A barrier must come between two calls.
template <class F, class T> INLINE Stretch<T> join_warps(F fold, Stretch<T> own, T &head) {
  __shared__ Stretch<T> of_warp[WARPS];
  if (lane_index() == WARP - 1) of_warp[warp_index()] = own;
  __syncthreads();
  return join_lanes<WARPS>(fold, of_warp[lane_index() % WARPS], head);
}

// The join of all threads' stretches.
template <class F, class T> INLINE Stretch<T> join_threads(F fold, Stretch<T> own) {
  T no_head = fold.identity();
  Stretch<T> of_warp = join_lanes<WARP>(fold, own, no_head);
  __syncthreads();
  return of_lane(join_warps(fold, of_warp, no_head), WARPS - 1);
}

// What a tile tells later ones, in a word that arrives whole: the launch, whether the rows of all earlier tiles are
// included, and a number of rows.
struct Tally {
  static constexpr u32 ROW_BITS = 44;
  static constexpr u64 INCLUSIVE = 1ull << ROW_BITS;
  // Without the launch, unless it is another one.
  u64 word;

  static INLINE u64 stamp(const Places &places) { return places.launch << (ROW_BITS + 1); }

  static INLINE void post(const Places &places, u32 tile, u64 word) {
    at_address<volatile u64>(places.tallies)[tile] = stamp(places) | word;
  }

  static INLINE Tally read(const Places &places, i32 tile) {
    return {tile < 0 ? INCLUSIVE : at_address<volatile u64>(places.tallies)[tile] ^ stamp(places)};
  }

  INLINE bool is_posted() const { return word < 2 * INCLUSIVE; }

  // An inclusive tally cuts off those before it, as the end of a run does.
  INLINE Stretch<i64> as_stretch() const { return {i64(word % INCLUSIVE), u32(word / INCLUSIVE)}; }
};

// The rows of all tiles before `tile`. It waits for their tallies, which is safe since blocks start in order.
INLINE u64 rows_before(const Places &places, u32 tile) {
  constexpr i32 EACH = TALLIES_AT_ONCE;
  constexpr Adding<i64> ADD = {};
  Stretch<i64> seen = {0, 0};
#pragma unroll 1
  for (i32 first = tile - EACH * (THREADS - threadIdx.x); !seen.ends; first -= EACH * THREADS) {
    Tally tallies[EACH];
#pragma unroll
    for (i32 i = 0; i < EACH; i++) tallies[i] = Tally::read(places, first + i);
    Stretch<i64> own = {0, 0};
#pragma unroll
    for (i32 i = 0; i < EACH; i++) {
      for (; !tallies[i].is_posted(); tallies[i] = Tally::read(places, first + i)) __nanosleep(100);
      own = join(ADD, own, tallies[i].as_stretch());
    }
    seen = join(ADD, join_threads(ADD, own), seen);
  }
  return seen.open;
}
