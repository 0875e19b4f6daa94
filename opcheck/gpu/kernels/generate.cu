// Inputs, with the very bits that stream.py and fills.py give on the host.
#include "walk.cuh"

constexpr u64 GOLDEN = 0x9E3779B97F4A7C15ull;

enum Draw : i64 { BELL, UNIFORM, FIFTHS };

// An element is factor * (shift + scale * draw), rounded after each step.
struct Recipe {
  i64 draw;
  double scale, shift, factor;
};

DEVICE u64 splitmix64(u64 key, u64 index) {
  u64 state = (index + 1) * GOLDEN + key;
  state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ull;
  state = (state ^ state >> 27) * 0x94D049BB133111EBull;
  return state ^ state >> 31;
}

DEVICE double draw(i64 kind, u64 bits) {
  if (kind == BELL) {
    const int total = int(u16(bits)) + u16(bits >> 16) + u16(bits >> 32) + u16(bits >> 48);
    const double dither = double(bits * GOLDEN >> 32) * 0x1p-32;
    return (total + dither - (2 * 0xffff + 0.5)) * (1.7320508075688772 / 0x10000);
  }
  const double uniform = double(bits >> 11) * 0x1p-53;
  return kind == UNIFORM ? uniform : floor(uniform * 5);
}

// Rounding to odd on the way keeps the second rounding from finding a tie that was not there.
template <class T>
DEVICE T round_once(double value) {
  float single = float(value);
  if (sizeof(T) == 2 && single != value) {
    single = bit_cast<float>((bit_cast<u32>(single) - (fabs(double(single)) > fabs(value))) | 1);
  }
  return narrow<T>(single);
}

// Values of type T, stored as Out.
template <class T, class Out>
KERNEL(TILE_THREADS) generate(Tiles tiles, Out* out, u64 key, Recipe recipe) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const double drawn = draw(recipe.draw, splitmix64(key, walk.at));
    const double value = recipe.factor * (recipe.shift + rounded_product(recipe.scale, drawn));
    out[walk.at] = narrow<Out>(widen(round_once<T>(value)));
  }
}
