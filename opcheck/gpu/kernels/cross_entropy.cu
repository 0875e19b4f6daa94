// The cross-entropy of rows of logits with integer labels. Each direction reads the logits once, at any size of
// vocabulary, and no probability is ever stored: the backward pass gets 16 bytes a row from the forward one.
#include "mass.cuh"

// A row's loss is the sum over classes of target * (log-sum-exp - logit). `weight` may be null.
template <class T>
struct Targets {
  const i64* labels;
  const T* weight;
  i64 ignored, classes;
  float smoothing;

  DEVICE bool keeps(i64 row) const { return labels[row] != ignored; }

  DEVICE float weight_of(i64 label) const { return weight ? widen(weight[label]) : 1; }

  // A class's target is its weight times spread(), and the label's has peaked() on top.
  DEVICE float spread() const { return smoothing / classes; }

  DEVICE float peaked(i64 label) const { return (1 - smoothing) * weight_of(label); }

  // What is spread is 0 without smoothing, whatever the weights, and then they are not read.
  template <int V>
  DEVICE void spread_over(i64 column, float (&targets)[V]) const {
    load_or(1, smoothing ? weight : nullptr, column, targets);
    UNROLL for (int i = 0; i < V; ++i) targets[i] *= spread();
  }
};

// Beside the row's Mass, the sums of its spread targets and of those times the logits.
struct Logits {
  Mass mass;
  float spread, spread_logits;

  static DEVICE Logits none() { return {Mass::none(), 0, 0}; }

  DEVICE void merge(const Logits& other) {
    mass.merge(other.mass);
    spread += other.spread;
    spread_logits += other.spread_logits;
  }

  DEVICE float log_sum_exp() const { return mass.peak + logf(mass.total); }

  DEVICE float probability(float logit) const {
    return expf(logit - mass.peak) * __fdividef(1.0f, mass.total);
  }
};

// A mean's `divisor` is the sum of the labels' weights, which stays on the device. Others have none.
DEVICE float divided(float value, const double* divisor) { return divisor ? value / float(*divisor) : value; }

template <class T>
KERNEL(TILE_THREADS) label_weights(Tiles tiles, Targets<T> targets, float* weights) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    weights[walk.at] = targets.keeps(walk.at) ? targets.weight_of(targets.labels[walk.at]) : 0;
  }
}

// An ignored row is not read.
template <class T, int V>
KERNEL(TILE_THREADS) logit_sums(Tiles tiles, const T* __restrict__ x, Targets<T> targets, Logits* partials) {
  Walk<V> walk(tiles);
  Logits sums[1] = {Logits::none()};
  if (walk && targets.keeps(walk.row)) {
    for (; walk; ++walk) {
      const auto pack = load<V>(x + walk.at);
      Logits own = {Mass::of(pack), 0, 0};
      if (targets.smoothing) {
        float spread[V];
        targets.spread_over(walk.column, spread);
        UNROLL for (int i = 0; i < V; ++i) own.spread += spread[i], own.spread_logits += spread[i] * pack[i];
      }
      sums[0].merge(own);
    }
  }
  walk.deposit(sums, partials);
}

template <class T>
KERNEL(TILE_THREADS) row_losses(Tiles tiles, const T* x, Targets<T> targets, const Logits* rows,
                                const double* divisor, float* losses) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    float loss = 0;
    if (targets.keeps(walk.at)) {
      const Logits row = rows[walk.at];
      const i64 label = targets.labels[walk.at];
      // The peak goes first, so that a confident row's small loss is not lost beside large logits.
      const float shortfall = row.mass.peak - widen(x[walk.at * targets.classes + label]);
      loss = targets.peaked(label) * (shortfall + logf(row.mass.total));
      if (targets.smoothing) loss += row.spread * row.log_sum_exp() - row.spread_logits;
    }
    losses[walk.at] = divided(loss, divisor);
  }
}

// `upstream` has an element for each row, `stride` apart: 1, or 0 where the losses were reduced to one.
template <class T, int V>
KERNEL(TILE_THREADS) cross_entropy_backward(Tiles tiles, const T* __restrict__ x, Targets<T> targets,
                                            const Logits* rows, const double* divisor, const T* upstream,
                                            i64 stride, T* __restrict__ gradient) {
  Walk<V> walk(tiles);
  if (!walk) return;
  float values[V] = {};
  if (!targets.keeps(walk.row)) {
    for (; walk; ++walk) store(gradient + walk.at, values);
    return;
  }
  const Logits row = rows[walk.row];
  const i64 label = targets.labels[walk.row];
  const float pull = divided(widen(upstream[walk.row * stride]), divisor), peaked = targets.peaked(label);
  for (; walk; ++walk) {
    const auto pack = load<V>(x + walk.at);
    targets.spread_over(walk.column, values);
    UNROLL for (int i = 0; i < V; ++i) {
      const float target = values[i] + (label - walk.column == i ? peaked : 0);
      values[i] = pull * (row.probability(pack[i]) * (peaked + row.spread) - target);
    }
    store(gradient + walk.at, values);
  }
}

// S as ops/fused/cross_entropy.py defines it, with one block to a row: of the row's loss, or with an `upstream`
// of each element's gradient.
template <class F>
KERNEL(MAX_THREADS) cross_entropy_scales(const F* x, Targets<F> targets, const Logits* rows,
                                         const double* divisor, const F* upstream, i64 stride, F negligible,
                                         F* scales) {
  __shared__ Sums<double, 1> scratch[MAX_WAVES];
  const i64 index = blockIdx.x, label = targets.labels[index];
  const Logits row = rows[index];
  const bool kept = targets.keeps(index);
  const F peaked = kept ? targets.peaked(label) : 0;
  Sums<double, 1> total = {};
  for (i64 column = threadIdx.x; column < targets.classes; column += blockDim.x) {
    const i64 at = index * targets.classes + column;
    const F target = targets.spread() * targets.weight_of(column) + (column == label ? peaked : 0);
    const F size = 1 + fabsf(x[at]) + fabsf(row.log_sum_exp());
    if (kept && target > 0) total.of[0] += target * size;
    if (upstream) {
      const F share = row.probability(x[at]) * size + negligible + (x[at] == row.mass.peak);
      const F force = divided(fabsf(upstream[index * stride]), divisor);
      scales[at] = kept ? force * (target + (peaked + row.spread) * share) : 0;
    }
  }
  total = reduce_row(total, scratch);
  if (!upstream && threadIdx.x == 0) scales[index] = divided(F(total.of[0]), divisor);
}
