// The first step of a round: a block picks a segment's splitters from a sample, and lists its tiles.
#pragma once
#include "shared_sort.cuh"
#include "splitters.cuh"

// As many bins as fill buckets, or else about as many as each of them will be split into next.
INLINE u32 bins_for(u32 len, u32 bucket_room) {
  u32 buckets = divide_up(len, bucket_room * FILL_PERCENT / 100);
  if (buckets <= MOST_BINS + MOST_BINS / 2) return lesser(greater(buckets, LEAST_BINS), MOST_BINS);
  return lesser(1u << divide_up(bit_width(buckets - 1), 2), MOST_BINS);
}

INLINE u32 scramble(u32 bits) {
  bits = (bits ^ bits >> 16) * 0x7feb352d;
  bits = (bits ^ bits >> 15) * 0x846ca68b;
  return bits ^ bits >> 16;
}

// Draw `i` of `draws` falls at random in its own share of `len` items. The seed is new for each sort, so that no input
// can be made to mislead the sample.
INLINE u32 drawn_place(u32 i, u32 draws, u32 len, u32 seed) {
  u32 share = len / draws;
  return i * share + lesser(i, len % draws) + __umulhi(scramble(seed + i), share);
}

// The splitter of this thread's bin, from `draws` sorted ordinals. A key that two bins would end with gets one to itself.
template <class K> INLINE K pick_splitter(const K *sample, u32 draws, u32 bins) {
  auto candidate = [&](u32 bin) { return sample[(bin + 1) * draws / bins - 1]; };
  u32 bin = threadIdx.x;
  if (bin + 1 >= bins) return ~K(0);
  K own = candidate(bin);
  bool starts_repeat = bin + 2 < bins && candidate(bin + 1) == own && (bin == 0 || candidate(bin - 1) != own);
  return starts_repeat && own > 0 ? own - 1 : own;
}

INLINE void list_tiles(const Round &round, const Segment &segment, u32 bins) {
  u32 tile_len = round.tile_len;
  Tile *tiles = at_address<Tile>(round.tiles) + segment.first_tile;
  for (u32 tile = threadIdx.x; tile < divide_up(segment.len, tile_len); tile += FINISH_THREADS) {
    tiles[tile] = {segment.start + tile * tile_len, lesser(tile_len, segment.len - tile * tile_len), blockIdx.x, bins};
  }
}

// In the first round the one segment is all the items. Its sample is as large as can be, and the host gets MOST_BINS
// evenly spaced ordinals of it, from the least to the greatest.
template <class K> INLINE void plan_segment(const K *keys, KeyOrder stored, const Round &round, const Lists &lists, u32 seed) {
  static_assert(FINISH_THREADS == MOST_BINS, "a thread for each bin");
  using Sort = SharedSort<FINISH_THREADS, K>;
  bool is_first = round.whole_len > 0;
  Segment *listed = at_address<Segment>(round.segments) + blockIdx.x;
  Segment segment = is_first ? Segment{0, K(~K(0)), 0, round.whole_len, 0} : *listed;
  if (threadIdx.x == 0 && is_first) *listed = segment;
  if (threadIdx.x == 0 && blockIdx.x == 0) *at_address<Findings>(lists.findings) = {};

  u32 bins = bins_for(segment.len, Sort::ROOM), draws = is_first ? Sort::ROOM : lesser(bins * OVERSAMPLING, Sort::ROOM);
  K sample[Sort::ITEMS], low, high;
#pragma unroll
  for (u32 i = 0; i < Sort::ITEMS; i++) {
    u32 draw = lesser(i * FINISH_THREADS + threadIdx.x, draws - 1);
    sample[i] = keys[segment.start + drawn_place(draw, draws, segment.len, seed)];
  }
  list_tiles(round, segment, bins);
  make_ordinals(sample, stored);
  Sort::find_extent(sample, low, high);
  Sort::sort(sample, draws, low, high);
  row_of<K>(round.splitters, blockIdx.x)[threadIdx.x] = pick_splitter(Sort::staged(), draws, bins);
  if (is_first) at_address<u64>(round.quantiles)[threadIdx.x] = Sort::staged()[threadIdx.x * (draws - 1) / (MOST_BINS - 1)];
}
