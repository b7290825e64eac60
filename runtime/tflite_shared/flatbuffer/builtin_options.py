"""A builtin operator's options, read from the model's file."""

from __future__ import annotations

from typing import Any

import numpy as np

from .option_fields import FIRST, SECOND
from .tables import Table


def builtin_options(node: Table) -> dict[str, Any]:
    """Return the options by the schema's names. An enum is its number."""
    for union, known in (("builtin_options", FIRST), ("builtin_options_2", SECOND)):
        fields = known.get(node.number(f"{union}_type"))
        if fields and (table := node.table(union, "Options")):
            specs = (each.partition(":") for each in fields.split())
            return {
                name: _value(table, slot, spec)
                for slot, (name, _, spec) in enumerate(specs)
                if spec
            }
    return {}


def _value(table: Table, slot: int, spec: str) -> Any:
    code, _, default = spec.partition("=")
    if code == "s":
        return table.text(slot)
    if code.startswith("*"):
        return table.array(slot, f"<{code[1:]}").tolist()
    if place := table.place(slot):
        return np.frombuffer(table.data, f"<{code}", 1, place).item()
    return np.array(float(default or 0)).astype(code).item()
