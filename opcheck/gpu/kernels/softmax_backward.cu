// The gradient of a softmax: p * (upstream - the mean of upstream under p).
// It reads x and computes p again. That moves no more bytes than a saved p would, and p is never rounded.
#include "mass.cuh"

template <class T, int V, int PACKS>
KERNEL(MAX_THREADS) softmax_backward(const T* __restrict__ x, const T* __restrict__ upstream, i64 rows,
                                     i64 width, T* __restrict__ gradient) {
  __shared__ Peak peaks[MAX_WAVES];
  __shared__ Sums<float, 2> totals[MAX_WAVES];
  const i64 index = i64(blockIdx.x) * blockDim.y + threadIdx.y;
  const HeldRow<V, PACKS> row(index, index < rows, width);

  Pack<T, V> packs[PACKS], pulls[PACKS];
  float values[PACKS][V];
  row.fetch(x, packs);
  row.fetch(upstream, pulls);
  const float peak = hold_with_peak(row, packs, values, peaks);

  Sums<float, 2> sums = {};
  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) {
      values[p][i] = expf(values[p][i] - peak);
      sums.merge({{values[p][i], values[p][i] * pulls[p][i]}});
    }
  }
  sums = reduce_row(sums, totals);
  const float scale = __fdividef(1.0f, sums.of[0]), mean = sums.of[1] * scale;

  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) values[p][i] *= scale * (pulls[p][i] - mean);
    if (row.has(p)) store(gradient + row.at(p), values[p]);
  }
}

// A Mass, with the sum of upstream * exp(x - peak) beside it.
struct Moment {
  float peak, total, pull;

  static DEVICE Moment none() { return {-infinity(), 0, 0}; }

  template <class T, int V>
  static DEVICE Moment of(const Pack<T, V>& x, const Pack<T, V>& upstream) {
    Moment own = none();
    UNROLL for (int i = 0; i < V; ++i) own.peak = fmaxf(own.peak, x[i]);
    UNROLL for (int i = 0; i < V; ++i) {
      const float term = expf(x[i] - Mass::origin(own.peak));
      own.total += term;
      own.pull += term * upstream[i];
    }
    return own;
  }

  DEVICE void merge(const Moment& other) {
    const float higher = fmaxf(peak, other.peak), from = Mass::origin(higher);
    const float ours = expf(peak - from), theirs = expf(other.peak - from);
    *this = {higher, total * ours + other.total * theirs, pull * ours + other.pull * theirs};
  }

  template <class T, int V>
  DEVICE void share_out(const Pack<T, V>& x, const Pack<T, V>& upstream, T* gradient) const {
    const float scale = __fdividef(1.0f, total), mean = pull * scale;
    float values[V];
    UNROLL for (int i = 0; i < V; ++i) values[i] = expf(x[i] - peak) * scale * (upstream[i] - mean);
    store(gradient, values);
  }
};

// In one launch, with the second reading from L2, as in norm_banded.cu.
template <class T, int V, int PACKS>
KERNEL(BANDED_THREADS) softmax_backward_banded(const T* __restrict__ x, const T* __restrict__ upstream,
                                               i64 rows, i64 width, T* __restrict__ gradient, i64 span) {
  using Stretch = HeldRow<V, PACKS>;
  __shared__ Moment scratch[2][MAX_WAVES];
  const int stretches = Stretch::stretches(width);
  const i64 end = lesser((blockIdx.x + 1) * span, rows);
  for (i64 index = blockIdx.x * span; index < end; ++index) {
    Pack<T, V> packs[PACKS], pulls[PACKS];
    Moment moment = Moment::none();
    for (int s = 0; s < stretches; ++s) {
      const Stretch row(index, true, width, s);
      row.fetch(x, packs);
      row.fetch(upstream, pulls);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) moment.merge(Moment::of(packs[p], pulls[p]));
      }
    }
    moment = reduce_row(moment, scratch[index % 2]);

    for (int s = stretches - 1; s >= 0; --s) {
      const Stretch row(index, true, width, s);
      row.fetch(x, packs);
      row.fetch(upstream, pulls);
      if (index + 1 < end) row.warm(x + width), row.warm(upstream + width);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) moment.share_out(packs[p], pulls[p], gradient + row.at(p));
      }
    }
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) softmax_moments(Tiles tiles, const T* __restrict__ x, const T* __restrict__ upstream,
                                     Moment* partials) {
  Walk<V> walk(tiles);
  Moment moment[1] = {Moment::none()};
  for (; walk; ++walk) moment[0].merge(Moment::of(load<V>(x + walk.at), load<V>(upstream + walk.at)));
  walk.deposit(moment, partials);
}

template <class T, int V>
KERNEL(TILE_THREADS) softmax_gradient(Tiles tiles, const T* __restrict__ x, const T* __restrict__ upstream,
                                      const Moment* moments, T* __restrict__ gradient) {
  Walk<V> walk(tiles);
  if (!walk) return;
  for (const Moment moment = moments[walk.row]; walk; ++walk) {
    moment.share_out(load<V>(x + walk.at), load<V>(upstream + walk.at), gradient + walk.at);
  }
}
