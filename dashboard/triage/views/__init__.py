"""The inbox, the follow-ups, and a change's triage."""
