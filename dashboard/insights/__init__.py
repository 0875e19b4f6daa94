"""Results across changes: what is broken now, trends, comparisons."""
