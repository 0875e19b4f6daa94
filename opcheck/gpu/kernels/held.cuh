// A row that blockDim.x threads hold in registers, so that memory is read once. A block has blockDim.y rows.
#pragma once
#include "reduce.cuh"

template <int V, int PACKS>
struct HeldRow {
  // A run of lanes covers a cache line with each pack, and adjacent lines with its next packs. The distance
  // between a thread's packs is then a constant, and one address register serves them all.
  static constexpr int RUN = V > 1 ? 8 : 32, STRIDE = RUN * V;

  int first;
  i64 start;
  int left;  // 0 in a row past the last, whose threads must still reach every shuffle and barrier

  // A row that is longer than reach() is taken in stretches of that length, one after another.
  DEVICE HeldRow(i64 row, bool exists, i64 width, int stretch = 0)
      : first(stretch * reach() + threadIdx.x / RUN * STRIDE * PACKS + threadIdx.x % RUN * V),
        start(row * width + first),
        left(exists ? int(width) - first : 0) {}

  static DEVICE int reach() { return blockDim.x * PACKS * V; }

  static DEVICE int stretches(i64 width) { return (int(width) + reach() - 1) / reach(); }

  DEVICE i64 column(int p) const { return i64(first) + p * STRIDE; }

  DEVICE i64 at(int p) const { return start + p * STRIDE; }

  DEVICE bool has(int p) const { return p * STRIDE < left; }

  // Nothing is used here, so that all of a thread's loads are in flight together.
  template <class T>
  DEVICE void fetch(const T* matrix, Pack<T, V> (&packs)[PACKS]) const {
    UNROLL for (int p = 0; p < PACKS; ++p) {
      packs[p] = {};
      if (has(p)) packs[p] = load<V>(matrix + at(p));
    }
  }

  template <class T>
  DEVICE void warm(const T* matrix) const {
    UNROLL for (int p = 0; p < PACKS; ++p) {
      if (has(p)) prefetch(matrix + at(p));
    }
  }
};
