"""Playwright fixtures, which tests/conftest.py makes available to every test.

An open Playwright breaks later ORM and async tests, so tests marked `browser` run in a pytest
process of their own.
"""

import shutil

import pytest

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) => window.reportViolation(
    `${event.violatedDirective} blocked ${event.blockedURI} at ` +
    `${event.sourceFile}:${event.lineNumber}`))
"""


def launch(playwright):
    """The Chromium on PATH, else Playwright's own."""
    installed = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=installed, args=_QUIET)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def page_problems():
    """Uncaught errors and CSP violations. A test that provokes one on purpose clears the list."""
    return []


@pytest.fixture
def new_page(browser, page_problems):
    """Opens a page in a fresh profile. Takes Playwright's options, such as `color_scheme`."""
    contexts = []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options})
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.on("weberror", lambda problem: page_problems.append(str(problem.error)))
        context.expose_function("reportViolation", lambda text: page_problems.append(text))
        context.add_init_script(_REPORT_VIOLATIONS)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not page_problems, "\n".join(page_problems)


@pytest.fixture
def page(new_page):
    return new_page()
