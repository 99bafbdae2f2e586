"""Questions to ask of a page in Chromium."""

_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def is_in_view(element):
    """Whether it begins on the screen, below the toolbar, once the page has come to rest."""
    page = element.page
    for _ in range(3):
        page.evaluate(_TWO_FRAMES)
    toolbar, box = page.locator("#toolbar").bounding_box(), element.bounding_box()
    return box is not None and toolbar["height"] <= box["y"] < page.viewport_size["height"] - 20


def clipboard(page):
    page.locator("#status", has_text="Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")
