"""The coverage pages."""
