// Times CUB's radix sort. Each argument is a case:
//   KIND/DISTRIBUTION/ITEMS, the keys of `hpcx radix sort --n`, where KIND is u32, u64 or pairs
//   file/JOB/TYPE/PATH, a file of raw keys, where JOB is keys or pairs, and TYPE is u32, i64, f32 or f64
#include <cub/device/device_radix_sort.cuh>

#include <cstring>
#include <filesystem>
#include <fstream>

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

template <class Key> void sort(const char *name, const Key *keys, size_t n, bool pairs) {
  Buffer<Key> sorted(n);
  if (!pairs) {
    return report_cub(name, n, 2. * sizeof(Key) * n, [&](void *scratch, size_t &size) {
      return cub::DeviceRadixSort::SortKeys(scratch, size, keys, sorted.at, (int)n);
    });
  }
  Buffer<uint32_t> values(n), moved(n);
  each(n, [v = values.at] __device__(size_t i) { v[i] = i; });
  report_cub(name, n, 2. * (sizeof(Key) + 4) * n, [&](void *scratch, size_t &size) {
    return cub::DeviceRadixSort::SortPairs(scratch, size, keys, sorted.at, values.at, moved.at, (int)n);
  });
}

template <class Key> void sort_generated(const char *name, int distribution, size_t n, bool pairs) {
  Buffer<Key> keys(n);
  each(n, [=, at = keys.at] __device__(size_t i) { at[i] = key_at<Key>(distribution, i, n); });
  sort(name, keys.at, n, pairs);
}

template <class Key> void sort_file(const char *name, const char *path, bool pairs) {
  std::vector<char> bytes(std::filesystem::file_size(path));
  CHECK(!std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size()));
  Buffer<Key> keys(bytes.size() / sizeof(Key));
  CHECK(cudaMemcpy(keys.at, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  sort(name, keys.at, bytes.size() / sizeof(Key), pairs);
}

void file_case(const char *name) {
  char job[16], type[16];
  int path_at = 0;
  CHECK(std::sscanf(name, "file/%15[^/]/%15[^/]/%n", job, type, &path_at) != 2);
  bool pairs = !std::strcmp(job, "pairs");
  if (!std::strcmp(type, "u32")) sort_file<uint32_t>(name, name + path_at, pairs);
  else if (!std::strcmp(type, "i64")) sort_file<int64_t>(name, name + path_at, pairs);
  else if (!std::strcmp(type, "f32")) sort_file<float>(name, name + path_at, pairs);
  else if (!std::strcmp(type, "f64")) sort_file<double>(name, name + path_at, pairs);
  else CHECK(2);
}

void generated_case(const char *name) {
  char kind[16], keys[16];
  size_t n;
  CHECK(std::sscanf(name, "%15[^/]/%15[^/]/%zu", kind, keys, &n) != 3);
  int distribution = 0;
  while (std::strcmp(keys, NAMES[distribution])) CHECK(++distribution == DISTRIBUTIONS);
  if (!std::strcmp(kind, "u32")) sort_generated<uint32_t>(name, distribution, n, false);
  else if (!std::strcmp(kind, "u64")) sort_generated<uint64_t>(name, distribution, n, false);
  else if (!std::strcmp(kind, "pairs")) sort_generated<uint32_t>(name, distribution, n, true);
  else CHECK(2);
}

int main(int count, char **cases) {
  for (int i = 1; i < count; i++) std::strncmp(cases[i], "file/", 5) ? generated_case(cases[i]) : file_case(cases[i]);
}
