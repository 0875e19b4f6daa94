"""From a change to its verdict."""
