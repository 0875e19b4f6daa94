// GELU and SiLU of `gate`, and with `up` as a factor GeGLU and SwiGLU. Without one, `up` is null.
#include "curves.cuh"
#include "walk.cuh"

template <class T, int V>
KERNEL(TILE_THREADS) activate(Tiles tiles, const T* __restrict__ gate, const T* __restrict__ up,
                              T* __restrict__ out, i64 curve) {
  for (Walk<V> walk(tiles); walk; ++walk) {
    const auto x = load<V>(gate + walk.at);
    float values[V];
    load_or(1, up, walk.at, values);
    Share shares[V];
    shares_of(curve, x, shares);
    UNROLL for (int i = 0; i < V; ++i) values[i] *= x[i] * shares[i].value;
    store(out + walk.at, values);
  }
}

// The activation is computed again, which costs less than reading it would.
template <class T, int V>
KERNEL(TILE_THREADS) activate_backward(Tiles tiles, const T* __restrict__ upstream, const T* __restrict__ gate,
                                       const T* __restrict__ up, T* __restrict__ gate_gradient,
                                       T* __restrict__ up_gradient, i64 curve) {
  for (Walk<V> walk(tiles); walk; ++walk) {
    const auto x = load<V>(gate + walk.at), pull = load<V>(upstream + walk.at);
    float by_gate[V], by_up[V];
    load_or(1, up, walk.at, by_gate);
    Share shares[V];
    shares_of(curve, x, shares);
    UNROLL for (int i = 0; i < V; ++i) {
      by_gate[i] *= pull[i] * fmaf(x[i], shares[i].slope, shares[i].value);
      by_up[i] = pull[i] * (x[i] * shares[i].value);
    }
    store(gate_gradient + walk.at, by_gate);
    if (up) store(up_gradient + walk.at, by_up);
  }
}

// S as ops/elementwise/gelu.py defines it: of the output, or with an `upstream` of the two gradients.
template <class F>
KERNEL(TILE_THREADS) activation_scales(Tiles tiles, const F* upstream, const F* gate, const F* up, i64 curve,
                                       F* main, F* by_up) {
  constexpr F FLUSHED = 0x1p-100f, SATURATED = 8;
  for (Walk<1> walk(tiles); walk; ++walk) {
    const F x = gate[walk.at], size = fabsf(x), factor = up ? fabsf(up[walk.at]) : 1;
    const Share share = share_of(curve, x);
    const F of_value = curve == LOGISTIC ? share.value * (1 + fmaxf(-x, 0.0f)) + FLUSHED : 1;
    const F of_slope = curve == LOGISTIC  ? of_value
                       : curve == NORMAL  ? share.slope * (1 + x * x)
                       : size < SATURATED ? tanh_steepness(x)
                                          : 0;
    const F force = upstream ? fabsf(upstream[walk.at]) : 1;
    main[walk.at] = force * factor * (upstream ? of_value + size * of_slope : size * of_value);
    if (by_up) by_up[walk.at] = force * size * of_value;
  }
}
