"""The pages that span changes."""
