"""The GitHub Action: `opwatch check` on a workflow's event. `action.yml` starts it."""
