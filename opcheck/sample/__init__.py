"""minigrad, a small NumPy framework with a generated git history, to try Opwatch and test the suite."""

from opcheck.sample.history import create_history, create_project

__all__ = ["create_history", "create_project"]
