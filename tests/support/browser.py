"""Debian's Chromium, headless, through Playwright.

with Browser() as browser:
    page = browser.open(path)
    page.wait_for("document.body.dataset.state == 'ready'")
    page.screenshot(png)
    assert page.errors == [] and page.requests == []
"""

from __future__ import annotations

import shutil
import time
from pathlib import Path
from typing import Any

from playwright import sync_api

TIMEOUT_S = 60
SHIFT = "Shift"


class Browser:
    def __enter__(self) -> Browser:
        program = shutil.which("chromium")
        assert program, "Debian's chromium package is not installed"
        self._playwright = sync_api.sync_playwright().start()
        self._browser = self._playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._browser.close()
        self._playwright.stop()

    def open(
        self, path: Path, width: int = 1280, height: int = 900, dark: bool = False, scale: float = 1
    ) -> Page:
        """Loads a file in a new tab."""
        tab = self._browser.new_page(
            viewport={"width": width, "height": height},
            device_scale_factor=scale,
            color_scheme="dark" if dark else "light",
        )
        tab.set_default_timeout(TIMEOUT_S * 1000)
        return Page(tab, Path(path).resolve().as_uri())


class Page:
    """Playwright's page, as `tab`, with gestures that return once they are painted.

    `errors` holds console errors, exceptions and dialogs; `requests` every URL but its own.
    """

    def __init__(self, tab: sync_api.Page, url: str) -> None:
        self.tab = tab
        self.errors: list[str] = []
        self.requests: list[str] = []
        own = (url, "data:", "blob:", "about:")
        tab.on("pageerror", lambda error: self.errors.append(str(error)))
        tab.on("console", lambda line: line.type in ("error", "assert") and self.errors.append(line.text))
        tab.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda request: request.url.startswith(own) or self.requests.append(request.url))
        tab.goto(url)

    def evaluate(self, expression: str, in_frame: bool = False) -> Any:
        """The expression's value, awaited. `in_frame` runs it in the last iframe."""
        return self.tab.frames[-1 if in_frame else 0].evaluate(expression)

    def wait_for(self, expression: str, in_frame: bool = False) -> Any:
        # Playwright's wait_for_function needs eval, which the page's security policy forbids.
        deadline = time.monotonic() + TIMEOUT_S
        while not (value := self.evaluate(expression, in_frame)):
            if self.errors or time.monotonic() > deadline:
                raise TimeoutError(f"never true: {expression}; errors: {self.errors}")
            time.sleep(0.02)
        return value

    def settle(self) -> None:
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def text(self, selector: str) -> str:
        return self.tab.locator(selector).first.inner_text()

    def hover(self, x: float, y: float) -> None:
        self.tab.mouse.move(x, y)
        self.settle()

    def drag(self, x: float, y: float, to_x: float, to_y: float, modifiers: str = "") -> None:
        if modifiers:
            self.tab.keyboard.down(modifiers)
        self.tab.mouse.move(x, y)
        self.tab.mouse.down()
        self.tab.mouse.move(to_x, to_y)
        self.tab.mouse.up()
        if modifiers:
            self.tab.keyboard.up(modifiers)
        self.settle()

    def click(self, x: float, y: float) -> None:
        self.drag(x, y, x, y)

    def click_on(self, selector: str) -> None:
        self.tab.locator(selector).first.click()
        self.settle()

    def wheel(self, x: float, y: float, delta_x: float = 0, delta_y: float = 0) -> None:
        self.tab.mouse.move(x, y)
        self.tab.mouse.wheel(delta_x, delta_y)
        self.settle()

    def press(self, *keys: str) -> None:
        """Each key is a character, or a name such as Enter or ArrowLeft."""
        for key in keys:
            self.tab.keyboard.press(key)
        self.settle()

    def screenshot(self, path: Path, height: int | None = None) -> None:
        """The whole page, or its top `height` pixels, as a PNG."""
        self.settle()
        top = {"x": 0, "y": 0, "width": self.evaluate("innerWidth"), "height": height} if height else None
        self.tab.screenshot(path=path, full_page=True, clip=top)

    def close(self) -> None:
        self.tab.close()
