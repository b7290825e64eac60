"""Drives Chromium over its DevTools pipe, so that keys and clicks are real ones."""

import contextlib
import itertools
import json
import os
import subprocess
import threading

from toolkit import need

_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}


class Browser:
    def __init__(self, process):
        self._process, self._numbers, self._unread = process, itertools.count(), b""
        self._session, self._loads = {}, 0
        target = self._ask("Target.createTarget", url="about:blank")
        self._session = self._ask("Target.attachToTarget", flatten=True, **target)
        self._ask("Page.enable")
        self._ask("Emulation.setFocusEmulationEnabled", enabled=True)

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has gone"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        self._loads += message.get("method") == "Page.loadEventFired"
        return message

    def _ask(self, method, **parameters):
        asked = {"id": next(self._numbers), "method": method, "params": parameters}
        self._process.stdin.write(json.dumps(asked | self._session).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != asked["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    @contextlib.contextmanager
    def loading(self):
        """Wait for the page that the block leads to."""
        before = self._loads
        yield
        while self._loads == before:
            self._receive()

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._ask("Emulation.setDeviceMetricsOverride", **size)

    def open(self, url):
        with self.loading():
            self._ask("Page.navigate", url=url)

    def value(self, script):
        done = self._ask("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in _CODES else key)
            event = {"key": key, "windowsVirtualKeyCode": _CODES.get(key, 0)}
            self._ask("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self._ask("Input.dispatchKeyEvent", type="keyUp", **event)

    def paste(self, text):
        self._ask("Input.insertText", text=text)

    def click(self, selector):
        """Click where the element is, without scrolling to it."""
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        at = {"x": box["x"] + 5, "y": box["y"] + 5, "button": "left", "clickCount": 1}
        for kind in ("mousePressed", "mouseReleased"):
            self._ask("Input.dispatchMouseEvent", type=kind, **at)


@contextlib.contextmanager
def chromium(profile):
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={profile}"]
    flags += ["--remote-debugging-pipe", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads from descriptor 3, and writes to 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", need("chromium"), *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(300, process.kill)
        watchdog.start()
        try:
            yield Browser(process)
        finally:
            watchdog.cancel()
            process.terminate()
