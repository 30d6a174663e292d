import pytest
from playwright.sync_api import expect

from tests.driving import CHROMIUM, HEADLESS_SHELL, chromium, serving

expect.set_options(timeout=60_000)
# The same engine. The whole browser also builds a window, with its toolbar, for every visitor.
PROGRAM = HEADLESS_SHELL or CHROMIUM


@pytest.fixture(scope="session")
def program():
    if not PROGRAM:
        pytest.skip("Browser tests need Chromium on PATH: apt-get install chromium, or brew install chromium.")
    return PROGRAM


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program) as running:
        yield running


@pytest.fixture(scope="session")
def server(program):
    """One for all tests, since it takes seconds to warm up. Each visitor has state of their own."""
    with serving() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a URL as a new visitor. No page may throw, fail unexpectedly, or ask another host for anything."""
    contexts, problems = [], []

    def open_page(url, before=lambda page: None, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options))
        context = contexts[-1]
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on(
            "request",
            lambda request: (
                request.url.startswith(("http://127.0.0.1:", "data:", "blob:")) or problems.append(request.url)
            ),
        )
        page = context.new_page()
        before(page)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        for page in context.pages:
            problems += page.get_by_text("failed unexpectedly").all_inner_texts()
        context.close()
    assert problems == []
