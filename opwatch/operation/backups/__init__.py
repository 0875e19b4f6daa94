"""A backup is a zip file: `manifest.json`, a file of JSON lines for each table, and the git mirrors."""
