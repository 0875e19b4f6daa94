class BadInput(Exception):
    """Something the user gave cannot be used. The message is one line that names the cause."""


class Stopped(Exception):
    """The caller asked for the run to end early."""
