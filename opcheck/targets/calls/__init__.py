"""What each built-in target adds for recorded calls. A file here runs in its target's namespace."""
