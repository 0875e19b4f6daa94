"""Ops in which each element of the output follows from one element of each input.

- At a kink, any slope between those on its two sides is right. So is any share of the gradient at a tie of
  `maximum`.
- The sign of a zero counts in `neg`, `copysign` and arithmetic on tensors.
- Where a formula holds ∞ · 0, as that of `gelu` does at −∞, NaN and the limit are both right.
- A function may read a subnormal input as 0. JAX documents that it flushes them, so inputs in or near that
  range are unsupported there.
- With an infinity, `floor_divide` may follow Python or the floor of the quotient.
- Integers are never divided by 0, and their sums and products wrap around.
"""
