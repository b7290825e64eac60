"""Addresses, their bounds and their owners."""
