"""Reads and edits a model's file, for what a runtime does not tell or cannot be told."""
