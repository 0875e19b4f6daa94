// Group norm of (batch, channels, positions), or of (batch, positions, channels) if LAST.
// A thread walks along the positions in either layout, so it looks its channels up once.
#include "walk.cuh"

template <class T>
struct Groups {
  const T *weight, *bias;
  const float *mean, *rstd;
  i64 count, size;
};

struct Channel {
  i64 group;
  float mean, rstd, gain, shift;
};

template <class T, int V, bool LAST, int N>
DEVICE void look_up(const Groups<T>& groups, const Walk<V, LAST>& walk, Channel (&channels)[N]) {
  UNROLL for (int i = 0; i < N; ++i) {
    const u32 channel = u32(LAST ? walk.column + i : walk.row);
    const i64 group = walk.batch * groups.count + channel / u32(groups.size);
    channels[i] = {group, groups.mean[group], groups.rstd[group],
                   groups.weight ? widen(groups.weight[channel]) : 1.0f,
                   groups.bias ? widen(groups.bias[channel]) : 0.0f};
  }
}

template <class T, int V, bool LAST>
KERNEL(TILE_THREADS) group_apply(Tiles tiles, const T* __restrict__ x, Groups<T> groups,
                                 T* __restrict__ out) {
  Walk<V, LAST> walk(tiles);
  if (!walk) return;
  Channel channels[LAST ? V : 1];
  look_up(groups, walk, channels);
  for (; walk; ++walk) {
    const auto pack = load<V>(x + walk.at);
    float values[V];
    UNROLL for (int i = 0; i < V; ++i) {
      const Channel& channel = channels[LAST ? i : 0];
      values[i] = fmaf((pack[i] - channel.mean) * channel.rstd, channel.gain, channel.shift);
    }
    store(out + walk.at, values);
  }
}

// For each channel of each sample, its share of the weight's gradient and of the bias's.
template <class T, int V, bool LAST>
KERNEL(TILE_THREADS) group_shares(Tiles tiles, const T* __restrict__ x, const T* __restrict__ upstream,
                                  Groups<T> groups, Sums<double, 2>* partials) {
  Walk<V, LAST> walk(tiles);
  Channel channels[LAST ? V : 1] = {};
  Sums<double, 2> sums[LAST ? V : 1] = {};
  if (walk) look_up(groups, walk, channels);
  for (; walk; ++walk) {
    const auto pack = load<V>(x + walk.at), upstreams = load<V>(upstream + walk.at);
    UNROLL for (int i = 0; i < V; ++i) {
      const Channel& channel = channels[LAST ? i : 0];
      sums[LAST ? i : 0].merge({{upstreams[i] * ((pack[i] - channel.mean) * channel.rstd), upstreams[i]}});
    }
  }
  walk.deposit(sums, partials);
}

// Weighs the shares, seen as (batch, groups, channels of a group), into each group's sums.
template <class T>
KERNEL(TILE_THREADS) group_pulls(Tiles tiles, const Sums<double, 2>* shares, const T* weight,
                                 Sums<double, 2>* partials) {
  Walk<1> walk(tiles);
  Sums<double, 2> sums[1] = {};
  for (; walk; ++walk) {
    const double gain = weight ? widen(weight[walk.row * tiles.width + walk.column]) : 1.0f;
    sums[0].merge({{gain * shares[walk.at].of[0], gain * shares[walk.at].of[1]}});
  }
  walk.deposit(sums, partials);
}

template <class T, int V, bool LAST>
KERNEL(TILE_THREADS) group_gradient(Tiles tiles, const T* __restrict__ x, const T* __restrict__ upstream,
                                    Groups<T> groups, const Sums<double, 2>* pulls, float inverse_terms,
                                    T* __restrict__ x_gradient) {
  Walk<V, LAST> walk(tiles);
  if (!walk) return;
  Channel channels[LAST ? V : 1];
  float mean_moment[LAST ? V : 1], mean_pull[LAST ? V : 1];
  look_up(groups, walk, channels);
  UNROLL for (int i = 0; i < (LAST ? V : 1); ++i) {
    mean_moment[i] = float(pulls[channels[i].group].of[0]) * inverse_terms;
    mean_pull[i] = float(pulls[channels[i].group].of[1]) * inverse_terms;
  }
  for (; walk; ++walk) {
    const auto pack = load<V>(x + walk.at), upstreams = load<V>(upstream + walk.at);
    float gradient[V];
    UNROLL for (int i = 0; i < V; ++i) {
      const int k = LAST ? i : 0;
      const float unit = (pack[i] - channels[k].mean) * channels[k].rstd;
      const float pull = upstreams[i] * channels[k].gain;
      gradient[i] = channels[k].rstd * fmaf(-unit, mean_moment[k], pull - mean_pull[k]);
    }
    store(x_gradient + walk.at, gradient);
  }
}
