"""Reading GitHub: webhooks, polling, and storing what they tell of a pull request."""
