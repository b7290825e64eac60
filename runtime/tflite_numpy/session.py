"""One native interpreter: its creation, its messages and its end."""

from __future__ import annotations

import collections
import threading

import tensorflowlite as tfl
from tflite_shared.errors import CancelledError
from tflite_shared.flatbuffer.model_file import ModelFile, damaged
from tflite_shared.flatbuffer.nodes import with_missing_operators
from tflite_shared.interpreter.engine import Settings

from .errors import require, supports
from .profile import Recorder


class Messages:
    """The runtime's latest complaints."""

    def __init__(self) -> None:
        self._lines: collections.deque[str] = collections.deque(maxlen=32)
        self.clear = self._lines.clear

    def report(self, user_data: object, template: bytes, arguments: tfl.VaList) -> None:
        self._lines.append(arguments.format(template).strip())

    def after(self, summary: str) -> str:
        lines = list(self._lines)
        self.clear()
        return ": ".join([summary, " ".join(lines)]) if lines else summary


def _verified(file: ModelFile, messages: Messages) -> tfl.TfLiteModel:
    data = file.stored.data
    model: tfl.TfLiteModel | None = (
        tfl.TfLiteModelCreateWithErrorReporter(data, len(data), messages.report, None)
        if supports("TfLiteModelCreateWithErrorReporter")
        else tfl.TfLiteModelCreate(data, len(data))
    )
    if model is None:
        raise damaged(str(file.stored), messages.after("the library refuses it"))
    return model


class Session:
    def __init__(
        self,
        file: ModelFile,
        options: tfl.TfLiteInterpreterOptions,
        default_delegate: tfl.TfLiteDelegate | None,
        settings: Settings,
    ) -> None:
        self.file, self._custom_names = file, set(settings.custom_ops)
        self._default_delegate = default_delegate
        self.recorder = Recorder(settings.profile, options) if settings.profile else None
        self._closing = threading.Lock()
        """Keeps `cancel`, which takes no turn, from using the handle while it is freed."""
        self.messages = Messages()
        self.contexts: list[tfl.TfLiteContext] = []
        """Each subgraph's, once `Subgraphs` has found them."""
        self.delegates: list[tfl.TfLiteDelegate] = []
        self._runners: list[tfl.TfLiteSignatureRunner] = []
        tfl.TfLiteInterpreterOptionsSetNumThreads(options, settings.threads)
        tfl.TfLiteInterpreterOptionsSetErrorReporter(options, self.messages.report, None)
        if supports("TfLiteInterpreterCancel"):
            tfl.TfLiteInterpreterOptionsEnableCancellation(options, True)
        with _verified(file, self.messages) as model:
            self.handle: tfl.TfLiteInterpreter = tfl.TfLiteInterpreterCreate(model, options)
        if self.handle is None:
            raise ValueError(self._explain("cannot build an interpreter for the model"))

    def _explain(self, summary: str) -> str:
        return with_missing_operators(self.messages.after(summary), self.file, self._custom_names)

    def failure(self, status: int, step: str) -> RuntimeError:
        name = getattr(status, "name", status)
        error = CancelledError if name == "kTfLiteCancelled" else RuntimeError
        return error(self._explain(f"{step} failed ({name})"))

    def check(self, status: int, step: str) -> None:
        if status:
            raise self.failure(status, step)
        self.messages.clear()

    def open_runner(self, key: str | None) -> tfl.TfLiteSignatureRunner | None:
        runner: tfl.TfLiteSignatureRunner | None
        if runner := tfl.TfLiteInterpreterGetSignatureRunner(self.handle, key):
            self._runners.append(runner)
        return runner

    def apply(self, delegate: tfl.TfLiteDelegate) -> int:
        return tfl.TfLiteInterpreterModifyGraphWithDelegate(self.handle, delegate)

    def apply_default_delegate(self) -> None:
        """Done late, so that it gets resized inputs and what other delegates left."""
        if (delegate := self._default_delegate) is not None:
            self.delegates.append(delegate)
            status = self.apply(delegate)
            self._default_delegate = None
            # With any other status the delegate has declined, and the model runs without it.
            self.check(status if status == tfl.kTfLiteError else tfl.kTfLiteOk, "allocate_tensors")

    def cancel(self) -> None:
        require("TfLiteInterpreterCancel", "cancellation")
        with self._closing:
            tfl.TfLiteInterpreterCancel(self.handle)

    def close(self) -> None:
        for runner in self._runners:
            runner.close()
        with self._closing:
            self.handle.close()
        self._default_delegate = None
        self.delegates.clear()
        del self.file
