"""C's numbers, pointers, arrays and records."""
