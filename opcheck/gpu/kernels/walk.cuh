// Streams a tensor of (batches, rows, width), one tile to a block, for what registers cannot hold.
#pragma once
#include "reduce.cuh"

constexpr int TILE_THREADS = 256;

// A batch is `down` by `across` tiles, each `tall` rows by `wide` columns.
struct Tiles {
  i64 rows, width, tall, wide, down, across;
};

// One thread's way through its tile, V columns at a time: along one row, or DOWN the same columns.
template <int V, bool DOWN = false>
struct Walk {
  Tiles tiles;
  i64 batch, row, column, at;
  u32 tile_row, tile_column;
  int steps;

  DEVICE explicit Walk(const Tiles& tiles) : tiles(tiles) {
    const u32 band = blockIdx.x / u32(tiles.across);
    tile_column = blockIdx.x % u32(tiles.across);
    tile_row = band % u32(tiles.down);
    batch = band / u32(tiles.down);
    const i64 top = tile_row * tiles.tall, left = tile_column * tiles.wide;
    row = top + threadIdx.y;
    column = left + threadIdx.x * V;
    at = (batch * tiles.rows + row) * tiles.width + column;

    const i64 height = lesser(top + tiles.tall, tiles.rows) - row;
    const i64 length = lesser(left + tiles.wide, tiles.width) - column;
    const u32 stride = DOWN ? blockDim.y : blockDim.x * V;
    steps = height > 0 && length > 0 ? (u32(DOWN ? height : length) + stride - 1) / stride : 0;
  }

  DEVICE explicit operator bool() const { return steps > 0; }

  DEVICE void operator++() {
    --steps;
    if constexpr (DOWN) {
      row += blockDim.y;
      at += blockDim.y * tiles.width;
    } else {
      column += blockDim.x * V;
      at += blockDim.x * V;
    }
  }

  // Leaves partials of (batches, rows, across), or, with a state for each column, of (batches, down, width).
  template <class State>
  DEVICE void deposit(const State (&states)[DOWN ? V : 1], State* partials) const {
    if constexpr (DOWN) deposit_columns(states, partials);
    else deposit_row(states[0], partials);
  }

 private:
  template <class State>
  DEVICE void deposit_row(const State& state, State* partials) const {
    __shared__ State scratch[MAX_WAVES];
    const State total = reduce_row(state, scratch);
    if (threadIdx.x == 0 && row < tiles.rows) {
      partials[(batch * tiles.rows + row) * tiles.across + tile_column] = total;
    }
  }

  template <class State>
  DEVICE void deposit_columns(const State (&states)[V], State* partials) const {
    __shared__ State scratch[TILE_THREADS];
    State* mine = scratch + threadIdx.y * blockDim.x + threadIdx.x;
    UNROLL for (int i = 0; i < V; ++i) {
      State total = *mine = states[i];
      for (u32 half = blockDim.y / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.y < half) {
          total.merge(mine[half * blockDim.x]);
          *mine = total;
        }
      }
      if (threadIdx.y == 0 && column < tiles.width) {
        partials[(batch * tiles.down + tile_row) * tiles.width + column + i] = total;
      }
      __syncthreads();
    }
  }
};
