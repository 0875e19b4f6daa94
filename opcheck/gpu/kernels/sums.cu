// Sums over one axis, in float64. The same kernel folds the partials of every other reduction.
#include "walk.cuh"

enum Term : i64 { VALUE, MAGNITUDE, SQUARE };

template <class T, int V, bool DOWN>
KERNEL(TILE_THREADS) partial_sums(Tiles tiles, const T* __restrict__ x, i64 term, Sums<double, 1>* partials) {
  Walk<V, DOWN> walk(tiles);
  Sums<double, 1> sums[DOWN ? V : 1] = {};
  _Pragma("unroll 4") for (; walk; ++walk) {
    const auto pack = load<V>(x + walk.at);
    UNROLL for (int i = 0; i < V; ++i) {
      const double value = pack[i];
      sums[DOWN ? i : 0].of[0] += term == SQUARE ? value * value : term == MAGNITUDE ? fabs(value) : value;
    }
  }
  walk.deposit(sums, partials);
}

// out[i] = sums[i * stride] / divisor
template <class T>
KERNEL(TILE_THREADS) round_sums(Tiles tiles, const double* sums, i64 stride, i64 divisor, T* out) {
  for (Walk<1> walk(tiles); walk; ++walk) out[walk.at] = narrow<T>(float(sums[walk.at * stride] / divisor));
}
