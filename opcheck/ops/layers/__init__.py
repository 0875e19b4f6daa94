"""Convolutions, pooling, losses and linear algebra.

- Ceil mode drops a window that would start past the input. Paddle's keeps it, and such a call is unsupported
  there.
- Linear interpolation may give anything beside an infinity, and uint8 may be off by 1. Nearest modes are not
  run where the rounding of the scale picks the element.
- A mean over no labels may be NaN or 0. `binary_cross_entropy` may hold a logarithm above −100, or not.
- `cosine_similarity` may hold each norm above eps, or their product.
- `trace` and `einsum` may widen an integer type.
"""
