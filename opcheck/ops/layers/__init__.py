"""Convolutions, pooling, losses and linear algebra."""
