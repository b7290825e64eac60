"""What headers cannot say: a preset, and the contracts that it gives."""
