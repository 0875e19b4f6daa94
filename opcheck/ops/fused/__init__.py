"""The fused ops, and the others that language models are made of."""
