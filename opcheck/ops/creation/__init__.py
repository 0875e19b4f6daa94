"""Ops that make a tensor, or change its type.

- A cast is filed under the type being tested, and goes into that type unless it is named `to-TYPE` or
  `all-patterns`. It keeps the sign of a zero.
- A float that is cast to an integer fits it. An integer wraps around in a narrower one.
- `full_batch_size_like` takes its first size from `x`.
- `uniform` is on [`low`, `high`). For it and `gaussian`, the same seed must give the same draws.
"""
