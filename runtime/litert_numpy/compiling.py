"""Compiles a model, and finds out which accelerator took it."""

from __future__ import annotations

import copy
import dataclasses
import functools
import glob
import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

import litert_c as lrt
from tflite_shared.errors import ArgumentError, UnsupportedError
from tflite_shared.flatbuffer.model_file import damaged
from tflite_shared.options import HardwareAccelerator

from . import messages, native_options
from .environment import Environment, set_log_severity
from .errors import check, describe
from .operators import AddKernel
from .options import Options, check_groups

CPU, GPU, NPU = HardwareAccelerator.CPU, HardwareAccelerator.GPU, HardwareAccelerator.NPU
_SHARE_OF_GPU = r"[1-9]\d* operations will run on the GPU"


@dataclasses.dataclass(frozen=True)
class Acceleration:
    """Which accelerators run a model, and why the others do not. `str` says it in words.

    Get one from the `acceleration` of a `CompiledModel` or an `Interpreter`.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import CompiledModel
        >>> print(CompiledModel.from_buffer(tiny_models.add()).acceleration)
        The model runs on the CPU.
    """

    requested: HardwareAccelerator
    """Those that were allowed to."""
    used: HardwareAccelerator
    """Those that run some of it."""
    reasons: Mapping[HardwareAccelerator, str]
    """For each that was tried and did not take the whole model, why not."""
    gpu_precision: str | None = None
    """If a GPU is used: "float32", or "float16" if that is allowed, though a device may lack it."""

    def __str__(self) -> str:
        names = (str(each.name) for each in (NPU, GPU, CPU) if each & self.used)
        precision = f" The GPU computes in {self.gpu_precision}." if self.gpu_precision else ""
        why = "".join(f" Not all on the {key.name}: {text}" for key, text in self.reasons.items())
        return f"The model runs on the {' and the '.join(names)}.{precision}{why}"


class Variant(NamedTuple):
    """A model as it is handed to the library."""

    content: memoryview
    kernels: Mapping[str, AddKernel]
    """Its Python operators, by name."""
    node_numbers: list[list[int | None]]
    """For each node of each subgraph, its number in the file, or None if it was added."""
    may_use_cpu: bool
    signatures: list[int]
    """For each subgraph that is to be run, the number of its signature."""


class Compiled(NamedTuple):
    environment: lrt.LiteRtEnvironmentT
    model: lrt.LiteRtModelT
    handle: lrt.LiteRtCompiledModelT
    variant: Variant
    acceleration: Acceleration
    is_fully_accelerated: bool


def load_model(
    environment: lrt.LiteRtEnvironmentT, content: memoryview, name: str
) -> lrt.LiteRtModelT:
    model, library = lrt.LiteRtModelT(), lrt.load()
    try:
        status = lrt.LiteRtCreateModelFromBuffer(environment, content, len(content), model)
    except lrt.IncompatibleLibraryError as error:  # before 2.1.6 it took no environment
        raise UnsupportedError(
            f"litert_numpy cannot load a model with {library.description}, which is {library.fit}; "
            "it needs the library of LiteRT 2.1.6 or later"
        ) from error
    if status == lrt.kLiteRtStatusErrorUnsupported:
        raise UnsupportedError(
            "LiteRT loads no model with variable, variant or intermediate tensors, such as an "
            "LSTM's, with more than 8 dimensions, or with a type that it lacks; use tflite_numpy"
        )
    if status:
        raise damaged(name, "LiteRT refuses it; if it is whole, tflite_numpy may run it")
    return model


class _Attempt(NamedTuple):
    accelerators: HardwareAccelerator
    variant: Variant
    status: int
    environment: lrt.LiteRtEnvironmentT
    model: lrt.LiteRtModelT
    handle: lrt.LiteRtCompiledModelT


