"""Prints each speed as a ratio to a peer's. Each of the modules can be run alone too."""

import bindings
import compiled_model
import generation
import interpreter
import properties
import python_operator
from timing import begin

if __name__ == "__main__":
    begin()
    # Whole processes come first: a child's peak memory starts at its parent's.
    for module in (generation, bindings, properties, interpreter, python_operator, compiled_model):
        module.main()
