"""Turns a failing case into a short script that needs only the framework."""
