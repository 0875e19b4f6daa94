// Softmax of rows: held in registers, or read twice with a running maximum.
#include "held.cuh"
#include "walk.cuh"

template <class T, int V, int PACKS>
KERNEL(MAX_THREADS) softmax(const T* __restrict__ x, i64 rows, i64 width, T* __restrict__ out) {
  __shared__ Peak peaks[MAX_WAVES];
  __shared__ Sums<float, 1> totals[MAX_WAVES];
  const i64 index = i64(blockIdx.x) * blockDim.y + threadIdx.y;
  const HeldRow<V, PACKS> row(index, index < rows, width);

  Pack<T, V> packs[PACKS];
  float values[PACKS][V];
  row.fetch(x, packs);
  Peak peak = Peak::none();
  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) {
      values[p][i] = row.has(p) ? packs[p][i] : -infinity();
      peak.merge({values[p][i]});
    }
  }
  peak = reduce_row(peak, peaks);

  Sums<float, 1> total = {};
  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) total.of[0] += values[p][i] = expf(values[p][i] - peak.value);
  }
  const float scale = __fdividef(1.0f, reduce_row(total, totals).of[0]);

  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) values[p][i] *= scale;
    if (row.has(p)) store(out + row.at(p), values[p]);
  }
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

// In one launch, with the second reading from L2, as in norm_banded.cu.
template <class T, int V, int PACKS>
KERNEL(BANDED_THREADS) softmax_banded(const T* __restrict__ x, i64 rows, i64 width, T* __restrict__ out,
                                      i64 span) {
  using Stretch = HeldRow<V, PACKS>;
  __shared__ Mass scratch[2][MAX_WAVES];
  const int stretches = Stretch::stretches(width);
  const i64 end = lesser((blockIdx.x + 1) * span, rows);
  for (i64 index = blockIdx.x * span; index < end; ++index) {
    Pack<T, V> packs[PACKS];
    Mass mass = Mass::none();
    for (int s = 0; s < stretches; ++s) {
      const Stretch row(index, true, width, s);
      row.fetch(x, packs);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) mass.merge(Mass::of(packs[p]));
      }
    }
    mass = reduce_row(mass, scratch[index % 2]);

    for (int s = stretches - 1; s >= 0; --s) {
      const Stretch row(index, true, width, s);
      row.fetch(x, packs);
      if (index + 1 < end) row.warm(x + width);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) mass.share_out(packs[p], out + row.at(p));
      }
    }
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) softmax_masses(Tiles tiles, const T* __restrict__ x, Mass* partials) {
  Walk<V> walk(tiles);
  Mass mass[1] = {Mass::none()};
  for (; walk; ++walk) mass[0].merge(Mass::of(load<V>(x + walk.at)));
  walk.deposit(mass, partials);
}

template <class State>
KERNEL(TILE_THREADS) merge_rows(Tiles tiles, const State* states, State* partials) {
  Walk<1> walk(tiles);
  State total[1] = {State::none()};
  for (; walk; ++walk) total[0].merge(states[walk.at]);
  walk.deposit(total, partials);
}

template <class T, int V>
KERNEL(TILE_THREADS) softmax_apply(Tiles tiles, const T* __restrict__ x, const Mass* masses,
                                   T* __restrict__ out) {
  Walk<V> walk(tiles);
  if (!walk) return;
  for (const Mass mass = masses[walk.row]; walk; ++walk) mass.share_out(load<V>(x + walk.at), out + walk.at);
}
