// All gradients of layer norm and RMS norm in one pass over rows held in registers.
// A block stays resident for `span` rows, and leaves partial column sums of (blocks, planes, width).
#include "column_sums.cuh"
#include "norm.cuh"

template <int V, int PACKS, bool FUSED, class T, class ColumnSums>
DEVICE void differentiate(ColumnSums columns, Summand<T> input, const T* __restrict__ upstream,
                          const T* __restrict__ weight, const float* __restrict__ mean,
                          const float* __restrict__ rstd, i64 rows, i64 width, float inverse_width, i64 span,
                          T* __restrict__ x_gradient, T* __restrict__ residual_gradient,
                          float* __restrict__ partials) {
  __shared__ Sums<float, 2> scratch[2][MAX_WAVES];
  columns.clear();

  const i64 first = i64(blockIdx.x) * span;
  const i64 end = lesser(first + span, rows);
  for (int left = int(end - first), turn = 0; left > 0; left -= blockDim.y, turn ^= 1) {
    const int ahead = left - int(threadIdx.y);
    const i64 index = end - ahead;
    const HeldRow<V, PACKS> row(index, ahead > 0, width);
    const float centre = mean && ahead > 0 ? mean[index] : 0, scale = ahead > 0 ? rstd[index] : 0;

    Pack<T, V> upstreams[PACKS];
    // Left unset where a pack is absent, `pull` would be live around the whole loop, and spill.
    float unit[PACKS][V], pull[PACKS][V] = {};
    row.fetch(upstream, upstreams);
    input.template read<FUSED>(row, unit);

    // One wide block fills a multiprocessor, so no other hides its wait. L2 can, and costs no registers.
    if (V > 1 && ahead > int(blockDim.y)) {
      row.warm(input.x + blockDim.y * width);
      row.warm(upstream + blockDim.y * width);
    }

    Sums<float, 2> sums = {};
    UNROLL for (int p = 0; p < PACKS; ++p) {
      if (row.has(p)) {
        UNROLL for (int i = 0; i < V; ++i) unit[p][i] = (unit[p][i] - centre) * scale;
        take_upstream(upstreams[p], unit[p], weight, row.column(p), columns, p, pull[p]);
        UNROLL for (int i = 0; i < V; ++i) {
          sums.of[0] += pull[p][i];
          sums.of[1] = fmaf(pull[p][i], unit[p][i], sums.of[1]);
        }
      }
    }
    sums = reduce_row(sums, scratch[turn]);
    const float mean_pull = mean ? sums.of[0] * inverse_width : 0, mean_moment = sums.of[1] * inverse_width;

    UNROLL for (int p = 0; p < PACKS; ++p) {
      if (row.has(p)) {
        const i64 at = row.at(p);
        float gradient[V];
        input_gradient(unit[p], pull[p], mean_pull, mean_moment, scale, gradient);
        store(x_gradient + at, gradient);
        if (FUSED && residual_gradient) store_scaled(residual_gradient + at, input.alpha, gradient);
        if constexpr (FUSED) columns.add(2, p, gradient);
      }
    }
  }
  columns.deposit(width, partials + i64(blockIdx.x) * columns.planes * width);
}

template <class T, int V, int PACKS, bool FUSED>
KERNEL(MAX_THREADS) norm_backward(Summand<T> input, const T* __restrict__ upstream,
                                  const T* __restrict__ weight, const float* __restrict__ mean,
                                  const float* __restrict__ rstd, i64 rows, i64 width, float inverse_width,
                                  i64 planes, T* __restrict__ x_gradient, T* __restrict__ residual_gradient,
                                  float* __restrict__ partials, i64 span) {
  differentiate<V, PACKS, FUSED>(SharedSums<V, PACKS>{int(planes), threadIdx.y}, input, upstream, weight,
                                 mean, rstd, rows, width, inverse_width, span, x_gradient, residual_gradient,
                                 partials);
}

template <class T, int V, int PACKS, bool FUSED>
KERNEL(NARROW_THREADS) norm_backward_narrow(Summand<T> input, const T* __restrict__ upstream,
                                            const T* __restrict__ weight, const float* __restrict__ mean,
                                            const float* __restrict__ rstd, i64 rows, i64 width,
                                            float inverse_width, i64 planes, T* __restrict__ x_gradient,
                                            T* __restrict__ residual_gradient, float* __restrict__ partials,
                                            i64 span) {
  differentiate<V, PACKS, FUSED>(RegisterSums<V, PACKS, 2 + FUSED>{int(planes)}, input, upstream, weight,
                                 mean, rstd, rows, width, inverse_width, span, x_gradient, residual_gradient,
                                 partials);
}
