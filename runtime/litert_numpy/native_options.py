"""Turns `Options` into the library's `LiteRtOptions`."""

from __future__ import annotations

import dataclasses
import functools
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

import litert_c as lrt
from tflite_shared.errors import ArgumentError
from tflite_shared.paths import for_library

from .errors import check
from .options import CpuKernelMode, CpuOptions, GpuOptions, IntelOpenVinoOptions, Options

# A library reads the CPU's options under one of these names, and ignores the other.
_CPU_IDENTIFIERS = ("xnnpack", "cpu_options")


def build(
    options: Options,
    accelerators: int,
    profile: bool,
    weight_cache: str = "",
    loud: bool = False,
) -> lrt.LiteRtOptionsT:
    """Return the native options for one attempt to compile, on these accelerators.

    If `loud`, the model complains to stderr, as one that fails to compile cannot be asked.
    """
    native = lrt.LiteRtOptionsT()
    check(lrt.LiteRtCreateOptions(native), "creating options")
    check(lrt.LiteRtSetOptionsHardwareAccelerators(native, accelerators), "choosing accelerators")
    qualcomm = _vendors(options.qualcomm_options)
    qualcomm["qnn_backend"] = qualcomm.pop("backend")
    groups = {
        "runtime_options_string": {
            "error_reporter_mode": lrt.kLiteRtErrorReporterModeStderr
            if loud
            else lrt.kLiteRtErrorReporterModeBuffer,
            "enable_profiling": bool(profile),
        },
        **dict.fromkeys(_CPU_IDENTIFIERS, _cpu(options.cpu_options, weight_cache)),
        "gpu_options": _gpu(options.gpu_options),
        "qualcomm": qualcomm,
        "intel_openvino": _openvino(options.intel_openvino_options),
    }
    for identifier, settings in groups.items():
        _add(native, identifier, settings)
    return native


def _cpu(options: CpuOptions, cache: str) -> dict[str, Any]:
    threads, mode, flags = options.num_threads, options.kernel_mode, options.xnnpack_flags
    if operator.index(threads) >= 2**31 or operator.index(flags or 0) >= 2**32:
        raise ArgumentError(f"num_threads or xnnpack_flags is too large in {options}")
    # A negative number keeps the default, as in Google's package.
    return {
        "num_threads": threads if threads > 0 else None,
        # Every library knows the default, but not by the same name.
        "kernel_mode": CpuKernelMode(mode).name.lower() if mode and mode > 0 else None,
        "enable_ynnpack": bool(options.enable_ynnpack) or None,
        "flags": None if flags is None or flags < 0 else flags,
        "weight_cache_file_path": for_library(cache) or None,
    }


def _gpu(options: GpuOptions) -> dict[str, Any]:
    switches = {
        "enable_constant_tensors_sharing": options.constant_tensor_sharing,
        "enable_infinite_float_capping": options.infinite_float_capping,
        "benchmark_mode": options.benchmark_mode,
        "allow_src_quantized_fc_conv_ops": options.allow_src_quantized_fc_conv_ops,
        "hint_waiting_for_completion": options.hint_waiting_for_completion,
    }
    return {
        "precision": lrt.kLiteRtDelegatePrecisionFp32 if options.enforce_f32 else None,
        **{key: True for key, is_on in switches.items() if is_on},
    }


def _vendors(options: Any) -> dict[str, Any]:
    """Give each field of a vendor's options its declared type, as Google's package does.

    The library drops a whole group for a 1 in place of `true`, and reads -1 as 2**32 - 1.
    """
    settings: dict[str, Any] = {}
    for field in dataclasses.fields(options):
        name, value = field.name, getattr(options, field.name)
        if value is None or name == "configs_map":
            settings[name] = None
        elif field.type == bool | None:
            settings[name] = bool(value)
        elif name.endswith(("_dir", "_path")):
            settings[name] = for_library(value) or None
        elif field.type is str:
            settings[name] = os.fsdecode(value) or None
        elif name == "dump_tensor_ids":
            settings[name] = [_int32(name, each) for each in value]
        else:
            settings[name] = _int32(name, value) if value >= 0 else None
    return settings


def _int32(name: str, value: Any) -> int:
    if not -(2**31) <= (number := operator.index(value)) < 2**31:
        raise ArgumentError(f"{name} must fit 32 bits, and {number} does not")
    return number


def _openvino(options: IntelOpenVinoOptions) -> dict[str, Any]:
    settings = _vendors(options)
    settings["graph.0.graph_backend"] = settings.pop("graph_backend")
    for key, value in options.configs_map.items():
        if not (isinstance(key, str) and isinstance(value, str)):
            raise TypeError(f"configs_map maps str to str, not {key!r} to {value!r}")
        if not key.isprintable() or "=" in key:
            raise ArgumentError(f"a key of configs_map cannot hold a line break or a '=': {key!r}")
        settings[f"configs_map.{key}"] = value
    return settings


def _spell(value: Any) -> bytes:
    """Write a value in the library's dialect of TOML, which has no escapes."""
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, str | bytes):
        text = os.fsencode(value)
        if b"\n" in text or b"\0" in text:
            raise ArgumentError(f"an option cannot hold a line break or a NUL: {value!r}")
        return b'"%s"' % text
    if isinstance(value, Iterable):
        return b"[%s]" % b", ".join(_spell(str(each)) for each in value)
    return b"%d" % int(value)


@functools.cache
def _leave_to_python() -> lrt.Payload_destructor_Pointer:
    return lrt.Payload_destructor_Pointer(lambda payload: None)


def _add(native: lrt.LiteRtOptionsT, identifier: str, settings: Mapping[str, Any]) -> None:
    spelled = {key: _spell(value) for key, value in settings.items() if value is not None}
    if text := b"".join(b"%s = %s\n" % (os.fsencode(key), each) for key, each in spelled.items()):
        group, payload = lrt.LiteRtOpaqueOptionsT(), bytearray(text + b"\0")
        step = f"setting {identifier}"
        check(lrt.LiteRtCreateOpaqueOptions(identifier, payload, _leave_to_python(), group), step)
        check(lrt.LiteRtAddOpaqueOptions(native, group), step)
