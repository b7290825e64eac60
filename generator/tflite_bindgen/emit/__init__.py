"""From an API to the files of a package: lowering, rendering, and writing or checking."""
