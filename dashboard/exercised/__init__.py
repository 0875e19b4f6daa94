"""Proof that a change's code ran: what to watch for, and what the runs' traces say of it."""
