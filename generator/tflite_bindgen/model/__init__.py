"""The IR, its file and its indexes: C's facts, with no Python names."""
