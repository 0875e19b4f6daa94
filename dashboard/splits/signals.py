from django.dispatch import Signal

stack_changed = Signal()
"""`change`: its parts were edited or mended, or more is known of them. Sent inside the transaction."""
