"""The large tier: tensors that the judging process never holds whole."""
