"""Pinned sources, fetching, and the recorded API of each release."""
