"""Runs the kernels' own sources on a CPU, under AddressSanitizer."""
