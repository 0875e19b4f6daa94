"""What the bot writes: the comment, the check run and labels."""
