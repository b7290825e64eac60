"""Calls into C and back, under their contracts."""
