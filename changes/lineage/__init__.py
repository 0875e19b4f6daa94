"""Backports, reverts and relands: what one change is to another."""
