"""Who may read and do what: logins, personal tokens, groups, and the log of actions."""
