"""`opwatch init`: a first adapter for an unknown framework, made of guesses that its oracles confirm."""
