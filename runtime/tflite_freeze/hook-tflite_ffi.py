"""Adds the modules, which are imported by name, and the library of each generated package."""

from typing import Any

from PyInstaller.utils.hooks import collect_submodules

from tflite_freeze.collecting import add_library


def hook(api: Any) -> None:
    for module in sorted(api.module_graph.get_code_using("tflite_ffi")):
        package, _, name = module.rpartition(".")
        if package and name.startswith("_bindings"):  # it gets a suffix if C has that name
            api.add_imports(*collect_submodules(package))
            add_library(api, module)
