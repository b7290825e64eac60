"""The one place where the sweep's tests reach into a package for its contracts."""

import functools
import inspect
import sys

from tflite_ffi.memory.view import kind_of


def contract_of(function):
    package = sys.modules[function.__module__].package
    return package._declarations.functions[function].signature.contract


def parameters(function):
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    return {name: kind_of(function.__annotations__[name]) for name in names}


@functools.cache
def makers_of(package, record):
    """Return each exported function that gives such a record, and where; the simplest first."""
    found = []
    for name in package.__all__:
        function = getattr(package, name)
        if not (inspect.isfunction(function) and package.load().exports(name)):
            continue
        for use in contract_of(function).uses.values():
            if (use.frees_with or use.view_of) and use.name.startswith(("*", "return")):
                kind = kind_of(function.__annotations__[use.name.lstrip("*")])
                kind = kind.target if use.name[0] == "*" else kind
                if getattr(kind, "target", kind).name == record:
                    found.append((function, use.name.lstrip("*")))
    return sorted(found, key=lambda each: each[0].__code__.co_argcount)
