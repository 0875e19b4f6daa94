from django.dispatch import Signal

triage_changed = Signal()
"""`pull`: something that its comment says was changed on the dashboard. Sent inside the transaction."""
