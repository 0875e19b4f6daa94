"""The child's side of a run. It is copied into the run's folder, and needs only Python 3.10 and NumPy."""
