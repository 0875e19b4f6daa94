"""What each built-in target adds for recorded calls. A file here runs in its target's namespace.

Any adapter may define the same names. Only RECORD is required.

- `RECORD`: the public modules and classes whose functions are recorded.
- `LAYERS`: modules whose classes' examples are run too.
- `EXAMPLE_IMPORTS`: code that every example takes for granted.
- `DEFINED_IN`: by package, how the `module.name` of a function that may be called begins. By default it may
  be anywhere in that package.
- `TENSOR`: the class of all tensors, if it is wider than what `to_tensor` gives.
- `FORKS`: whether the loaded framework may be forked. By default it is, on a CPU, if it has one thread.
- `seed(number)` seeds the library's generator. NumPy's and Python's are seeded anyway.
- `layout_of(tensor)` and `in_layout(tensor, layout)` are for sparse tensors. The dense layout is empty.
- `dispatched()` is a context manager, whose list names the kernels that ran inside it.
"""
