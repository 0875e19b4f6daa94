// Casts, fills, and functions of one or two tensors of the same shape.
#include "functions.cuh"
#include "walk.cuh"

template <class T, class Out, int V>
KERNEL(TILE_THREADS) cast(Tiles tiles, const T* __restrict__ x, Out* __restrict__ out) {
  for (Walk<V> walk(tiles); walk; ++walk) {
    const auto pack = load<V>(x + walk.at);
    float values[V];
    UNROLL for (int i = 0; i < V; ++i) values[i] = pack[i];
    store(out + walk.at, values);
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) fill(Tiles tiles, T* out, float value) {
  float values[V];
  UNROLL for (int i = 0; i < V; ++i) values[i] = value;
  for (Walk<V> walk(tiles); walk; ++walk) store(out + walk.at, values);
}

// A logit's argument is clamped to [low, high].
template <class T, int V>
KERNEL(TILE_THREADS) unary(Tiles tiles, const T* __restrict__ x, T* __restrict__ out, i64 function, float low,
                           float high) {
  for (Walk<V> walk(tiles); walk; ++walk) {
    const auto pack = load<V>(x + walk.at);
    float values[V];
    if (function == EXP) {
      UNROLL for (int i = 0; i < V; ++i) values[i] = expf(pack[i]);
    } else if (function == EXPM1) {
      UNROLL for (int i = 0; i < V; ++i) values[i] = expm1f(pack[i]);
    } else {
      UNROLL for (int i = 0; i < V; ++i) {
        const float inside = clamp(pack[i], low, high);
        values[i] = logf(inside / (1 - inside));
      }
    }
    store(out + walk.at, values);
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) arithmetic(Tiles tiles, const T* __restrict__ x, const T* __restrict__ y,
                                T* __restrict__ out, bool multiply) {
  for (Walk<V> walk(tiles); walk; ++walk) {
    const auto a = load<V>(x + walk.at), b = load<V>(y + walk.at);
    float values[V];
    UNROLL for (int i = 0; i < V; ++i) values[i] = multiply ? a[i] * b[i] : a[i] + b[i];
    store(out + walk.at, values);
  }
}

enum Order : i64 { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

// A relation is the set of orders in which it holds.
template <class T, int V>
KERNEL(TILE_THREADS) relate(Tiles tiles, const T* __restrict__ x, const T* __restrict__ y,
                            u8* __restrict__ out, i64 relation) {
  for (Walk<V> walk(tiles); walk; ++walk) {
    const auto a = load<V>(x + walk.at), b = load<V>(y + walk.at);
    Pack<u8, V> holds;
    UNROLL for (int i = 0; i < V; ++i) {
      const int order = a[i] < b[i] ? LESS : a[i] == b[i] ? EQUAL : a[i] > b[i] ? GREATER : UNORDERED;
      holds.items[i] = (int(relation) & order) != 0;
    }
    *reinterpret_cast<Pack<u8, V>*>(out + walk.at) = holds;
  }
}
