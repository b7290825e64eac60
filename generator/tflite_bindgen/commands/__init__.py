"""One module for each group of commands. Each function returns the exit status."""
