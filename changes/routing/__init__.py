"""Labels for a change, and who might review it."""
