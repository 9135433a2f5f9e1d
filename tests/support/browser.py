"""Drives Debian's Chromium, headless, through its DevTools pipe.

with Browser() as browser:
    page = browser.open(path)
    page.wait_for("document.body.dataset.state == 'ready'")
    page.screenshot(png)
    assert page.errors == [] and page.requests == []
"""

from __future__ import annotations

import base64
import fcntl
import json
import os
import select
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

TIMEOUT_S = 60
SHIFT, CONTROL = 8, 2
FLAGS = [
    "--headless",
    "--no-sandbox",  # it cannot start as root otherwise
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # Keeps a sandboxed iframe in its page's process, where `in_frame` reaches it.
    "--disable-features=IsolateSandboxedIframes",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]


class Browser:
    def __init__(self) -> None:
        self._profile = tempfile.TemporaryDirectory(prefix="xferprof-browser-")
        their_input, self._commands = os.pipe()
        self._replies, their_output = os.pipe()
        # Chromium wants the pipes as descriptors 3 and 4; these copies cannot be in the way of that.
        theirs = [fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, 10) for pipe in (their_input, their_output)]
        launch = f'exec chromium "$@" 3<&{theirs[0]} 4>&{theirs[1]}'
        self._process = subprocess.Popen(
            ["bash", "-c", launch, "-", *FLAGS, f"--user-data-dir={self._profile.name}", "about:blank"],
            pass_fds=theirs,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for pipe in (their_input, their_output, *theirs):
            os.close(pipe)
        self._received = b""
        self._last_id = 0
        self._pages: dict[str, Page] = {}

    def __enter__(self) -> Browser:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._commands)  # Chromium leaves when its pipe closes
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        os.close(self._replies)
        try:
            self._profile.cleanup()
        except OSError:
            pass  # a child of Chromium may still be writing there

    def open(
        self, path: Path, width: int = 1280, height: int = 900, dark: bool = False, scale: float = 1
    ) -> Page:
        """Loads a file in a new tab."""
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        session = self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        page = self._pages[session] = Page(self, target, session, Path(path).resolve().as_uri())
        for domain in ("Page", "Runtime", "Log", "Network"):
            page.send(f"{domain}.enable")
        page.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )
        page.send("Emulation.setFocusEmulationEnabled", enabled=True)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        page.send("Emulation.setEmulatedMedia", features=[scheme])
        if failure := page.send("Page.navigate", url=page.url).get("errorText"):
            raise RuntimeError(f"{path}: {failure}")
        page.wait_for("location.protocol == 'file:' && document.readyState == 'complete'")
        return page

    def send(self, method: str, session: str | None = None, **params: Any) -> Any:
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": params}
        if session:
            command["sessionId"] = session
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while True:
            message = self._receive()
            if message.get("id") == self._last_id:
                if "error" in message:
                    raise RuntimeError(f"{method}: {message['error']}")
                return message["result"]
            if "method" in message and message.get("sessionId") in self._pages:
                self._pages[message["sessionId"]].notice(message["method"], message["params"])

    def _receive(self) -> Any:
        while b"\0" not in self._received:
            if not select.select([self._replies], [], [], TIMEOUT_S)[0]:
                raise TimeoutError("Chromium does not answer")
            chunk = os.read(self._replies, 1 << 20)
            if not chunk:
                raise RuntimeError("Chromium ended; is Debian's chromium package installed?")
            self._received += chunk
        message, self._received = self._received.split(b"\0", 1)
        return json.loads(message)


class Page:
    """A tab. `errors` holds console errors, exceptions and dialogs; `requests` every URL but its own."""

    def __init__(self, browser: Browser, target: str, session: str, url: str) -> None:
        self._browser, self._target, self._session = browser, target, session
        self._contexts: list[int] = []
        self.url = url
        self.errors: list[str] = []
        self.requests: list[str] = []

    def send(self, method: str, **params: Any) -> Any:
        return self._browser.send(method, self._session, **params)

    def notice(self, method: str, params: Any) -> None:
        if method == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            self.errors.append(details.get("exception", {}).get("description", details["text"]))
        elif method == "Runtime.consoleAPICalled" and params["type"] in ("error", "assert"):
            self.errors.append(str(params["args"]))
        elif method == "Log.entryAdded" and params["entry"]["level"] == "error":
            self.errors.append(params["entry"]["text"])
        elif method == "Page.javascriptDialogOpening":
            raise AssertionError(f"the page opened a dialog: {params['message']}")
        elif method == "Network.requestWillBeSent":
            url = params["request"]["url"]
            if url != self.url and not url.startswith(("data:", "blob:", "about:")):
                self.requests.append(url)
        elif method == "Runtime.executionContextCreated":
            self._contexts.append(params["context"]["id"])

    def evaluate(self, expression: str, in_frame: bool = False) -> Any:
        """The expression's value, awaited. `in_frame` runs it in the iframe made last, sandboxed or not."""
        where = {"contextId": self._contexts[-1]} if in_frame else {}
        reply = self.send(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True, **where
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def wait_for(self, expression: str, in_frame: bool = False) -> Any:
        deadline = time.monotonic() + TIMEOUT_S
        while not (value := self.evaluate(expression, in_frame)):
            if self.errors or time.monotonic() > deadline:
                raise TimeoutError(f"never true: {expression}; errors: {self.errors}")
            time.sleep(0.02)
        return value

    def settle(self) -> None:
        """Returns once what was asked for so far has been painted."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def text(self, selector: str) -> str:
        return str(self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText"))

    def _mouse(self, kind: str, x: float, y: float, **params: Any) -> None:
        self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, **params)

    def hover(self, x: float, y: float) -> None:
        self._mouse("mouseMoved", x, y)
        self.settle()

    def drag(self, x: float, y: float, to_x: float, to_y: float, modifiers: int = 0) -> None:
        self._mouse("mousePressed", x, y, button="left", clickCount=1, modifiers=modifiers)
        self._mouse("mouseMoved", to_x, to_y, button="left", buttons=1, modifiers=modifiers)
        self._mouse("mouseReleased", to_x, to_y, button="left", clickCount=1, modifiers=modifiers)
        self.settle()

    def click(self, x: float, y: float) -> None:
        self.drag(x, y, x, y)

    def click_on(self, selector: str) -> None:
        x, y = self.evaluate(
            f"""{{const node = document.querySelector({json.dumps(selector)});
                node.scrollIntoView({{block: 'nearest'}});
                const box = node.getBoundingClientRect();
                [box.x + box.width / 2, box.y + box.height / 2]}}"""
        )
        self.click(x, y)

    def wheel(self, x: float, y: float, delta_x: float = 0, delta_y: float = 0, modifiers: int = 0) -> None:
        self._mouse("mouseWheel", x, y, deltaX=delta_x, deltaY=delta_y, modifiers=modifiers)
        self.settle()

    def press(self, *keys: str) -> None:
        """Each key is a character, or a name such as Enter or ArrowLeft."""
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def screenshot(self, path: Path, height: int | None = None) -> None:
        """The whole page, or its top `height` pixels, as a PNG."""
        self.settle()
        width, whole = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height or whole, "scale": 1}
        reply = self.send("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        Path(path).write_bytes(base64.b64decode(reply["data"]))

    def close(self) -> None:
        self._browser.send("Target.closeTarget", targetId=self._target)
