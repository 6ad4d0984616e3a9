// The units of a multiprocessor that the kernels of `check --only cores` test, with faults that can be planted in them.
// Block N runs on SM N.
//
// STANDIN_SM        the SM that has the fault (none)
// STANDIN_SM_FAULT  a unit, one of whose results in 64 has a wrong bit: f16, bf16, tf32, i8 or f64 of the tensor cores,
//                   or integer, float, double, half, special, shuffle, shared or atomic;
//                   `slow`, for twice the time; or `unreached`, for an SM whose block runs on the next one
#pragma once
#include <stdlib.h>

#include "cuda.h"

namespace standin {

inline bool has_fault(const char *unit) {
  static const char *sm = getenv("STANDIN_SM"), *fault = getenv("STANDIN_SM_FAULT");
  return sm && fault && !strcmp(fault, unit) && blockIdx.x == (unsigned)atoi(sm);
}

template <class T> T by(const char *unit, T result) {
  static thread_local unsigned results;
  return has_fault(unit) && results++ % 64 == 0 ? bits<T>(bits<uint64_t>(result) ^ 1) : result;
}

inline float from_half(unsigned half) {
  int exponent = half >> 10 & 31;
  float size = exponent ? ldexpf(1024 + (half & 1023), exponent - 25) : ldexpf(half & 1023, -24);
  return half & 0x8000 ? -size : size;
}

// Adds the dot product of two rows of 32 bytes to the bits of an i32 or an f32.
inline unsigned dot(const char *type, const unsigned *left, const unsigned *right, unsigned sum) {
  if (!strcmp(type, "i8")) {
    for (int i = 0; i < 32; i++) sum += ((const signed char *)left)[i] * ((const signed char *)right)[i];
    return by(type, sum);
  }
  bool wide = !strcmp(type, "tf32"), half = !strcmp(type, "f16");
  auto cell = [=](const unsigned *row, int i) {
    unsigned narrow = ((const unsigned short *)row)[i];
    return half ? from_half(narrow) : bits<float>(wide ? row[i] & ~0x1FFFu : narrow << 16);
  };
  float total = bits<float>(sum);
  for (int i = 0; i < (wide ? 8 : 16); i++) total += cell(left, i) * cell(right, i);
  return by(type, bits<unsigned>(total));
}

inline double dot(const double *left, const double *right, double sum) {
  for (int i = 0; i < 4; i++) sum = fma(left[i], right[i], sum);
  return by("f64", sum);
}

}  // namespace standin

inline unsigned multiprocessor() { return (blockIdx.x + standin::has_fault("unreached")) % gridDim.x; }
inline unsigned nanoseconds() {
  static thread_local unsigned now;
  return now += standin::has_fault("slow") ? 200'000'000 : 100'000'000;
}

inline float __fmaf_rn(float a, float b, float c) { return standin::by("float", fmaf(a, b, c)); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline double __fma_rn(double a, double b, double c) { return standin::by("double", fma(a, b, c)); }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __dadd_rn(double a, double b) { return a + b; }

// These are only held against other SMs, so any function of the arguments will do.
inline unsigned fma_of_halves(unsigned a, unsigned b, unsigned c) { return standin::by("half", a * b + c); }
inline float rsqrtf(float x) { return standin::by("special", 1 / sqrtf(x)); }
#define __sinf sinf
#define __cosf cosf
#define __expf expf
#define __log2f log2f
#define __fdividef(a, b) ((a) / (b))

#define __umulhi(a, b) standin::by("integer", __umulhi(a, b))
#define __shfl_sync(...) standin::by("shuffle", __shfl_sync(__VA_ARGS__))
#define atomicXor(at, x) atomicXor(at, standin::by("atomic", x))
// A bit of the last kilobyte of shared memory is stuck at 1.
#define __syncthreads() \
  (__syncthreads(), dynamic_shared_bytes[standin::MOST_SHARED - 1000] |= standin::has_fault("shared"))
