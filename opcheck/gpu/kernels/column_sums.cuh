// The gradients of a norm's parameters: sums down the columns, which a resident block keeps over its rows.
// There is a plane for the weight, the bias and the input's bias, or as many of them as are needed.
#pragma once
#include "held.cuh"

// In shared memory: at a width of 16,384 they would take half of a multiprocessor's registers, and float32
// rows the other half. Each row of a block, or each stretch of its one row, has a `layer` of its own.
// No thread touches another's slots before the end, and a wave's lanes fall in different banks.
template <int V, int PACKS>
struct SharedSums {
  static constexpr int Q = V < 4 ? V : 4, SLOTS = PACKS * V / Q;
  using Slot = Pack<float, Q>;

  int planes;
  u32 layer;

  DEVICE Slot& slot(int plane, int p, int q, int y) const {
    const int thread = y * blockDim.x + threadIdx.x;
    Slot* own = static_cast<Slot*>(dynamic_shared()) + thread / WAVE * planes * SLOTS * WAVE + thread % WAVE;
    return own[(plane * SLOTS + p * (V / Q) + q) * WAVE];
  }

  DEVICE void clear() const {
    for (int plane = 0; plane < planes; ++plane) {
      UNROLL for (int k = 0; k < SLOTS; ++k) slot(plane, 0, k, layer) = {};
    }
  }

  DEVICE void add(int plane, int p, const float (&terms)[V]) const {
    if (plane >= planes) return;
    UNROLL for (int q = 0; q < V / Q; ++q) {
      Slot sums = slot(plane, p, q, layer);
      UNROLL for (int i = 0; i < Q; ++i) sums.items[i] += terms[q * Q + i];
      slot(plane, p, q, layer) = sums;
    }
  }

  // Adds up the block's rows, and leaves `partials` of (planes, width).
  DEVICE void deposit(i64 width, float* partials, int stretch = 0) const {
    __syncthreads();
    const HeldRow<V, PACKS> row(0, true, width, stretch);
    for (int k = threadIdx.y; k < planes * PACKS; k += blockDim.y) {
      const int plane = k / PACKS, p = k % PACKS;
      if (!row.has(p)) continue;
      UNROLL for (int q = 0; q < V / Q; ++q) {
        float total[Q] = {};
        for (u32 y = 0; y < blockDim.y; ++y) {
          const Slot sums = slot(plane, p, q, layer - threadIdx.y + y);
          UNROLL for (int i = 0; i < Q; ++i) total[i] += sums[i];
        }
        store(partials + plane * width + row.column(p) + q * Q, total);
      }
    }
  }
};

// In registers, for narrow rows. It saves a read and a write of shared memory for each term, and AMD's 64 KiB
// of that no longer limit how many blocks run at once.
template <int V, int PACKS, int PLANES>
struct RegisterSums {
  static constexpr int Q = 4;

  int planes;
  float sums[PLANES][PACKS][V];

  DEVICE void clear() { *this = {planes}; }

  DEVICE void add(int plane, int p, const float (&terms)[V]) {
    UNROLL for (int i = 0; i < V; ++i) sums[plane][p][i] += terms[i];
  }

  DEVICE void deposit(i64 width, float* partials) const {
    __shared__ Pack<float, Q> scratch[NARROW_THREADS];
    const HeldRow<V, PACKS> row(0, true, width);
    UNROLL for (int k = 0; k < PLANES * PACKS * V; k += Q) {
      const int plane = k / (PACKS * V), p = k / V % PACKS, first = k % V;
      UNROLL for (int i = 0; i < Q; ++i) {
        scratch[threadIdx.y * blockDim.x + threadIdx.x].items[i] = sums[plane][p][first + i];
      }
      __syncthreads();
      if (threadIdx.y == 0 && plane < planes && row.has(p)) {
        float total[Q] = {};
        for (u32 y = 0; y < blockDim.y; ++y) {
          UNROLL for (int i = 0; i < Q; ++i) total[i] += scratch[y * blockDim.x + threadIdx.x][i];
        }
        store(partials + plane * width + row.column(p) + first, total);
      }
      __syncthreads();
    }
  }
};
