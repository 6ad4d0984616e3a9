// Times CUB's radix sort on the keys of `hpcx radix sort --n`.
// Each argument is a case, KIND/DISTRIBUTION/ITEMS, where KIND is u32, u64 or pairs.
#include <cub/device/device_radix_sort.cuh>

#include <cstring>

#include "measure.cuh"

enum Distribution { UNIFORM, SORTED, REVERSED, EQUAL, FEW, ZIPF, LOW_ENTROPY, NORMAL, DISTRIBUTIONS };
const char *NAMES[] = {"uniform", "sorted", "reversed", "equal", "few", "zipf", "low-entropy", "normal"};

// The same keys as src/compute/radix/distribution.rs gives for seed 0.
template <class Key> __device__ Key key_at(int distribution, uint64_t i, uint64_t n) {
  constexpr int DROPPED = 64 - 8 * sizeof(Key);
  uint64_t bits = mix(i), step = ~0ull / n, all = bits, sum = bits >> 3;
  switch (distribution) {
  case SORTED: return (i * step + __umul64hi(bits, step)) >> DROPPED;
  case REVERSED: return ((n - 1 - i) * step + __umul64hi(bits, step)) >> DROPPED;
  case EQUAL: return mix(0);
  case FEW: return mix(bits % 16);
  case ZIPF:
    for (;; bits = mix(bits)) {
      uint64_t octave = 1ull << ((bits >> 48) * 24 >> 16), rank = octave | (bits & (octave - 1));
      if ((bits >> 24 & 0xFFFFFF) * rank < octave << 24) return rank;
    }
  case LOW_ENTROPY:
    for (int draw = 1; draw < 4; draw++) all &= bits = mix(bits);
    return all;
  case NORMAL:
    for (int draw = 1; draw < 8; draw++) sum += (bits = mix(bits)) >> 3;
    return sum >> DROPPED;
  default: return bits;
  }
}

template <class Key> void fill(Key *keys, int distribution, size_t n) {
  each(n, [=] __device__(size_t i) { keys[i] = key_at<Key>(distribution, i, n); });
}

template <class Key> void sort_keys(const char *name, int distribution, size_t n) {
  Buffer<Key> keys(n), sorted(n);
  fill(keys.at, distribution, n);
  report_cub(name, n, 2. * sizeof(Key) * n, [&](void *scratch, size_t &size) {
    return cub::DeviceRadixSort::SortKeys(scratch, size, keys.at, sorted.at, (int)n);
  });
}

void sort_pairs(const char *name, int distribution, size_t n) {
  Buffer<uint32_t> keys(n), sorted(n), values(n), moved(n);
  fill(keys.at, distribution, n);
  each(n, [v = values.at] __device__(size_t i) { v[i] = i; });
  report_cub(name, n, 16. * n, [&](void *scratch, size_t &size) {
    return cub::DeviceRadixSort::SortPairs(scratch, size, keys.at, sorted.at, values.at, moved.at, (int)n);
  });
}

int main(int count, char **cases) {
  for (int i = 1; i < count; i++) {
    char kind[16], name[16];
    size_t n;
    CHECK(std::sscanf(cases[i], "%15[^/]/%15[^/]/%zu", kind, name, &n) != 3);
    int distribution = 0;
    while (std::strcmp(name, NAMES[distribution])) CHECK(++distribution == DISTRIBUTIONS);
    if (!std::strcmp(kind, "u32")) sort_keys<uint32_t>(cases[i], distribution, n);
    else if (!std::strcmp(kind, "u64")) sort_keys<uint64_t>(cases[i], distribution, n);
    else if (!std::strcmp(kind, "pairs")) sort_pairs(cases[i], distribution, n);
    else CHECK(2);
  }
}
