"""Reductions, scans and sorting.

- An `axis` is an integer, a list of them, or None for all. `squared_l2_norm` gives a 0-d tensor.
- Among equal elements any index is right, unless `argsort` is asked to be stable. They may share a gradient
  in any way that keeps its total. Paddle's `max` and `min` give each tie the whole gradient by design, so
  those cases are unsupported there.
- A NaN is the maximum, the minimum and the median of its row, and sorts last. Either zero may stand for the
  other.
- A sum or product of integers may have the input's type, int32 or int64, but no narrower one. Indices are
  int32 or int64, and are checked where a framework returns them.
- `median` is the lower of the two middle elements. An extreme, median or quantile of no elements has no case,
  nor has an empty list of axes.
"""
