"""Ops in which each element of the output follows from one element of each input."""
