import os
import shutil

import pytest


@pytest.fixture
def open_page():
    """Opens a file in headless Chromium, with no network, and fails on any request or script error."""
    if not (browser_path := shutil.which("chromium") or shutil.which("google-chrome")):
        assert not os.environ.get("CI"), "CI must install a browser"
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_context(offline=True).new_page()
        faults = []
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))

        def visit(path):
            page.goto(path.as_uri())
            return page

        yield visit
        assert not faults
