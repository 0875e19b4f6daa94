"""What spans many changes: trunk's health, the grid, trends, comparisons, flakiness and search."""
