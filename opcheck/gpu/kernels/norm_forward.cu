// Layer norm and RMS norm of rows held in registers. The variance is a second pass over those registers.
#include "norm.cuh"

template <class T, int V, int PACKS, bool FUSED>
KERNEL(MAX_THREADS) norm_forward(Summand<T> input, const T* __restrict__ weight, const T* __restrict__ bias,
                                 i64 rows, i64 width, float inverse_width, float eps, Result<T> result,
                                 T* __restrict__ sum, float* __restrict__ mean, float* __restrict__ rstd) {
  __shared__ Sums<float, 1> scratch[2][MAX_WAVES];
  const i64 index = i64(blockIdx.x) * blockDim.y + threadIdx.y;
  const HeldRow<V, PACKS> row(index, index < rows, width);

  float values[PACKS][V];
  input.template read<FUSED>(row, values);
  if (FUSED && sum) {
    UNROLL for (int p = 0; p < PACKS; ++p) {
      if (row.has(p)) store(sum + row.at(p), values[p]);
    }
  }

  float centre = 0;
  if (mean) {
    Sums<float, 1> total = {};
    UNROLL for (int p = 0; p < PACKS; ++p) {
      UNROLL for (int i = 0; i < V; ++i) total.of[0] += values[p][i];
    }
    centre = reduce_row(total, scratch[0]).of[0] * inverse_width;
  }

  Sums<float, 1> squares = {};
  UNROLL for (int p = 0; p < PACKS; ++p) {
    if (row.has(p)) {
      UNROLL for (int i = 0; i < V; ++i) {
        values[p][i] -= centre;
        squares.of[0] = fmaf(values[p][i], values[p][i], squares.of[0]);
      }
    }
  }
  const float scale = rsqrtf(fmaf(reduce_row(squares, scratch[1]).of[0], inverse_width, eps));

  if (threadIdx.x == 0 && index < rows) {
    if (mean) mean[index] = centre;
    rstd[index] = scale;
  }
  UNROLL for (int p = 0; p < PACKS; ++p) {
    if (row.has(p)) {
      scale_and_shift(scale, weight, bias, row.column(p), values[p]);
      result.template write<FUSED>(row.at(p), values[p]);
    }
  }
}
