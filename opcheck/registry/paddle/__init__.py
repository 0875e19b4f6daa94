"""The scanner for PaddlePaddle."""
