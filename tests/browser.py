"""Real Chromium for tests, through Playwright.

While Playwright's sync API is open, its asyncio loop counts as running in this thread, and
`asyncio.run` fails. So these are context managers, never session fixtures: hold one for a test, or
for a module that has no async tests, and the thread is clean again afterwards.
"""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def open_browser():
    """The Chromium on PATH, headless. Skips the test where there is none."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("needs chromium on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=OFFLINE) as browser,
    ):
        yield browser


@contextmanager
def open_page(browser=None, *, width=1440, height=900):
    """A blank page, in `browser` or in one of its own. Any error in its script fails the test."""
    if browser is None:
        with open_browser() as own, open_page(own, width=width, height=height) as page:
            yield page
        return
    errors = []
    with browser.new_page(viewport={"width": width, "height": height}) as page:
        page.on("pageerror", errors.append)
        yield page
    assert errors == []
