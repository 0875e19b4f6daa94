// Softmax of rows: held in registers, or read twice with a running maximum.
#include "mass.cuh"

template <class T, int V, int PACKS>
KERNEL(MAX_THREADS) softmax(const T* __restrict__ x, i64 rows, i64 width, T* __restrict__ out) {
  __shared__ Peak peaks[MAX_WAVES];
  __shared__ Sums<float, 1> totals[MAX_WAVES];
  const i64 index = i64(blockIdx.x) * blockDim.y + threadIdx.y;
  const HeldRow<V, PACKS> row(index, index < rows, width);

  Pack<T, V> packs[PACKS];
  float values[PACKS][V];
  row.fetch(x, packs);
  const float peak = hold_with_peak(row, packs, values, peaks);

  Sums<float, 1> total = {};
  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) total.of[0] += values[p][i] = expf(values[p][i] - peak);
  }
  const float scale = __fdividef(1.0f, reduce_row(total, totals).of[0]);

  UNROLL for (int p = 0; p < PACKS; ++p) {
    UNROLL for (int i = 0; i < V; ++i) values[p][i] *= scale;
    if (row.has(p)) store(out + row.at(p), values[p]);
  }
}

// In one launch, with the second reading from L2, as in norm_banded.cu.
template <class T, int V, int PACKS>
KERNEL(BANDED_THREADS) softmax_banded(const T* __restrict__ x, i64 rows, i64 width, T* __restrict__ out,
                                      i64 span) {
  using Stretch = HeldRow<V, PACKS>;
  __shared__ Mass scratch[2][MAX_WAVES];
  const int stretches = Stretch::stretches(width);
  const i64 end = lesser((blockIdx.x + 1) * span, rows);
  for (i64 index = blockIdx.x * span; index < end; ++index) {
    Pack<T, V> packs[PACKS];
    Mass mass = Mass::none();
    for (int s = 0; s < stretches; ++s) {
      const Stretch row(index, true, width, s);
      row.fetch(x, packs);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) mass.merge(Mass::of(packs[p]));
      }
    }
    mass = reduce_row(mass, scratch[index % 2]);

    for (int s = stretches - 1; s >= 0; --s) {
      const Stretch row(index, true, width, s);
      row.fetch(x, packs);
      if (index + 1 < end) row.warm(x + width);
      UNROLL for (int p = 0; p < PACKS; ++p) {
        if (row.has(p)) mass.share_out(packs[p], out + row.at(p));
      }
    }
  }
}

template <class T, int V>
KERNEL(TILE_THREADS) softmax_masses(Tiles tiles, const T* __restrict__ x, Mass* partials) {
  Walk<V> walk(tiles);
  Mass mass[1] = {Mass::none()};
  for (; walk; ++walk) mass[0].merge(Mass::of(load<V>(x + walk.at)));
  walk.deposit(mass, partials);
}

template <class T, int V>
KERNEL(TILE_THREADS) softmax_apply(Tiles tiles, const T* __restrict__ x, const Mass* masses,
                                   T* __restrict__ out) {
  Walk<V> walk(tiles);
  if (!walk) return;
  for (const Mass mass = masses[walk.row]; walk; ++walk) mass.share_out(load<V>(x + walk.at), out + walk.at);
}
