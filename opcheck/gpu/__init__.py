"""The reference kernels for CUDA and ROCm. docs/gpu.md describes them."""
