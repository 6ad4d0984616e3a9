// Times cuCollections' static_map on hpcx's hash workload: distinct random u32 keys, u32 values.
// Usage: hash N CASE..., where a case is PROBING-GROUPxBUCKET/LOAD, such as double-2x4/0.9.
#include <cuco/static_map.cuh>
#include <string>

#include "measure.cuh"

// A bijection on u32, so that keys are distinct. Key 0, cuco's reserved one, comes only from 0.
__device__ uint32_t scramble(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7FEB352Du;
  x = (x ^ (x >> 15)) * 0x846CA68Bu;
  return x ^ (x >> 16);
}

using Hash = cuco::default_hash_function<uint32_t>;

template <class Probing, int Bucket> void table(const char *scheme, size_t n, double load) {
  using Pair = cuco::pair<uint32_t, uint32_t>;
  Buffer<Pair> pairs(n);
  Buffer<uint32_t> present(n), absent(n), found(n);
  each(n, [p = pairs.at, hit = present.at, miss = absent.at, n] __device__(size_t i) {
    p[i] = Pair(scramble(i + 1), i);
    hit[i] = scramble(mix(i) % n + 1);
    miss[i] = scramble(n + i + 1);
  });
  cuco::static_map map{size_t(n / load), cuco::empty_key<uint32_t>{0}, cuco::empty_value<uint32_t>{~0u},
                       cuda::std::equal_to<uint32_t>{}, Probing{}, {}, cuco::storage<Bucket>{}};
  auto name = [&](const char *step) {
    static char text[64];
    std::snprintf(text, sizeof text, "hash-%s/cuco/%s-%dx%d/load%g", step, scheme, Probing::cg_size, Bucket, load);
    return text;
  };
  report(name("build"), n, 8. * n + 8. * n / load, [&] {
    map.clear_async();
    map.insert_async(pairs.at, pairs.at + n);
  });
  if (map.size() != n) std::exit(1);
  report(name("hit"), n, 40. * n, [&] { map.find_async(present.at, present.at + n, found.at); });
  each(n, [got = found.at, n] __device__(size_t i) { if (got[i] != mix(i) % n) __trap(); });
  report(name("miss"), n, 40. * n, [&] { map.find_async(absent.at, absent.at + n, found.at); });
  each(n, [got = found.at] __device__(size_t i) { if (got[i] != ~0u) __trap(); });
  CHECK(cudaDeviceSynchronize());
}

// Group threads probe together, each reading Bucket slots. Says whether the case has this shape.
template <int Group, int Bucket> bool shape(const std::string &name, size_t n, double load) {
  std::string size = "-" + std::to_string(Group) + "x" + std::to_string(Bucket);
  if (name == "linear" + size) return table<cuco::linear_probing<Group, Hash>, Bucket>("linear", n, load), true;
  if (name == "double" + size) return table<cuco::double_hashing<Group, Hash>, Bucket>("double", n, load), true;
  return false;
}

int main(int argc, char **argv) {
  for (int i = 2; i < argc; i++) {
    std::string text = argv[i], name = text.substr(0, text.find('/'));
    size_t n = std::stoull(argv[1]);
    double load = std::stod(text.substr(name.size() + 1));
    // The fastest of ten shapes from 1x1 to 8x2 on an H200.
    if (!(shape<1, 2>(name, n, load) || shape<1, 4>(name, n, load) || shape<2, 4>(name, n, load))) {
      std::fprintf(stderr, "no such shape: %s\n", name.c_str());
      return 2;
    }
    std::fflush(stdout);
  }
}
