"""Holds a framework's operators against reference results."""
