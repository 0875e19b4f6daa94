// What a softmax needs to know of a row: in registers, or gathered in one reading with a running maximum.
#pragma once
#include "held.cuh"
#include "walk.cuh"

// Widens the packs, with -inf past the row's end, and gives the whole row's maximum.
template <class T, int V, int PACKS>
DEVICE float hold_with_peak(const HeldRow<V, PACKS>& row, const Pack<T, V> (&packs)[PACKS],
                            float (&values)[PACKS][V], Peak (&scratch)[MAX_WAVES]) {
  Peak peak = Peak::none();
  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) {
      values[p][i] = row.has(p) ? packs[p][i] : -infinity();
      peak.merge({values[p][i]});
    }
  }
  return reduce_row(peak, scratch).value;
}

// The sum of exp(x - peak).
struct Mass {
  float peak, total;

  static DEVICE Mass none() { return {-infinity(), 0}; }

  // While all that was seen is -inf, subtracting the peak would make a NaN of a row that may yet be fine.
  static DEVICE float origin(float peak) { return peak == -infinity() ? 0 : peak; }

  template <class T, int V>
  static DEVICE Mass of(const Pack<T, V>& pack) {
    Mass own = none();
    UNROLL for (int i = 0; i < V; ++i) own.peak = fmaxf(own.peak, pack[i]);
    UNROLL for (int i = 0; i < V; ++i) own.total += expf(pack[i] - origin(own.peak));
    return own;
  }

  DEVICE void merge(const Mass& other) {
    const float higher = fmaxf(peak, other.peak), from = origin(higher);
    *this = {higher, total * expf(peak - from) + other.total * expf(other.peak - from)};
  }

  template <class T, int V>
  DEVICE void share_out(const Pack<T, V>& pack, T* out) const {
    const float scale = __fdividef(1.0f, total);
    float values[V];
    UNROLL for (int i = 0; i < V; ++i) values[i] = expf(pack[i] - peak) * scale;
    store(out, values);
  }
};

// Of a row's tiles, until each row has one state.
template <class State>
KERNEL(TILE_THREADS) merge_rows(Tiles tiles, const State* states, State* partials) {
  Walk<1> walk(tiles);
  State total[1] = {State::none()};
  for (; walk; ++walk) total[0].merge(states[walk.at]);
  walk.deposit(total, partials);
}
