"""Real Chromium on the real application. A console error, a policy violation or a 5xx fails the test."""

import os
import shutil
from importlib.resources import files

import pytest
from django.conf import settings
from django.db import connections
from django.test import Client
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_PATIENCE_MS = 30_000


def find_chromium():
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome", "chrome"]
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    reason = "No Chromium was found: put it on PATH, or set CHROMIUM to its full path."
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


@pytest.fixture(scope="package")
def browser():
    """Playwright keeps an event loop running in this thread, so it ends with this folder's tests.

    Until then the ORM has to be told not to mind, and async_to_sync works only in another thread.
    """
    path = find_chromium()
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        chromium = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield chromium
        chromium.close()
        connections.close_all()


@pytest.fixture
def new_page(browser):
    """`new_page(base_url, **options)` opens a page in a fresh profile. The options are Playwright's."""
    contexts, faults = [], []

    def note_console(message):
        # Chromium logs every 4xx, which is a page's proper answer to bad input.
        refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not refusal:
            faults.append(f"{message.text} at {message.location['url']}")

    def open_at(base_url, **options):
        context = browser.new_context(
            base_url=base_url, **{"viewport": DESKTOP, "locale": "en-GB", **options}
        )
        context.set_default_timeout(_PATIENCE_MS)
        context.on("console", note_console)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        contexts.append(context)
        return context.new_page()

    open_at.faults = faults
    yield open_at
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def open_page(server, new_page):
    """`open_page(user, locale="zh-CN", color_scheme="dark", viewport=PHONE)`; with no user, a visitor."""

    def open_as(user=None, **options):
        page = new_page(server, **options)
        if user:
            client = Client()
            client.force_login(user)
            name = settings.SESSION_COOKIE_NAME
            page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": server}])
        return page

    return open_as


@pytest.fixture
def page(worker, open_page, user):
    """Logged in as `user`, with background work running. Paths are relative: `page.goto("/memories/")`."""
    return open_page(user)


def assert_accessible(page):
    """No serious or critical axe-core finding, and nothing wider than the window."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8") + ";0")
    found = page.evaluate(
        "axe.run({resultTypes: ['violations'], preload: false}).then(run => run.violations)"
    )
    serious = [
        (violation["id"], node["html"][:200], node["failureSummary"])
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not serious, serious
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"
