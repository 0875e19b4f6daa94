// The gradients of sums, products and exponentials, each with its S as the oracles in ops/ define it.
// They are for judging, so they are plain code, in float32.
#include "functions.cuh"
#include "walk.cuh"

// factor * upstream * other, where an element of `upstream` serves `run` of the input's. `other` may be null.
template <class F>
KERNEL(TILE_THREADS) product_gradient(Tiles tiles, const F* upstream, i64 run, const F* other, F factor,
                                      F* gradient, F* scales) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const F value = factor * upstream[walk.at / run] * (other ? other[walk.at] : 1);
    gradient[walk.at] = value;
    scales[walk.at] = fabsf(value);
  }
}

// Logit is flat outside [low, high].
template <class F>
KERNEL(TILE_THREADS) unary_gradient(Tiles tiles, const F* upstream, const F* x, i64 function, F low, F high,
                                    F* gradient, F* scales) {
  for (Walk<1> walk(tiles); walk; ++walk) {
    const F argument = x[walk.at], pull = upstream[walk.at];
    if (function == LOGIT) {
      const F value = argument < low || argument > high ? 0 : pull / (argument * (1 - argument));
      gradient[walk.at] = value;
      scales[walk.at] = fabsf(value);
    } else {
      const F slope = expf(argument);
      gradient[walk.at] = pull * slope;
      scales[walk.at] = fabsf(pull) * ((function == EXPM1) + slope * (1 + fabsf(argument)));
    }
  }
}
