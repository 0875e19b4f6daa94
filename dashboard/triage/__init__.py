"""Findings, review state, follow-ups and the inbox."""
