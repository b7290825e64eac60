"""The module `objects` of a package, by rule from the contracts. docs/objects.md has the rules."""
