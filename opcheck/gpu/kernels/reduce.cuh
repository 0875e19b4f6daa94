// Reductions in a fixed order, without atomics. A state has none(), and a commutative merge().
#pragma once
#include "numbers.cuh"

constexpr int MAX_THREADS = 1024;
// Smaller blocks, whose threads may have two and four times the registers.
constexpr int BANDED_THREADS = 512, NARROW_THREADS = 256;
constexpr int MAX_WAVES = 32;

template <class F, int N>
struct Sums {
  F of[N];

  static DEVICE Sums none() { return {}; }

  DEVICE void merge(const Sums& other) {
    UNROLL for (int i = 0; i < N; ++i) of[i] += other.of[i];
  }
};

struct Peak {
  float value;

  static DEVICE Peak none() { return {-infinity()}; }

  DEVICE void merge(const Peak& other) { value = fmaxf(value, other.value); }
};

// Over each run of `lanes` lanes, a power of two or at least the wave.
template <class State>
DEVICE State reduce_wave(State state, int lanes) {
  constexpr int WORDS = sizeof(State) / sizeof(u32);
  struct Words {
    u32 of[WORDS];
  };
  UNROLL for (int step = WAVE / 2; step > 0; step /= 2) {
    if (step < lanes) {
      auto words = bit_cast<Words>(state);
      UNROLL for (int i = 0; i < WORDS; ++i) words.of[i] = shuffle_xor(words.of[i], step);
      state.merge(bit_cast<State>(words));
    }
  }
  return state;
}

// Over the threads that share a threadIdx.y, all of which get the result. The whole block must call it.
// There is one barrier, so two calls in succession need a `scratch` each.
template <class State>
DEVICE State reduce_row(State state, State (&scratch)[MAX_WAVES]) {
  state = reduce_wave(state, blockDim.x);
  if (blockDim.x <= WAVE) return state;

  const u32 waves = blockDim.x / WAVE, lane = threadIdx.x % WAVE;
  State* row = scratch + threadIdx.y * waves;
  if (lane == 0) row[threadIdx.x / WAVE] = state;
  __syncthreads();
  state = State::none();
  if (lane < waves) state = row[lane];
  return reduce_wave(state, WAVE);
}
