"""What the dashboard announces. All but the last are sent after their transaction has committed."""

from django.dispatch import Signal

run_queued = Signal()
"""`backend`: whose runners have something to claim."""

run_finished = Signal()
"""`run`: a Run with no attempt left in the queue."""

branch_updated = Signal()
"""`branch`, and `news`: the ids of the changes that came since it was last read, oldest first."""

touched_ops_wanted = Signal()
"""`check_id`: a check that waits to be told which ops its change touches."""

change_judged = Signal()
"""`change`: one of its checks has been brought up to date, and may still be pending.

Sent inside the transaction, so that what a receiver notes down is stored with the verdict or not at all.
"""
