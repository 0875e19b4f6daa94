// Inputs, with the very bits that stream.py and fills.py give on the host.
#include "walk.cuh"

enum Draw : i64 { BELL, UNIFORM, FIFTHS };

// An element is factor * (shift + scale * draw), rounded after each step.
struct Recipe {
  i64 draw;
  double scale, shift, factor;
};

DEVICE u64 splitmix64(u64 key, u64 index) {
  u64 state = (index + 1) * 0x9E3779B97F4A7C15ull + key;
  state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ull;
  state = (state ^ state >> 27) * 0x94D049BB133111EBull;
  return state ^ state >> 31;
}

DEVICE double draw(i64 kind, u64 bits) {
  if (kind == BELL) {
    const int total = int(u16(bits)) + u16(bits >> 16) + u16(bits >> 32) + u16(bits >> 48);
    return (total - 2 * 0xffff) * (1.7320508075688772 / 0x10000);
  }
  const double uniform = double(bits >> 11) * 0x1p-53;
  return kind == UNIFORM ? uniform : floor(uniform * 5);
}

// NumPy rounds to float16 in one step, which a first rounding to odd preserves. ml_dtypes rounds twice.
template <class T>
DEVICE T round_as_on_host(double value) {
  float single = float(value);
  if (SAME<T, f16> && single != value) {
    single = bit_cast<float>((bit_cast<u32>(single) - (fabs(double(single)) > fabs(value))) | 1);
  }
  return narrow<T>(single);
}

// Values of type T from element `first` on, stored as Out.
template <class T, class Out>
KERNEL(TILE_THREADS) generate(Tiles tiles, Out* out, u64 key, i64 first, Recipe recipe) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const double drawn = draw(recipe.draw, splitmix64(key, first + walk.at));
    const double value = recipe.factor * (recipe.shift + rounded_product(recipe.scale, drawn));
    out[walk.at] = narrow<Out>(widen(round_as_on_host<T>(value)));
  }
}
