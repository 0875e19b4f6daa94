"""Cases that are drawn at random from the ops' entries, and the search for those that fail."""
