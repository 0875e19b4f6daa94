"""Ops that select, move and arrange elements."""
