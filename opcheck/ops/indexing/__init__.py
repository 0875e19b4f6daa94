"""Ops that select, move and arrange elements.

- Moving data keeps the sign of a zero. Of two writes to one place either may win, and no gradient is asked
  there.
- The `key` of `getitem` and `setitem` is a subscript as JSON, which `subscripts.py` describes. None has an
  integer apart from a tensor, since PyTorch and NumPy then order the axes differently.
- `shape` gives int32 or int64. `one_hot` may also give float32 or float64.
"""
