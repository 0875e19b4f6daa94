"""Normalizations.

- `layer_norm` and `rms_norm` normalize the axes from `axis` (negative) on, and `weight` has their shape.
- Those two, plain or fused, may also return the `mean`, `variance` or `rstd` that they save: flat, one value
  a row, in float32 or float64. What is returned is checked.
- `momentum` is the new statistic's share, as in PyTorch. An adapter returns `running_var`, corrected by n /
  (n − 1), or `biased_running_var`, as Paddle's does.
- A norm over one element must give its bias, unless it is fused.
"""
