"""Reads and edits a model's file, for what a compiled model does not tell or cannot be told."""
