"""Scans, triage and splits that a request needs: a worker does them, a bounded few at a time, and last."""
