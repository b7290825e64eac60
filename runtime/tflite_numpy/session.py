"""One native interpreter: its creation, its messages, and who may use it when."""

from __future__ import annotations

import collections
import os
import threading
from typing import Any

import tensorflowlite as tfl

from .errors import CancelledError, require, supports
from .profile import Recorder

ModelPath = str | os.PathLike[str]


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


def _open_model(path: ModelPath | None, content: Any, messages: Messages) -> tfl.TfLiteModel:
    if (path is None) == (content is None):
        raise ValueError("give either model_path or model_content")
    reports = supports("TfLiteModelCreateWithErrorReporter")
    model: tfl.TfLiteModel | None
    if path is None:
        # Bytes, so that nothing can change the model once the runtime has verified it.
        content = content if isinstance(content, bytes) else bytes(memoryview(content))
        model = (
            tfl.TfLiteModelCreateWithErrorReporter(content, len(content), messages.report, None)
            if reports
            else tfl.TfLiteModelCreate(content, len(content))
        )
    elif not os.path.isfile(path):
        raise ValueError(f"Could not open {os.fspath(path)!r}: there is no such file")
    elif reports:
        model = tfl.TfLiteModelCreateFromFileWithErrorReporter(path, messages.report, None)
    else:
        model = tfl.TfLiteModelCreateFromFile(path)
    if model is None:
        name = "model_content" if path is None else repr(os.fspath(path))
        size = len(content) if path is None else os.path.getsize(path)
        raise ValueError(messages.after(f"{name} ({size} bytes) is not a whole TfLite model"))
    return model


class Session:
    """`with session:` waits for other threads, and refuses a closed or re-entered interpreter."""

    def __init__(
        self,
        path: ModelPath | None,
        content: Any,
        options: tfl.TfLiteInterpreterOptions,
        default_delegate: tfl.TfLiteDelegate | None,
        profile: bool,
    ) -> None:
        self._default_delegate = default_delegate
        self.recorder = Recorder() if profile else None
        if self.recorder is not None:
            self.recorder.attach(options)
        self.lock, self.busy = threading.RLock(), False
        self._closing = threading.Lock()
        self.messages = Messages()
        self.runners: list[tfl.TfLiteSignatureRunner] = []
        self.delegates: list[tfl.TfLiteDelegate] = []
        tfl.TfLiteInterpreterOptionsSetErrorReporter(options, self.messages.report, None)
        if supports("TfLiteInterpreterCancel"):
            tfl.TfLiteInterpreterOptionsEnableCancellation(options, True)
        with _open_model(path, content, self.messages) as model:
            self.handle: tfl.TfLiteInterpreter = tfl.TfLiteInterpreterCreate(model, options)
        if self.handle is None:
            raise ValueError(self.messages.after("cannot build an interpreter for the model"))

    def __enter__(self) -> None:
        self.lock.acquire()
        if self.busy or not self.handle:
            reentered = self.busy
            self.lock.release()
            if reentered:
                raise RuntimeError(
                    "an operator or delegate cannot use the interpreter that runs it"
                )
            raise tfl.ClosedError("this interpreter is closed")
        self.busy = True
        self.messages.clear()

    def __exit__(self, *exception: object) -> None:
        self.busy = False
        self.lock.release()

    def check(self, status: int, step: str) -> None:
        if status:
            name = getattr(status, "name", status)
            error = CancelledError if name == "kTfLiteCancelled" else RuntimeError
            raise error(self.messages.after(f"{step} failed ({name})"))

    def apply(self, delegate: tfl.TfLiteDelegate) -> int:
        return tfl.TfLiteInterpreterModifyGraphWithDelegate(self.handle, delegate)

    def apply_default_delegate(self) -> None:
        """Done late, so that it gets resized inputs and what other delegates left."""
        delegate, self._default_delegate = self._default_delegate, None
        # With any other status the delegate has declined, and the model runs without it.
        if delegate is not None and (status := self.apply(delegate)) == tfl.kTfLiteError:
            self.check(status, "allocate_tensors")
        self.messages.clear()

    def cancel(self) -> None:
        require("TfLiteInterpreterCancel", "cancellation")
        with self._closing:
            self.check(tfl.TfLiteInterpreterCancel(self.handle), "cancel")

    def close(self) -> None:
        for runner in self.runners:
            runner.close()
        with self._closing:
            self.handle.close()
        self._default_delegate = None
        self.delegates.clear()
