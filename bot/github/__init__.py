"""Talking to GitHub's REST API."""
