"""A backup is a zip file: `manifest.json`, JSON lines for each table, the git mirrors and the sample."""
