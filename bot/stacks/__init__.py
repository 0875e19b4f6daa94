"""Publishing a split as a stack of draft pull requests."""
