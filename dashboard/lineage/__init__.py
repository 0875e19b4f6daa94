"""Backports, reverts and relands."""
