"""The large and model tiers: tensors that the judging process never holds whole."""
