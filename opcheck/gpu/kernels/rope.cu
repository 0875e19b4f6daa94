// Rotary position embedding of (tokens, heads, 2 * half). Its backward pass turns the other way.
#include "walk.cuh"

// A thread reads its angles once for so many heads, whose loads are all in flight together.
constexpr int HEADS_EACH = 4;

// The tables have a row of `half` angles for each position. Without `positions`, each sequence counts from 0.
template <class T>
struct Angles {
  const T *cos, *sin;
  const i64* positions;
  i64 sequence, half;

  DEVICE i64 row(i64 token) const { return (positions ? positions[token] : token % sequence) * half; }
};

// V pairs, which lie in two packs: one from each half of a head, or two neighbours if INTERLEAVED.
template <bool INTERLEAVED, class T, int V>
DEVICE void turn(const Pack<T, V> (&x)[2], const Pack<T, V>& cos, const Pack<T, V>& sin, float direction,
                 float (&turned)[2][V]) {
  UNROLL for (int i = 0; i < V; ++i) {
    const int first = INTERLEAVED ? 2 * i : i, second = INTERLEAVED ? 2 * i + 1 : V + i;
    const float a = x[first / V][first % V], b = x[second / V][second % V], across = direction * sin[i];
    turned[first / V][first % V] = a * cos[i] - b * across;
    turned[second / V][second % V] = b * cos[i] + a * across;
  }
}

// A row of the walk is HEADS_EACH heads of one token, and a column is an angle.
template <class T, int V>
KERNEL(TILE_THREADS) rope(Tiles tiles, const T* __restrict__ x, Angles<T> angles, i64 heads, bool interleaved,
                          float direction, T* __restrict__ out) {
  const Walk<V> walk(tiles);
  if (!walk) return;
  const i64 groups = (heads + HEADS_EACH - 1) / HEADS_EACH, token = walk.row / groups;
  const i64 head = (walk.row - token * groups) * HEADS_EACH, head_size = 2 * angles.half;
  const i64 start = (token * heads + head) * head_size + (interleaved ? 2 : 1) * walk.column;
  const i64 apart = interleaved ? V : angles.half;

  Pack<T, V> packs[HEADS_EACH][2] = {};
  UNROLL for (int h = 0; h < HEADS_EACH; ++h) {
    if (head + h < heads) {
      UNROLL for (int k = 0; k < 2; ++k) packs[h][k] = load<V>(x + start + h * head_size + k * apart);
    }
  }
  const i64 angle = angles.row(token) + walk.column;
  const auto cos = load<V>(angles.cos + angle), sin = load<V>(angles.sin + angle);

  UNROLL for (int h = 0; h < HEADS_EACH; ++h) {
    if (head + h < heads) {
      float turned[2][V];
      if (interleaved) turn<true>(packs[h], cos, sin, direction, turned);
      else turn<false>(packs[h], cos, sin, direction, turned);
      UNROLL for (int k = 0; k < 2; ++k) store(out + start + h * head_size + k * apart, turned[k]);
    }
  }
}

// S, which is the sizes of an element's two products. A row of the walk is a head.
template <class F>
KERNEL(TILE_THREADS) rope_scales(Tiles tiles, const F* x, Angles<F> angles, i64 heads, bool interleaved,
                                 F* scales) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const i64 pair = interleaved ? walk.column / 2 : walk.column % angles.half;
    const i64 angle = angles.row(walk.row / heads) + pair;
    const i64 partner = interleaved ? walk.column ^ 1 : (walk.column + angles.half) % tiles.width;
    scales[walk.at] =
        fabsf(x[walk.at] * angles.cos[angle]) + fabsf(x[walk.at - walk.column + partner] * angles.sin[angle]);
  }
}
