"""Headless Chromium. A test module gets the fixture with `from tests.browser import browser`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


# Each importing module registers its own copy of a fixture, and Playwright cannot be started twice in one thread.
# Its event loop would also stop later tests from running their own. So the browser closes with the module.
@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as started:
        yield started