class Compiler:
    """Compiles a model on the best of the requested accelerators that take it."""

    def __init__(self, environment: Environment, options: Options, profile: bool) -> None:
        check_groups(options)
        self._environment, self._options, self._profile = (
            environment,
            copy.deepcopy(options),
            profile,
        )
        self.requested = requested = HardwareAccelerator(options.hardware_accelerators)
        if not 0 < requested <= CPU | GPU | NPU:
            raise ArgumentError(f"hardware_accel must be CPU, GPU or NPU, not {int(requested)}")
        self.has_threads = requested != CPU or options.cpu_options.num_threads > 1
        if requested & GPU and options.gpu_options.constant_tensor_sharing:
            folder = glob.escape(os.fspath(environment.options.runtime_path or "."))
            for plug_in in glob.glob(os.path.join(folder, "*WebGpuAccelerator.*")):
                raise UnsupportedError(
                    f"constant_tensor_sharing makes {plug_in} crash on any model"
                )

    def compile(self, variant_for: Callable[[bool, bool], Variant], is_sparse: bool) -> Compiled:
        """`variant_for` takes whether the CPU may be used, and whether to unpack sparse weights."""
        requested, variant_for = self.requested, functools.cache(variant_for)

        def attempt(accelerators: HardwareAccelerator) -> _Attempt:
            # The GPU lacks DENSIFY, and computes wrong results if it leaves that to the CPU.
            dense = is_sparse and bool(accelerators & GPU)
            return self._attempt(accelerators, variant_for(bool(accelerators & CPU), dense))

        # The library does not tell who took what, but a device alone takes all or fails.
        failed: list[_Attempt] = []
        for device in (each for each in (NPU, GPU) if each & requested):
            if not (alone := attempt(device)).status:
                return self._finish(alone, device, self._reasons(failed))
            failed.append(alone)
        if requested not in (CPU, GPU, NPU) and not (mixed := attempt(requested)).status:
            used, message = requested & CPU or requested, messages.reported(mixed.handle)
            if re.search(_SHARE_OF_GPU, message):
                used |= GPU
            return self._finish(mixed, used, self._reasons(failed, of_gpu=message))
        if not requested & CPU:
            reasons = self._reasons(failed).items()
            raise RuntimeError(
                " ".join(f"The {key.name} cannot run the model: {why}" for key, why in reasons)
            )
        if (last := attempt(CPU)).status:
            reason = self._log_of(last)
            if last.status == lrt.kLiteRtStatusErrorUnsupported and not reason:
                reason = "this library lacks what an option asks for, such as YNNPACK"
            raise RuntimeError(describe(last.status, "compiling for the CPU", reason))
        return self._finish(last, CPU, self._reasons(failed))

    def _attempt(self, accelerators: HardwareAccelerator, variant: Variant) -> _Attempt:
        once = functools.partial(self._compile_once, accelerators, variant)
        cpu = self._options.cpu_options
        if not (cpu.xnnpack_weight_cache_path and accelerators & CPU):
            return once("")
        from . import weight_cache  # its standard modules would add over 10 ms to every start

        # What XNNPACK packs depends on these, and on what a device leaves to it.
        choices = repr((accelerators, cpu.kernel_mode, cpu.xnnpack_flags, cpu.enable_ynnpack))
        path = os.fsdecode(cpu.xnnpack_weight_cache_path)
        return weight_cache.compile_with(path, variant.content, choices, once)

    def _compile_once(
        self, accelerators: HardwareAccelerator, variant: Variant, cache: str
    ) -> _Attempt:
        environment = self._environment._native(accelerators)
        set_log_severity(self._environment._severity)
        model = load_model(environment, variant.content, "the model")
        handle = lrt.LiteRtCompiledModelT()
        options = native_options.build(self._options, accelerators, self._profile, cache)
        for name, add_kernel in variant.kernels.items():
            add_kernel(options, name)
        status = lrt.LiteRtCreateCompiledModel(environment, model, options, handle)
        return _Attempt(accelerators, variant, status, environment, model, handle)

    def _finish(
        self, done: _Attempt, used: HardwareAccelerator, reasons: Mapping[HardwareAccelerator, str]
    ) -> Compiled:
        messages.reported(done.handle)  # so that no later error carries them
        answer, precision = np.zeros(1, np.bool_), None
        if used & GPU:
            precision = "float32" if self._options.gpu_options.enforce_f32 else "float16"
        check(lrt.LiteRtCompiledModelIsFullyAccelerated(done.handle, answer), "acceleration")
        acceleration = Acceleration(self.requested, used, reasons, precision)
        natives = done.environment, done.model, done.handle
        return Compiled(*natives, done.variant, acceleration, bool(answer[0]))

    def _reasons(self, failed: list[_Attempt], of_gpu: str = "") -> dict[HardwareAccelerator, str]:
        return {
            each.accelerators: (each.accelerators == GPU and of_gpu) or self._why_not(each).strip()
            for each in failed
        }

    def _why_not(self, attempt: _Attempt) -> str:
        options, reason = self._environment.options, self._log_of(attempt)
        if attempt.accelerators == NPU:
            found = options.dispatch_library_path or "no folder"
            return f"it needs its vendor's driver and libraries (looked in {found}). {reason}"
        if re.search("initialize WebGPU environment|No adapters", reason):
            return f"there is no usable driver (Vulkan, Metal or Direct3D 12). {reason}"
        if attempt.status == lrt.kLiteRtStatusErrorCompilation and "not supported" not in reason:
            where = f"is its library in runtime_path, {options.runtime_path}?"
            return f"no GPU accelerator offered to take it; {where} {reason}"
        return describe(attempt.status, "compiling", reason)

    def _log_of(self, attempt: _Attempt) -> str:
        from . import rehearsal  # `subprocess` would add about 4 ms to every start

        return rehearsal.log_of_compiling(
            attempt.variant.content,
            list(attempt.variant.kernels),
            self._environment.options,
            self._options,
            attempt.accelerators,
        )
