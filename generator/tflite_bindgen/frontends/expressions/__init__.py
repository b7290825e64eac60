"""Tokens, with their macros expanded, to the IR's expressions."""
