// Holds a framework's output against reference values, with the bound of bound.py.
#include "walk.cuh"

// The slack of the arithmetic is per_scale * S + floor, and extra roundings add per_rounding * (S + least).
// `eps`, `tiny` and `largest` describe the output's type, and `quant_scale` is for an int8 one.
struct Bound {
  float per_scale, floor, per_rounding, least, eps, tiny, largest, quant_scale;
};

// How many elements are beyond the bound, and which is the worst: first by `grade`, 1 if extra roundings
// explain it and 2 if they do not, then by its error over the bound of that grade.
struct Tally {
  i64 count, at;
  int grade;
  float excess;

  static DEVICE Tally none() { return {}; }

  DEVICE void merge(const Tally& other) {
    const bool worse = grade != other.grade     ? other.grade > grade
                       : excess != other.excess ? other.excess > excess
                                                : other.at < at;
    const i64 total = count + other.count;
    if (worse) *this = other;
    count = total;
  }
};

DEVICE bool identical(float a, float b) {
  return bit_cast<u32>(a) == bit_cast<u32>(b) || (a != a && b != b);
}

DEVICE bool is_finite(float value) { return fabsf(value) < infinity(); }

DEVICE float distance(float value, float got, float largest) {
  if (identical(value, got)) return 0;
  // An overflow stands for whichever number past the type's range is nearest to the right one.
  if (fabsf(got) == infinity() && is_finite(value)) return fmaxf(largest - (got > 0 ? value : -value), 0.0f);
  const float error = fabsf(got - value);
  return error == error ? error : infinity();
}

// Without `scales`, only the correctly rounded value will do.
template <class T>
KERNEL(TILE_THREADS) compare(Tiles tiles, const T* got, const float* values, const float* scales, Bound bound,
                             Tally* partials) {
  Walk<1> walk(tiles);
  Tally tally[1] = {};
  for (; walk; ++walk) {
    const float value = values[walk.at], found = widen(got[walk.at]);
    if (!scales) {
      if (!identical(widen(narrow<T>(value)), found)) tally[0].merge({1, walk.at, 2, infinity()});
      continue;
    }
    const float scale = is_finite(scales[walk.at]) ? scales[walk.at] : 0;
    const float slack = bound.per_scale * scale + bound.floor;
    float error, strict, allowance = bound.per_rounding * (scale + bound.least);
    if constexpr (SAME<T, i8>) {
      error = is_finite(value) ? fabsf(found - clamp(value * bound.quant_scale, -127, 127)) : 0;
      strict = 0.5f + slack * bound.quant_scale;
      allowance *= bound.quant_scale;
    } else {
      const float size = fminf(fmaxf(fabsf(value) + slack, bound.tiny), bound.largest);
      error = distance(value, found, bound.largest);
      strict = bit_cast<float>(bit_cast<u32>(size) & 0x7f800000u) * (bound.eps / 2) + slack;
    }
    if (error > strict + allowance) tally[0].merge({1, walk.at, 2, error / (strict + allowance)});
    else if (error > strict) tally[0].merge({1, walk.at, 1, error / strict});
  }
  walk.deposit(tally, partials);
}
