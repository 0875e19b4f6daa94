"""The built-in adapters. Each runs in its framework's interpreter, and is never imported here."""

TARGETS = ("jax", "numpy", "paddle", "sample", "tinygrad", "torch")
