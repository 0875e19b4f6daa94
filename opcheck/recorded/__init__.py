"""Calls recorded from a framework, their variations, and the checks that need no oracle."""
