"""From git to the database."""
