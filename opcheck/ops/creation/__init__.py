"""Ops that make a tensor, or change its type."""
