"""What models share: the accelerators, and where their libraries are."""

from __future__ import annotations

import dataclasses
import glob
import os
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import litert_c as lrt
from tflite_shared.paths import for_library

from .errors import check
from .hardware_accelerator import HardwareAccelerator

if TYPE_CHECKING:
    from typing_extensions import Self

Folder = str | os.PathLike[str]
"""A folder's path."""
INFORMATIVE, ERRORS, SILENT = 1, 3, 4
"""Values of the library's `LiteRtLogSeverity`, which no public header declares."""


@dataclasses.dataclass(frozen=True)
class EnvironmentOptions:
    """Where the library looks for its plug-ins. An empty path means those that came with it."""

    runtime_path: Folder | None = None
    """The folder of the GPU accelerator."""
    compiler_plugin_path: Folder = ""
    """The folder of an NPU's compiler."""
    dispatch_library_path: Folder = ""
    """The folder of an NPU's runtime."""
    compiler_cache_dir: Folder = ""
    """Where to keep models that were compiled for an NPU; empty for nowhere."""
    verbose: bool = False
    """Let the library log to stderr. It has one log, so the latest model decides for all."""


def create_native(
    settings: Mapping[lrt.LiteRtEnvOptionTag, int | Folder],
) -> lrt.LiteRtEnvironmentT:
    options = lrt.LiteRtEnvOption.array(len(settings))
    for index, (tag, value) in enumerate(settings.items()):
        option = options[index]
        option.tag = tag
        if isinstance(value, int):
            option.value.type, option.value.int_value = lrt.kLiteRtAnyTypeInt, value
        else:
            option.value.type, option.value.str_value = lrt.kLiteRtAnyTypeString, for_library(value)
    native = lrt.LiteRtEnvironmentT()
    check(lrt.LiteRtCreateEnvironment(len(settings), options, native), "creating an environment")
    return native


def set_log_severity(severity: int) -> None:
    """Most libraries export no logger, but a new environment sets it for the whole process."""
    create_native(
        {
            lrt.kLiteRtEnvOptionTagMinLoggerSeverity: severity,
            lrt.kLiteRtEnvOptionTagAutoRegisterAccelerators: 0,
        }
    ).close()


def _with_defaults(options: EnvironmentOptions) -> EnvironmentOptions:
    for name, value in vars(options).items():
        if value and name != "verbose" and not isinstance(value, str | os.PathLike):
            raise TypeError(f"{name} takes a folder's path, not {value!r}")
    home = os.path.dirname(lrt.load().path) or "."

    def first(*patterns: str) -> str:
        vendors = os.path.join(glob.escape(home), "vendors", "")
        found = (each for pattern in patterns for each in sorted(glob.glob(vendors + pattern)))
        return next(map(os.path.dirname, found), "")

    dispatch = options.dispatch_library_path or first("*/dispatch/*LiteRtDispatch*")
    # A model must be compiled and run by the same vendor.
    vendors = (os.path.basename(os.path.dirname(os.path.normpath(dispatch))) or "*", "*")
    compilers = (f"{vendor}/compiler/*LiteRtCompilerPlugin*" for vendor in vendors)
    return dataclasses.replace(
        options,
        runtime_path=options.runtime_path or home,
        dispatch_library_path=dispatch,
        compiler_plugin_path=options.compiler_plugin_path or first(*compilers),
    )


