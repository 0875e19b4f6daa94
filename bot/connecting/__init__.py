"""From no App to a live link: creating the App, choosing repositories, fetching them, going live."""
