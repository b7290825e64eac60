"""The Python name of everything in an API, by JavaCPP's rules."""
