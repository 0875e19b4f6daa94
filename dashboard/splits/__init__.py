"""Huge changes as stacks of parts."""
