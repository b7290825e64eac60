"""The one place where the sweep's tests reach into a package for its contracts."""

import sys


def contract_of(function):
    package = sys.modules[function.__module__].package
    return package._declarations.functions[function].signature.contract
