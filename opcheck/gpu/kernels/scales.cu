// S of the bound, element by element, as the oracles in ops/ define it. Plain code: one block to a row.
#include "functions.cuh"
#include "norm.cuh"
#include "walk.cuh"

// Layer norm has one group, whose channels are the row, at one position.
struct Layout {
  i64 groups, channels, positions, channels_last;
};

// Forward, `main` is for the output and `side` for the fused sum. Backward, which is when there is an
// `upstream`, they are for the input's gradient and for the terms of the weight's. The norms' kernels keep no
// variance, and it cannot be had from rstd where it is far below eps, so it is found here.
template <class F>
KERNEL(MAX_THREADS) norm_scales(Layout layout, Summand<F> input, bool fused, const F* upstream,
                                const F* weight, const F* bias, const F* mean, const F* rstd, F* main,
                                F* side, F* mean_scale, F* rstd_scale, F* variance, F* variance_scale) {
  __shared__ Sums<double, 1> magnitudes[MAX_WAVES];
  __shared__ Sums<double, 5> products[MAX_WAVES];
  const i64 group = blockIdx.x, terms = layout.channels * layout.positions;
  const i64 sample = group / layout.groups, first_channel = group % layout.groups * layout.channels;
  const F centre = mean ? mean[group] : 0, scale = rstd[group];

  struct Element {
    i64 at, channel;
    F magnitude, unit, gain, force;
  };
  const auto element = [&](i64 j) {
    Element e;
    const i64 position = j / layout.channels;
    e.channel = first_channel + (layout.channels_last ? j % layout.channels : j / layout.positions);
    e.at = layout.channels_last
               ? (sample * layout.positions + position) * layout.groups * layout.channels + e.channel
               : group * terms + j;
    F value[1];
    input.read(e.at, e.channel, value);
    e.magnitude = fabsf(input.x[e.at]) + (input.residual ? fabsf(input.alpha * input.residual[e.at]) : 0) +
                  (input.bias ? fabsf(input.bias[e.channel]) : 0);
    e.unit = fabsf(value[0] - centre) * scale;
    e.gain = weight ? fabsf(weight[e.channel]) : 1;
    e.force = upstream ? fabsf(upstream[e.at]) * e.gain : 0;
    return e;
  };

  Sums<double, 1> total = {};
  for (i64 j = threadIdx.x; j < terms; j += blockDim.x) total.of[0] += element(j).magnitude;
  const F magnitude = F(reduce_row(total, magnitudes).of[0] / terms);
  const auto size = [&](const Element& e) {
    return e.unit + ((mean ? magnitude : 0) + (fused ? e.magnitude : 0)) * scale;
  };

  Sums<double, 5> sums = {};
  for (i64 j = threadIdx.x; j < terms; j += blockDim.x) {
    const Element e = element(j);
    sums.merge({{e.unit * size(e), e.force * e.unit, e.force * size(e), e.force, double(e.unit) * e.unit}});
  }
  sums = reduce_row(sums, products);
  const F spread = F(sums.of[0] / terms), by_unit = F(sums.of[1] / terms), by_size = F(sums.of[2] / terms);
  const F mean_force = mean ? F(sums.of[3] / terms) : 0;

  if (threadIdx.x == 0) {
    mean_scale[group] = magnitude;
    rstd_scale[group] = scale * (1 + spread);
    variance[group] = F(sums.of[4] / terms / scale / scale);
    variance_scale[group] = 2 * spread / scale / scale;
  }
  for (i64 j = threadIdx.x; j < terms; j += blockDim.x) {
    const Element e = element(j);
    if (upstream) {
      main[e.at] = (e.force + size(e) * by_unit + e.unit * by_size + mean_force) * scale;
      side[e.at] = fabsf(upstream[e.at]) * size(e);
    } else {
      main[e.at] = size(e) * e.gain + (bias ? fabsf(bias[e.channel]) : 0);
      side[e.at] = e.magnitude;
    }
  }
}

template <class F>
KERNEL(MAX_THREADS) softmax_scales(const F* x, const F* out, i64 width, F negligible, F* scales) {
  __shared__ Peak peaks[MAX_WAVES];
  const i64 start = blockIdx.x * width, end = start + width;
  Peak peak = Peak::none();
  for (i64 at = start + threadIdx.x; at < end; at += blockDim.x) peak.merge({x[at]});
  peak = reduce_row(peak, peaks);
  for (i64 at = start + threadIdx.x; at < end; at += blockDim.x) {
    scales[at] = (out[at] > 0 ? out[at] * (1 + peak.value - x[at]) : 0) + negligible;
  }
}

// `sizes` is the S of the output.
template <class F>
KERNEL(MAX_THREADS) softmax_gradient_scales(const F* upstream, const F* x, const F* sizes, i64 width,
                                            F* scales) {
  __shared__ Peak peaks[MAX_WAVES];
  __shared__ Sums<double, 1> products[MAX_WAVES];
  const i64 start = blockIdx.x * width, end = start + width;
  Peak peak = Peak::none();
  Sums<double, 1> sum = {};
  for (i64 at = start + threadIdx.x; at < end; at += blockDim.x) {
    peak.merge({x[at]});
    sum.of[0] += fabsf(upstream[at]) * sizes[at];
  }
  peak = reduce_row(peak, peaks);
  const F total = F(reduce_row(sum, products).of[0]);
  for (i64 at = start + threadIdx.x; at < end; at += blockDim.x) {
    scales[at] = sizes[at] * (fabsf(upstream[at]) + total) + (x[at] == peak.value ? total : 0);
  }
}

template <class F>
KERNEL(TILE_THREADS) unary_scales(Tiles tiles, const F* x, const F* out, F* scales, i64 function) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const F argument = x[walk.at], value = fabsf(out[walk.at]), slope = expf(argument);
    const F drift = slope > 0 ? slope * fabsf(argument) : 0;
    scales[walk.at] = value + (function == LOGIT ? 1 : drift);
  }
}
