// All gradients of layer norm and RMS norm in one pass over rows held in registers.
//
// A block stays resident for `span` rows and keeps its column sums in shared memory: at a width of 16,384
// they would take half of a multiprocessor's registers, and float32 rows the other half.
#include "norm.cuh"

// Planes of column sums: for the weight, the bias and the input's bias, as many as are needed.
// No thread touches another's slots before the end, and a wave's lanes fall in different banks.
template <int V, int PACKS>
struct ColumnSums {
  static constexpr int Q = V < 4 ? V : 4, SLOTS = PACKS * V / Q;
  using Slot = Pack<float, Q>;

  int planes;

  DEVICE Slot& slot(int plane, int p, int q, int y) const {
    const int thread = y * blockDim.x + threadIdx.x;
    Slot* own = static_cast<Slot*>(dynamic_shared()) + thread / WAVE * planes * SLOTS * WAVE + thread % WAVE;
    return own[(plane * SLOTS + p * (V / Q) + q) * WAVE];
  }

  DEVICE void clear() const {
    for (int plane = 0; plane < planes; ++plane) {
      UNROLL for (int k = 0; k < SLOTS; ++k) slot(plane, 0, k, threadIdx.y) = {};
    }
  }

  DEVICE void add(int plane, int p, const float (&terms)[V]) const {
    if (plane >= planes) return;
    UNROLL for (int q = 0; q < V / Q; ++q) {
      Slot sums = slot(plane, p, q, threadIdx.y);
      UNROLL for (int i = 0; i < Q; ++i) sums.items[i] += terms[q * Q + i];
      slot(plane, p, q, threadIdx.y) = sums;
    }
  }

  // Leaves partials of (blocks, planes, width).
  DEVICE void deposit(i64 width, float* partials) const {
    __syncthreads();
    const HeldRow<V, PACKS> row(0, true, width);
    for (int k = threadIdx.y; k < planes * PACKS; k += blockDim.y) {
      const int plane = k / PACKS, p = k % PACKS;
      if (!row.has(p)) continue;
      UNROLL for (int q = 0; q < V / Q; ++q) {
        float total[Q] = {};
        for (u32 y = 0; y < blockDim.y; ++y) {
          const Slot sums = slot(plane, p, q, y);
          UNROLL for (int i = 0; i < Q; ++i) total[i] += sums[i];
        }
        store(partials + (i64(blockIdx.x) * planes + plane) * width + row.column(p) + q * Q, total);
      }
    }
  }
};

template <class T, int V, int PACKS, bool FUSED>
KERNEL(MAX_THREADS) norm_backward(Summand<T> input, const T* __restrict__ upstream,
                                  const T* __restrict__ weight, const float* __restrict__ mean,
                                  const float* __restrict__ rstd, i64 rows, i64 width, float inverse_width,
                                  i64 span, i64 planes, T* __restrict__ x_gradient,
                                  T* __restrict__ residual_gradient, float* __restrict__ partials) {
  __shared__ Sums<float, 2> scratch[2][MAX_WAVES];
  const ColumnSums<V, PACKS> columns = {int(planes)};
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
        float terms[V], gain[V];
        UNROLL for (int i = 0; i < V; ++i) {
          unit[p][i] = (unit[p][i] - centre) * scale;
          pull[p][i] = upstreams[p][i];
          terms[i] = pull[p][i] * unit[p][i];
        }
        columns.add(0, p, terms);
        columns.add(1, p, pull[p]);
        load_or(1.0f, weight, row.column(p), gain);
        UNROLL for (int i = 0; i < V; ++i) {
          pull[p][i] *= gain[i];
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
        if (FUSED) columns.add(2, p, gradient);
      }
    }
  }
  columns.deposit(width, partials);
}
