"""Keeping an installation running: probes, metrics, retention, backups."""
