"""A package's library, and the names that it binds there."""
