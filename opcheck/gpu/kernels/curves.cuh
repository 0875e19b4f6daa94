// The activations x * P(x), where P rises from 0 to 1. They are numbered as in activations.py.
#pragma once
#include "numbers.cuh"

enum Curve : i64 { LOGISTIC, NORMAL, NORMAL_BY_TANH };

constexpr float TANH_GAIN = 0.7978845608f, TANH_CUBIC = 0.044715f;

// P and its slope. A forward pass leaves the slope unused, and the compiler drops it.
struct Share {
  float value, slope;
};

// The fast division gives 0 past 2^126, where the quotient is subnormal. The bound allows for that.
DEVICE Share logistic(float x) {
  const float value = __fdividef(1.0f, 1 + expf(-x));
  return {value, value * (1 - value)};
}

DEVICE float tanh_steepness(float x) { return TANH_GAIN * (1 + 3 * TANH_CUBIC * x * x); }

DEVICE Share share_of(i64 curve, float x) {
  if (curve == LOGISTIC) return logistic(x);
  if (curve == NORMAL) return {0.5f + 0.5f * erff(0.7071067812f * x), 0.3989422804f * expf(-0.5f * x * x)};
  // (1 + tanh u) / 2 is the logistic function of 2u, which takes one exponential and cancels nothing.
  const Share inner = logistic(2 * TANH_GAIN * x * (1 + TANH_CUBIC * x * x));
  return {inner.value, 2 * tanh_steepness(x) * inner.slope};
}

// The choice is made once for a pack, so that the elements' chains of arithmetic interleave.
template <class T, int V>
DEVICE void shares_of(i64 curve, const Pack<T, V>& x, Share (&shares)[V]) {
  if (curve == LOGISTIC) {
    UNROLL for (int i = 0; i < V; ++i) shares[i] = share_of(LOGISTIC, x[i]);
  } else if (curve == NORMAL) {
    UNROLL for (int i = 0; i < V; ++i) shares[i] = share_of(NORMAL, x[i]);
  } else {
    UNROLL for (int i = 0; i < V; ++i) shares[i] = share_of(NORMAL_BY_TANH, x[i]);
  }
}
