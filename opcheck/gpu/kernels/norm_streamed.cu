// Layer norm and RMS norm of rows too long for one block: a pass for the sums, and a pass to apply them.
#include "norm.cuh"
#include "walk.cuh"

template <class T, int V, bool DOWN>
KERNEL(TILE_THREADS) moments(Tiles tiles, Summand<T> input, Sums<double, 2>* partials) {
  Walk<V, DOWN> walk(tiles);
  Sums<double, 2> sums[DOWN ? V : 1] = {};
  for (; walk; ++walk) {
    float values[V];
    input.read(walk.at, walk.column, values);
    UNROLL for (int i = 0; i < V; ++i) sums[DOWN ? i : 0].merge(moments_of(values[i]));
  }
  walk.deposit(sums, partials);
}

template <class F>
KERNEL(TILE_THREADS) statistics(Tiles tiles, const Sums<double, 2>* sums, i64 terms, float eps, F* mean,
                                F* rstd) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const Statistics found = statistics_of(sums[walk.at], terms, eps, mean);
    if (mean) mean[walk.at] = found.centre;
    rstd[walk.at] = found.scale;
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) norm_apply(Tiles tiles, Summand<T> input, const T* weight, const T* bias,
                                const float* mean, const float* rstd, Result<T> result, T* sum) {
  Walk<V> walk(tiles);
  if (!walk) return;
  const float centre = mean ? mean[walk.row] : 0, scale = rstd[walk.row];
  for (; walk; ++walk) {
    float values[V];
    input.read(walk.at, walk.column, values);
    if (sum) store(sum + walk.at, values);
    UNROLL for (int i = 0; i < V; ++i) values[i] -= centre;
    scale_and_shift(scale, weight, bias, walk.column, values);
    result.template write<true>(walk.at, values);
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) norm_pulls(Tiles tiles, Summand<T> input, const T* upstream, const T* weight,
                                const float* mean, const float* rstd, Sums<double, 2>* partials) {
  Walk<V> walk(tiles);
  const float centre = mean && walk ? mean[walk.row] : 0, scale = walk ? rstd[walk.row] : 0;
  Sums<double, 2> sums[1] = {};
  for (; walk; ++walk) {
    const auto upstreams = load<V>(upstream + walk.at);
    float values[V], gain[V], pulls = 0, moments = 0;
    input.read(walk.at, walk.column, values);
    load_or(1.0f, weight, walk.column, gain);
    UNROLL for (int i = 0; i < V; ++i) {
      const float pull = upstreams[i] * gain[i];
      pulls += pull;
      moments = fmaf(pull, (values[i] - centre) * scale, moments);
    }
    sums[0].merge({{pulls, moments}});
  }
  walk.deposit(sums, partials);
}

// The partials are for the weight, the bias and the input's bias.
template <class T, int V>
KERNEL(TILE_THREADS) norm_gradients(Tiles tiles, Summand<T> input, const T* upstream, const T* weight,
                                    const float* mean, const float* rstd, const Sums<double, 2>* pulls,
                                    float inverse_width, T* x_gradient, T* residual_gradient,
                                    Sums<float, 3>* partials) {
  Walk<V, true> walk(tiles);
  Sums<float, 3> sums[V] = {};
  float gain[V];
  load_or(1.0f, walk ? weight : nullptr, walk.column, gain);
  for (; walk; ++walk) {
    const auto upstreams = load<V>(upstream + walk.at);
    const float centre = mean ? mean[walk.row] : 0, scale = rstd[walk.row];
    const float mean_pull = mean ? float(pulls[walk.row].of[0]) * inverse_width : 0;
    const float mean_moment = float(pulls[walk.row].of[1]) * inverse_width;
    float unit[V], pull[V], gradient[V];
    input.read(walk.at, walk.column, unit);
    UNROLL for (int i = 0; i < V; ++i) {
      unit[i] = (unit[i] - centre) * scale;
      pull[i] = upstreams[i] * gain[i];
    }
    input_gradient(unit, pull, mean_pull, mean_moment, scale, gradient);
    store(x_gradient + walk.at, gradient);
    if (residual_gradient) store_scaled(residual_gradient + walk.at, input.alpha, gradient);
    UNROLL for (int i = 0; i < V; ++i) sums[i].merge({{upstreams[i] * unit[i], upstreams[i], gradient[i]}});
  }
  walk.deposit(sums, partials);
}
