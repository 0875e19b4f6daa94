"""What released main stored and offered, recorded at `8cc526f` by `record.py`."""
