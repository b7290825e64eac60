"""Errors, paths, TOML and Markdown: nothing about C."""
