"""The HTML pages are tested in headless Chromium."""

import shutil

import pytest

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
WINDOWS = {"desktop": {"width": 1200, "height": 800}, "phone": {"width": 390, "height": 700}}


# Playwright keeps an event loop running, so it must not outlive the module that needs it.
@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("no chromium is on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_page(browser, machine):
    """Afterwards, checks that the page asked for nothing but itself and logged no error."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, path = context.new_page(), machine.project / "page.html"
    page.set_default_timeout(15_000)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)

    def opened(*arguments, on="desktop"):
        machine.run(*arguments, "--html", path)
        page.set_viewport_size(WINDOWS[on])
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert errors == []
