"""Loads a model, compiles it, and finds out which accelerator took it."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

import litert_c as lrt

from . import messages
from .environment import ERRORS, Environment, set_log_severity
from .errors import ArgumentError, check, describe
from .hardware_accelerator import HardwareAccelerator
from .storage import DEVICE_LOCK

CPU, GPU, NPU = HardwareAccelerator.CPU, HardwareAccelerator.GPU, HardwareAccelerator.NPU
Source = str | bytes
"""A model's path, or its content."""
_SHARE_OF_GPU = re.compile(r"[1-9]\d* operations will run on the GPU")


@dataclasses.dataclass(frozen=True)
class Acceleration:
    """Which accelerators run a model, and why the others do not."""

    requested: HardwareAccelerator
    """Those that were allowed to."""
    used: HardwareAccelerator
    """Those that run some of it."""
    reasons: Mapping[HardwareAccelerator, str]
    """For each that was tried and did not take the whole model, why not."""

    def __str__(self) -> str:
        why = "".join(f" Not all on the {key.name}: {text}" for key, text in self.reasons.items())
        return f"The model runs on the {_names(self.used)}.{why}"


class Compiled(NamedTuple):
    """The native objects of one compiled model."""

    environment: lrt.LiteRtEnvironmentT
    model: lrt.LiteRtModelT
    handle: lrt.LiteRtCompiledModelT


class _Attempt(NamedTuple):
    compiled: Compiled | None
    status: int
    message: str


def _names(accelerators: HardwareAccelerator) -> str:
    return " and the ".join(str(each.name) for each in (NPU, GPU, CPU) if each & accelerators)


def is_fully_accelerated(handle: lrt.LiteRtCompiledModelT) -> bool:
    answer = np.zeros(1, np.bool_)
    check(lrt.LiteRtCompiledModelIsFullyAccelerated(handle, answer), "is_fully_accelerated")
    return bool(answer[0])


class Compiler:
    """Compiles one model, on the best of the accelerators that take it."""

    def __init__(
        self,
        source: Source,
        environment: Environment,
        options_for: Callable[[int], lrt.LiteRtOptionsT],
        runs_python: bool,
    ) -> None:
        self._source, self._environment, self._options_for = source, environment, options_for
        self._runs_python = runs_python

    def compile(self, requested: HardwareAccelerator) -> tuple[Compiled, Acceleration]:
        if not 0 < requested <= CPU | GPU | NPU:
            raise ArgumentError(f"hardware_accel must be CPU, GPU or NPU, not {int(requested)}")
        if requested == CPU:
            return self._on_cpu(), Acceleration(requested, CPU, {})
        with DEVICE_LOCK:
            return self._on_devices(requested)

    def _on_cpu(self) -> Compiled:
        attempt = self._attempt(CPU)
        if attempt.compiled is None:
            raise RuntimeError(describe(attempt.status, "compiling for the CPU", attempt.message))
        return attempt.compiled

    def _on_devices(self, requested: HardwareAccelerator) -> tuple[Compiled, Acceleration]:
        # The library does not tell who took what, but an accelerator alone takes all or fails.
        reasons: dict[HardwareAccelerator, str] = {}
        for device in (each for each in (NPU, GPU) if each & requested):
            attempt = self._attempt(device)
            if attempt.compiled:
                return attempt.compiled, Acceleration(requested, device, reasons)
            reasons[device] = self._why_not(device, attempt)
        if requested not in (GPU, NPU) and (attempt := self._attempt(requested)).compiled:
            used = requested & CPU or requested
            if _SHARE_OF_GPU.search(" ".join([attempt.message, *reasons.values()])):
                used |= GPU
            return attempt.compiled, Acceleration(requested, used, reasons)
        if requested & CPU:
            return self._on_cpu(), Acceleration(requested, CPU, reasons)
        raise RuntimeError(
            " ".join(f"The {key.name} cannot run the model: {why}" for key, why in reasons.items())
        )

    def _why_not(self, device: HardwareAccelerator, attempt: _Attempt) -> str:
        options, reason = self._environment.options, attempt.message
        if device == NPU:
            found = options.dispatch_library_path or "no folder"
            return f"it needs its vendor's driver and libraries (looked in {found}). {reason}"
        if re.search("initialize WebGPU environment|No adapters", reason):
            return f"there is no usable driver (Vulkan, Metal or Direct3D 12). {reason}"
        folder = options.runtime_path or "."
        if not os.path.isdir(folder) or not any("Accelerator" in f for f in os.listdir(folder)):
            return f"there is no accelerator library in {folder}; see runtime_path. {reason}"
        return describe(attempt.status, "compiling", reason)

    def _attempt(self, accelerators: HardwareAccelerator) -> _Attempt:
        once = functools.partial(self._compile_once, accelerators)
        # What another thread or an operator writes to stderr must not be lost.
        echo = self._environment.options.verbose or self._runs_python
        echo = echo or not messages.is_only_thread()
        # A GPU's libraries log past the logger, so nothing but redirecting keeps them quiet.
        if accelerators == CPU or echo:
            attempt = once(self._environment._severity)
        else:
            attempt, _ = messages.overhear(lambda: once(self._environment._severity), echo=False)
        if attempt.compiled:
            return attempt
        # The reason went only to the log, so fail once more and listen.
        try:
            attempt, log = messages.overhear(lambda: once(ERRORS), echo=echo)
        finally:
            set_log_severity(self._environment._severity)
        if attempt.status and attempt.message:
            raise ArgumentError(f"{attempt.message} {messages.complaints(log)}".strip())
        return attempt if attempt.compiled else attempt._replace(message=messages.complaints(log))

    def _compile_once(self, accelerators: HardwareAccelerator, severity: int) -> _Attempt:
        """A failure has a message only if the model itself is at fault."""
        environment, source = self._environment._native(accelerators), self._source
        set_log_severity(severity)
        model, handle = lrt.LiteRtModelT(), lrt.LiteRtCompiledModelT()
        if isinstance(source, bytes):
            status = lrt.LiteRtCreateModelFromBuffer(environment, source, len(source), model)
            name = f"buffer: its {len(source)} bytes are"
        elif os.path.isfile(source):
            status = lrt.LiteRtCreateModelFromFile(environment, os.fsencode(source), model)
            name = f"file: {source!r} ({os.path.getsize(source)} bytes) is"
        else:
            raise ArgumentError(f"Failed to load model from file: there is no file {source!r}")
        if status:
            return _Attempt(None, status, f"Failed to load model from {name} not a whole model.")
        options = self._options_for(int(accelerators))
        if status := lrt.LiteRtCreateCompiledModel(environment, model, options, handle):
            return _Attempt(None, status, "")
        return _Attempt(Compiled(environment, model, handle), status, messages.reported(handle))
