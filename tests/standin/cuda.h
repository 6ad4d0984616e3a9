// CUDA's keywords and built-in functions, so that a .cu file compiles as C++ for the stand-in driver.
// __CUDA_ARCH__ stays undefined, which is how a kernel keeps its inline PTX out.
#pragma once
#include <math.h>
#include <string.h>

#include <type_traits>
#include <utility>

#include "runtime.h"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Each block runs on one host thread.
#define __shared__ thread_local

#define threadIdx (standin::place->thread)
#define blockIdx (standin::place->block)
#define blockDim (standin::place->block_size)
#define gridDim (standin::place->grid_size)

#define VECTOR2(name, T) \
  struct alignas(2 * sizeof(T)) name { T x, y; }; \
  inline name make_##name(T x, T y) { return {x, y}; }
#define VECTOR4(name, T) \
  struct alignas(16) name { T x, y, z, w; }; \
  inline name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTOR2(uint2, unsigned) VECTOR2(int2, int) VECTOR2(float2, float) VECTOR2(double2, double)
VECTOR2(ulonglong2, unsigned long long) VECTOR2(longlong2, long long)
VECTOR4(uint4, unsigned) VECTOR4(int4, int) VECTOR4(float4, float)

namespace standin {

template <class To, class From> To bits(From from) {
  To to{};
  memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

template <class T> using Same = std::common_type_t<T>;

#define EACH_LANE(lane) for (unsigned lane = 0; lane < 32; lane++) if (mask >> lane & 1)

inline void fetch(Exchange &e, unsigned mask) {
  EACH_LANE(lane) e.result[lane] = mask >> e.argument[lane] & 1 ? e.value[e.argument[lane]] : 0xA5A5A5A5A5A5A5A5;
}
inline void vote(Exchange &e, unsigned mask) {
  unsigned ballot = 0;
  EACH_LANE(lane) ballot |= e.value[lane] << lane;
  EACH_LANE(lane) e.result[lane] = ballot;
}
inline void match(Exchange &e, unsigned mask) {
  EACH_LANE(lane) {
    e.result[lane] = 0;
    EACH_LANE(other) e.result[lane] |= unsigned(e.value[other] == e.value[lane]) << other;
  }
}

// `source` maps this lane's index within its group of `width` to the one that it reads.
template <class T, class F> T shuffle(unsigned mask, T value, int width, F source) {
  int lane = threadIdx.x % 32, from = source(lane % width);
  return bits<T>(collective(mask, bits<uint64_t>(value), from < 0 || from >= width ? lane : lane / width * width + from, fetch));
}

template <class T, class F> T update(T *at, F next) {
  T old = *(volatile T *)at;
  for (T now = next(old); !__atomic_compare_exchange(at, &old, &now, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);) now = next(old);
  return old;
}

template <class... A, size_t... I> void call(void (*kernel)(A...), void **arguments, std::index_sequence<I...>) {
  auto read = [](auto value, void *from) { return memcpy((void *)&value, from, sizeof value), value; };
  kernel(read(A{}, arguments[I])...);
}
template <class... A> void call(void (*kernel)(A...), void **arguments) {
  call(kernel, arguments, std::index_sequence_for<A...>{});
}

}  // namespace standin

// With room for the guard bytes that the runtime checks.
alignas(16) thread_local unsigned char dynamic_shared_bytes[standin::MOST_SHARED + 4096];
extern "C" unsigned char *standin_shared() { return dynamic_shared_bytes; }
#define STANDIN_KERNEL(name) \
  extern "C" void standin_##name(void **arguments) { standin::call(name, arguments); }

inline void __syncthreads() { standin::barrier(false); }
inline int __syncthreads_count(int vote) { return standin::barrier(vote); }
inline int __syncthreads_or(int vote) { return standin::barrier(vote) != 0; }
inline int __syncthreads_and(int vote) { return standin::barrier(!vote) == 0; }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() {}
inline void __nanosleep(unsigned) { standin::pause(); }
inline void __trap() { __builtin_trap(); }
inline long long clock64() { return __builtin_ia32_rdtsc(); }

inline unsigned __ballot_sync(unsigned mask, int vote) { return standin::collective(mask, vote != 0, 0, standin::vote); }
inline void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
// Lanes run one at a time, which the GPU is free to do too.
inline unsigned __activemask() { return 1u << threadIdx.x % 32; }
template <class T> unsigned __match_any_sync(unsigned mask, T value) {
  return standin::collective(mask, standin::bits<uint64_t>(value), 0, standin::match);
}
template <class T> T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
  return standin::shuffle(mask, value, width, [=](int) { return lane & (width - 1); });
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int distance, int width = 32) {
  return standin::shuffle(mask, value, width, [=](int own) { return own - distance; });
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int distance, int width = 32) {
  return standin::shuffle(mask, value, width, [=](int own) { return own + distance; });
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  return standin::shuffle(mask, value, width, [=](int own) { return own ^ bits; });
}

#define ATOMIC(name, next) \
  template <class T> T name(T *at, standin::Same<T> x) { return standin::update(at, [=](T old) -> T { return next; }); }
ATOMIC(atomicAdd, old + x) ATOMIC(atomicSub, old - x) ATOMIC(atomicExch, x) ATOMIC(atomicInc, old >= x ? 0 : old + 1)
ATOMIC(atomicMin, x < old ? x : old) ATOMIC(atomicMax, x > old ? x : old)
ATOMIC(atomicAnd, old & x) ATOMIC(atomicOr, old | x) ATOMIC(atomicXor, old ^ x)
template <class T> T atomicCAS(T *at, standin::Same<T> expected, standin::Same<T> x) {
  return standin::update(at, [=](T old) { return old == expected ? x : old; });
}

#define LOAD(name) template <class T> T name(const T *from) { return *from; }
#define STORE(name) template <class T> void name(T *to, standin::Same<T> value) { *to = value; }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu) LOAD(__ldcv) STORE(__stcg) STORE(__stcs) STORE(__stwt)

template <class A, class B> std::common_type_t<A, B> min(A a, B b) { return b < a ? b : a; }
template <class A, class B> std::common_type_t<A, B> max(A a, B b) { return a < b ? b : a; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (uint64_t)a * b >> 32; }
inline unsigned long long __umul64hi(uint64_t a, uint64_t b) { return (unsigned __int128)a * b >> 64; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return ((uint64_t)high << 32 | low) >> by % 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return ((uint64_t)high << 32 | low) << by % 32 >> 32; }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
  unsigned picked = 0;
  for (int i = 0; i < 4; i++) picked |= (((uint64_t)high << 32 | low) >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i;
  return picked;
}
inline unsigned __double2uint_rz(double x) { return x >= 4294967295.0 ? ~0u : x > 0 ? (unsigned)x : 0; }
inline unsigned __float2uint_rz(float x) { return __double2uint_rz(x); }
#define CAST(name, To, From) inline To name(From x) { return standin::bits<To>(x); }
CAST(__float_as_uint, unsigned, float) CAST(__uint_as_float, float, unsigned)
CAST(__float_as_int, int, float) CAST(__int_as_float, float, int)
CAST(__double_as_longlong, long long, double) CAST(__longlong_as_double, double, long long)
