// A key's position is a 32-bit fraction of the way along a scale. It never falls as keys rise, and keys beyond the scale
// take its ends. Multiplying it by a number of bins gives the bin in the high word and the position within that bin in the
// low word, so any number of bins works.
#pragma once
#include "order.cuh"

// Floats are placed by value, since their bits crowd into a few exponents. The minimum also puts NaNs last.
INLINE u32 float_position(u32 key, const Scale &scale) {
  constexpr f32 LAST = 4294967040.0f;
  return __float2uint_rz(fminf((bit_cast<f32>(key) - f32(scale.origin)) * f32(scale.per_unit), LAST));
}
INLINE u32 float_position(u64 key, const Scale &scale) {
  constexpr f64 LAST = 4294967295.0;
  return __double2uint_rz(fmin((bit_cast<f64>(key) - scale.origin) * scale.per_unit, LAST));
}

// `shift` brings the range's highest bit to the top, and `stretch` is the fraction that it then lacks of a whole word.
template <class K> INLINE u32 integer_position(K key, const Scale &scale) {
  K distance = lesser<K>(greater<K>(key ^ K(scale.flip), scale.low) - K(scale.low), scale.range);
  u32 top = top_word(K(distance << scale.shift));
  return top + __umulhi(top, scale.stretch);
}

template <bool FLOAT, class K> INLINE u32 position(K key, const Scale &scale) {
  return FLOAT ? float_position(key, scale) : integer_position(key, scale);
}
