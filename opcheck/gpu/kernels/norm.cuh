// What the paths of layer norm and RMS norm share. RMS norm is layer norm with no `mean`.
#pragma once
#include "held.cuh"

// What is normalized: x + alpha * residual + bias, in float32. Either addend may be null.
template <class T>
struct Summand {
  const T *x, *residual, *bias;
  float alpha;

  template <int V>
  DEVICE void read(i64 at, i64 column, float (&values)[V]) const {
    const auto pack = load<V>(x + at);
    UNROLL for (int i = 0; i < V; ++i) values[i] = pack[i];
    if (residual) add(alpha, load<V>(residual + at), values);
    if (bias) add(1.0f, load<V>(bias + column), values);
  }

  // Zero past the row's end.
  template <bool FUSED, int V, int PACKS>
  DEVICE void read(const HeldRow<V, PACKS>& row, float (&values)[PACKS][V]) const {
    Pack<T, V> packs[PACKS], residuals[PACKS] = {};
    row.fetch(x, packs);
    if (FUSED && residual) row.fetch(residual, residuals);
    UNROLL for (int p = 0; p < PACKS; ++p) {
      UNROLL for (int i = 0; i < V; ++i) values[p][i] = packs[p][i];
      if (FUSED && residual) add(alpha, residuals[p], values[p]);
      if (FUSED && bias && row.has(p)) add(1.0f, load<V>(bias + row.column(p)), values[p]);
    }
  }

  // Asks L2 for the same columns, `ahead` elements on.
  template <bool FUSED, int V, int PACKS>
  DEVICE void warm(const HeldRow<V, PACKS>& row, i64 ahead) const {
    row.warm(x + ahead);
    if (FUSED && residual) row.warm(residual + ahead);
  }

 private:
  template <int V>
  static DEVICE void add(float factor, const Pack<T, V>& pack, float (&values)[V]) {
    UNROLL for (int i = 0; i < V; ++i) values[i] = fmaf(factor, pack[i], values[i]);
  }
};

// A term of the sum and of the sum of squares. In float64 the square of a float32 is exact, and what cancels
// in E[x^2] - E[x]^2 stays under float32's own error in the mean until the mean is 2^29 times the spread.
DEVICE Sums<double, 2> moments_of(double value) { return {{value, value * value}}; }

struct Statistics {
  float centre, scale;
};

DEVICE Statistics statistics_of(const Sums<double, 2>& moments, i64 terms, float eps, bool centred) {
  const double centre = centred ? moments.of[0] / terms : 0;
  const double variance = moments.of[1] / terms - centre * centre;
  return {float(centre), float(1 / sqrt((variance < 0 ? 0 : variance) + eps))};
}

// Writes `out`, or round(quant_scale * out) to `quantized`, whichever is not null.
template <class T>
struct Result {
  T* out;
  i8* quantized;
  float quant_scale;

  template <bool FUSED, int V>
  DEVICE void write(i64 at, float (&values)[V]) const {
    if (FUSED && quantized) {
      UNROLL for (int i = 0; i < V; ++i) values[i] *= quant_scale;
      store(quantized + at, values);
    } else {
      store(out + at, values);
    }
  }
};

template <int V, class T>
DEVICE void scale_and_shift(float rstd, const T* weight, const T* bias, i64 column, float (&values)[V]) {
  float gain[V], shift[V];
  load_or(1.0f, weight, column, gain);
  load_or(0.0f, bias, column, shift);
  UNROLL for (int i = 0; i < V; ++i) values[i] = fmaf(values[i] * rstd, gain[i], shift[i]);
}

// Adds a pack's terms to the gradients of the weight and the bias, and gives its `pull` on each `unit`.
template <int V, class T, class ColumnSums>
DEVICE void take_upstream(const Pack<T, V>& upstream, const float (&unit)[V], const T* weight, i64 column,
                          ColumnSums&& columns, int p, float (&pull)[V]) {
  float terms[V], gain[V];
  UNROLL for (int i = 0; i < V; ++i) {
    pull[i] = upstream[i];
    terms[i] = pull[i] * unit[i];
  }
  // In the other order, ptxas spills two of the 64 registers that a float32 row of 16,384 has.
  columns.add(1, p, pull);
  columns.add(0, p, terms);
  load_or(1.0f, weight, column, gain);
  UNROLL for (int i = 0; i < V; ++i) pull[i] *= gain[i];
}

// The input's gradient is rstd * (pull - mean(pull) - unit * mean(pull * unit)).
template <int V>
DEVICE void input_gradient(const float (&unit)[V], const float (&pull)[V], float mean_pull, float mean_moment,
                           float rstd, float (&gradient)[V]) {
  UNROLL for (int i = 0; i < V; ++i) gradient[i] = rstd * fmaf(-unit[i], mean_moment, pull[i] - mean_pull);
}

template <int V, class T>
DEVICE void store_scaled(T* address, float factor, const float (&values)[V]) {
  float scaled[V];
  UNROLL for (int i = 0; i < V; ++i) scaled[i] = factor * values[i];
  store(address, scaled);
}
