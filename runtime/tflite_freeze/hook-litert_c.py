"""Adds the accelerators and the NPUs' plug-ins, which LiteRT loads from beside its library."""

from typing import Any

from tflite_freeze.collecting import add_plug_ins


def hook(api: Any) -> None:
    add_plug_ins(api, "litert_c._bindings", ["*LiteRt*Accelerator.*", "vendors/*/*/*LiteRt*"])
