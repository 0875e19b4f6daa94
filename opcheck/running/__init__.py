"""Running cases on a framework: its process, large tensors, timing and repro scripts."""
