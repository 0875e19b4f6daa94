"""The framework's side of recording calls and making them again."""