class Environment:
    """Lets models share a device, and so each other's buffers.

    Get one from `create`, or from a model's `environment`. The end of a `with` block closes it.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import CompiledModel, Environment
        >>> with Environment.create() as shared:
        ...     model = CompiledModel.from_buffer(tiny_models.add(), environment=shared)
        >>> model
        <CompiledModel, closed>
    """

    def __init__(self, options: EnvironmentOptions) -> None:
        """Internal. Use `create`."""
        self._options = _with_defaults(options)
        self._lock = threading.RLock()
        self._closed = False
        self._natives: dict[bool, lrt.LiteRtEnvironmentT] = {}
        self._closers: list[weakref.WeakMethod[Callable[[str], None]]] = []

    @classmethod
    def create(
        cls,
        options: EnvironmentOptions | Folder | None = None,
        *,
        runtime_path: Folder | None = None,
        compiler_plugin_path: Folder = "",
        dispatch_library_path: Folder = "",
        compiler_cache_dir: Folder = "",
        verbose: bool = False,
    ) -> Environment:
        """Make an environment, from `EnvironmentOptions` or from its fields as keywords.

        Args:
            options: All the settings; or a path, which stands for `runtime_path`.
            runtime_path: The folder of the GPU accelerator; None is the library's own.
            compiler_plugin_path: The folder of an NPU's compiler; "" looks beside the library.
            dispatch_library_path: The folder of an NPU's runtime; "" looks beside the library.
            compiler_cache_dir: Where to keep models that were compiled for an NPU; "" is nowhere.
            verbose: Whether the library logs to stderr. The latest model decides for all.

        Returns:
            An environment for `CompiledModel.from_file`.

        Raises:
            ValueError: `options` comes with a keyword that it has already.
            TypeError: `options` is of another class, or a folder is no path.
        """
        if isinstance(options, str | os.PathLike):
            if runtime_path is not None:
                raise ValueError("runtime_path was provided twice.")
            options, runtime_path = None, options
        if not isinstance(options, EnvironmentOptions | None):
            raise TypeError(f"options takes litert_numpy's EnvironmentOptions, not {options!r}")
        keywords = EnvironmentOptions(
            runtime_path, compiler_plugin_path, dispatch_library_path, compiler_cache_dir, verbose
        )
        if options is not None and keywords != EnvironmentOptions():
            raise ValueError("Pass either options or environment path shortcuts.")
        return cls(options or keywords)

    @property
    def options(self) -> EnvironmentOptions:
        """The options, with the folders that were found filled in."""
        return self._options

    @property
    def capsule(self) -> lrt.LiteRtEnvironmentT:
        """The native environment with every accelerator, for `litert_c`.

        Raises:
            ClosedError: The environment is closed.
        """
        return self._native(~HardwareAccelerator.CPU)

    def close(self) -> None:
        """Close the environment, and the models that use it."""
        for reference in self._closers:
            if close_model := reference():
                close_model("its environment was closed")
        with self._lock:
            self._closed, self._natives = True, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _severity(self) -> int:
        return INFORMATIVE if self._options.verbose else SILENT

    def _native(self, accelerators: int) -> lrt.LiteRtEnvironmentT:
        """The CPU has one to itself, which spares its models the loading of other accelerators."""
        only_cpu, options = accelerators == HardwareAccelerator.CPU, self._options
        with self._lock:
            if self._closed:
                raise lrt.ClosedError("this environment is closed")
            if only_cpu not in self._natives:
                settings: dict[lrt.LiteRtEnvOptionTag, int | Folder] = {
                    lrt.kLiteRtEnvOptionTagMinLoggerSeverity: self._severity
                }
                folders = {
                    lrt.kLiteRtEnvOptionTagRuntimeLibraryDir: options.runtime_path,
                    lrt.kLiteRtEnvOptionTagCompilerPluginLibraryDir: options.compiler_plugin_path,
                    lrt.kLiteRtEnvOptionTagDispatchLibraryDir: options.dispatch_library_path,
                    lrt.kLiteRtEnvOptionTagCompilerCacheDir: options.compiler_cache_dir,
                }
                if only_cpu:
                    settings[lrt.kLiteRtEnvOptionTagAutoRegisterAccelerators] = accelerators
                else:
                    settings.update({tag: path for tag, path in folders.items() if path})
                self._natives[only_cpu] = create_native(settings)
            return self._natives[only_cpu]

    def _close_with_it(self, close_model: Callable[[str], None]) -> None:
        with self._lock:
            self._closers = [each for each in self._closers if each()]
            self._closers.append(weakref.WeakMethod(close_model))
