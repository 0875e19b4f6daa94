// A row that blockDim.x threads hold in registers, so that memory is read once. A block has blockDim.y rows.
#pragma once
#include "reduce.cuh"

template <int V, int PACKS>
struct HeldRow {
  i64 start;
  int end;  // 0 for a row past the last, whose threads must still reach every shuffle and barrier

  DEVICE HeldRow(i64 row, i64 rows, i64 width) : start(row * width), end(row < rows ? int(width) : 0) {}

  DEVICE int column(int p) const { return (p * blockDim.x + threadIdx.x) * V; }

  DEVICE bool has(int p) const { return column(p) < end; }

  // Nothing is used here, so that all of a thread's loads are in flight together.
  template <class T>
  DEVICE void fetch(const T* matrix, Pack<T, V> (&packs)[PACKS]) const {
    const T* row = matrix + start;
    UNROLL for (int p = 0; p < PACKS; ++p) {
      packs[p] = {};
      if (has(p)) packs[p] = load<V>(row + column(p));
    }
  }

  template <class T>
  DEVICE void warm(const T* matrix) const {
    const T* row = matrix + start;
    UNROLL for (int p = 0; p < PACKS; ++p) {
      if (has(p)) prefetch(row + column(p));
    }
  }
};
