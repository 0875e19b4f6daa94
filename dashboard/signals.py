"""What the dashboard announces. Each is sent after its transaction has committed."""

from django.dispatch import Signal

run_queued = Signal()
"""`backend`: whose runners have something to claim."""

run_finished = Signal()
"""`run`: a Run with no attempt left in the queue."""

branch_updated = Signal()
"""`branch`, and `news`: the ids of the changes that came since it was last read, oldest first."""
