// How the values of a run become one total. These are the twins of the folds in fold.rs.
#pragma once
#include "device/block.cuh"

// How to read a value's bits; see fold.rs.
struct Order {
  u64 flip, magnitude, infinity;
};

template <class T> struct Adding {
  using Total = T;
  Order order;

  // Of the two zeros of a float, only the negative one changes nothing that it is added to.
  INLINE T identity() const { return negative_zero(T{}); }
  INLINE T combine(T earlier, T later) const { return earlier + later; }
  INLINE T finish(T total) const { return total; }
  INLINE T resume(T finished) const { return finished; }

  template <class Integer> static INLINE Integer negative_zero(Integer zero) { return zero; }
  static INLINE f64 negative_zero(f64) { return -0.0; }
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
  INLINE Bits resume(Bits bits) const { return lift(bits); }
  INLINE Bits mirror(Bits bits) const { return bits >> (8 * sizeof(Bits) - 1) ? bits ^ (Bits)order.magnitude : bits; }
};
