"""Splitting a huge change into a stack of parts. `splitting.split_change` is the way in."""
