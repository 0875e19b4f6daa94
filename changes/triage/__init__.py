"""Findings: what a reviewer should look at in a change."""
