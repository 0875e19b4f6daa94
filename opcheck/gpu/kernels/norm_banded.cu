// Layer norm and RMS norm of rows too long for registers, in one launch that reads memory once.
//
// A block stays resident for `span` rows, and reads each twice: for its sums, and to apply them. The rows
// that are open at one time are a band that fits L2, which so serves the second reading. That goes backward,
// to begin with the newest lines, and asks L2 for the next row meanwhile.
// The parameters are those of norm_forward and norm_backward, and then the band's.
#include "column_sums.cuh"
#include "norm.cuh"

template <class T, int V, int PACKS, bool FUSED>
KERNEL(BANDED_THREADS) norm_forward_banded(Summand<T> input, const T* __restrict__ weight,
                                           const T* __restrict__ bias, i64 rows, i64 width, float, float eps,
                                           Result<T> result, T* __restrict__ sum, float* __restrict__ mean,
                                           float* __restrict__ rstd, i64 span) {
  using Stretch = HeldRow<V, PACKS>;
  __shared__ Sums<double, 2> scratch[2][MAX_WAVES];
  const int stretches = Stretch::stretches(width);
  const i64 end = lesser((blockIdx.x + 1) * span, rows);
  for (i64 index = blockIdx.x * span; index < end; ++index) {
    Sums<double, 2> sums = {};
    for (int s = 0; s < stretches; ++s) {
      float values[PACKS][V];
      input.template read<FUSED>(Stretch(index, true, width, s), values);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        UNROLL for (int i = 0; i < V; ++i) sums.merge(moments_of(values[p][i]));
      }
    }
    const Statistics found = statistics_of(reduce_row(sums, scratch[index % 2]), width, eps, mean);
    if (threadIdx.x == 0) {
      if (mean) mean[index] = found.centre;
      rstd[index] = found.scale;
    }

    for (int s = stretches - 1; s >= 0; --s) {
      const Stretch row(index, true, width, s);
      float values[PACKS][V];
      input.template read<FUSED>(row, values);
      if (index + 1 < end) input.template warm<FUSED>(row, width);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) {
          if (FUSED && sum) store(sum + row.at(p), values[p]);
          UNROLL for (int i = 0; i < V; ++i) values[p][i] -= found.centre;
          scale_and_shift(found.scale, weight, bias, row.column(p), values[p]);
          result.template write<FUSED>(row.at(p), values[p]);
        }
      }
    }
  }
}

// A block's shared memory holds the column sums of `owned` stretches. So `slices` blocks take the same rows:
// each finds a row's sums for itself, mostly from L2, and writes the gradients of its own stretches. No block
// waits for another. The partials are of (blocks / slices, planes, width).
template <class T, int V, int PACKS, bool FUSED>
KERNEL(BANDED_THREADS) norm_backward_banded(Summand<T> input, const T* __restrict__ upstream,
                                            const T* __restrict__ weight, const float* __restrict__ mean,
                                            const float* __restrict__ rstd, i64 rows, i64 width,
                                            float inverse_width, i64 planes, T* __restrict__ x_gradient,
                                            T* __restrict__ residual_gradient, float* __restrict__ partials,
                                            i64 span, i64 slices, i64 owned) {
  using Stretch = HeldRow<V, PACKS>;
  __shared__ Sums<double, 2> scratch[2][MAX_WAVES];
  const u32 team = blockIdx.x / u32(slices);
  const int stretches = Stretch::stretches(width), lowest = blockIdx.x % u32(slices) * owned;
  const int highest = lesser(lowest + owned, stretches) - 1;
  const auto columns = [&](int s) { return SharedSums<V, PACKS>{int(planes), u32(s - lowest)}; };
  for (int s = lowest; s <= highest; ++s) columns(s).clear();

  const i64 end = lesser((team + 1) * span, rows);
  for (i64 index = team * span; index < end; ++index) {
    const float centre = mean ? mean[index] : 0, scale = rstd[index];
    Pack<T, V> upstreams[PACKS];
    float values[PACKS][V];

    Sums<double, 2> sums = {};
    for (int s = 0; s < stretches; ++s) {
      const Stretch row(index, true, width, s);
      row.fetch(upstream, upstreams);
      input.template read<FUSED>(row, values);
      float pulls = 0, moments = 0;
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) {
          float gain[V];
          load_or(1.0f, weight, row.column(p), gain);
          UNROLL for (int i = 0; i < V; ++i) {
            const float pull = upstreams[p][i] * gain[i];
            pulls += pull;
            moments = fmaf(pull, (values[p][i] - centre) * scale, moments);
          }
        }
      }
      sums.merge({{pulls, moments}});
    }
    sums = reduce_row(sums, scratch[index % 2]);
    const float mean_pull = mean ? float(sums.of[0]) * inverse_width : 0;
    const float mean_moment = float(sums.of[1]) * inverse_width;

    for (int s = highest; s >= lowest; --s) {
      const Stretch row(index, true, width, s);
      row.fetch(upstream, upstreams);
      input.template read<FUSED>(row, values);
      if (index + 1 < end) {
        input.template warm<FUSED>(row, width);
        row.warm(upstream + width);
      }
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) {
          float unit[V], pull[V], gradient[V];
          UNROLL for (int i = 0; i < V; ++i) unit[i] = (values[p][i] - centre) * scale;
          take_upstream(upstreams[p], unit, weight, row.column(p), columns(s), p, pull);
          input_gradient(unit, pull, mean_pull, mean_moment, scale, gradient);
          store(x_gradient + row.at(p), gradient);
          if (FUSED && residual_gradient) store_scaled(residual_gradient + row.at(p), input.alpha, gradient);
          if (FUSED) columns(s).add(2, p, gradient);
        }
      }
    }
  }
  for (int s = lowest; s <= highest; ++s) columns(s).deposit(width, partials + team * planes * width, s);
}
