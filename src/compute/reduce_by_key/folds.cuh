// How the values of a run become one total. These are the twins of the folds in fold.rs.
#pragma once
#include "device/block.cuh"
#include "tuning.cuh"

// Whether the order in which such totals are combined can change the result.
template <class T> constexpr bool ROUNDS = false;
template <> constexpr bool ROUNDS<f64> = true;

template <class T> struct Adding {
  using Total = T;
  Order order;

  // Of the two zeros of a float, only the negative one changes nothing that it is added to.
  INLINE T identity() const { return negative_zero(T{}); }
  INLINE T combine(T earlier, T later) const { return earlier + later; }
  INLINE T finish(T total) const { return canonical(total); }

  template <class Integer> static INLINE Integer negative_zero(Integer zero) { return zero; }
  static INLINE f64 negative_zero(f64) { return -0.0; }

  // Processors differ in the bits of the NaNs that they make.
  template <class Integer> static INLINE Integer canonical(Integer total) { return total; }
  static INLINE f64 canonical(f64 total) { return total != total ? bit_cast<f64>(CANONICAL_NAN) : total; }
};

struct NoValue {};

struct Count : Adding<i64> {
  using Value = NoValue;
  INLINE i64 lift(NoValue) const { return 1; }
};

template <class V, class T> struct Sum : Adding<T> {
  using Value = V;
  INLINE T lift(V value) const { return value; }
};

// For signed values `order.flip` is the sign bit.
template <class Bits> struct WideSum : Adding<Wide> {
  using Value = Bits;
  INLINE Wide lift(Bits bits) const { return {(bits ^ order.flip) - order.flip, bits & order.flip ? ~0ull : 0}; }
};

template <class Bits> struct Extreme {
  using Value = Bits;
  using Total = Bits;
  Order order;

  INLINE Bits identity() const { return 0; }
  INLINE Bits lift(Bits bits) const {
    return (bits & (Bits)order.magnitude) > (Bits)order.infinity ? ~Bits(0) : mirror(bits) ^ (Bits)order.flip;
  }
  INLINE Bits combine(Bits earlier, Bits later) const { return max(earlier, later); }
  INLINE Bits finish(Bits rank) const { return mirror(rank ^ (Bits)order.flip); }
  // Negative floats fall as their magnitudes rise. This is its own inverse.
  INLINE Bits mirror(Bits bits) const { return bits >> (8 * sizeof(Bits) - 1) ? bits ^ (Bits)order.magnitude : bits; }
};
