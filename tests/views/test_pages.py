"""The HTML pages, in headless Chromium."""

import shutil

import pytest

RULE = "Never write to the billing database."
LATER_RULE = "Always round amounts to whole cents."
HOSTILE = (
    '</pre></div></title></script><script>document.title="ran"</script>'
    '<img src="x.png" onerror="document.title=\'ran\'"><a href="x.html">{{ 7 * 7 }}</a>'
)
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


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
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 800})
    page, path = context.new_page(), machine.project / "page.html"
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)

    def opened(*arguments):
        machine.run(*arguments, "--html", path)
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert (requests, errors) == ([path.as_uri()], [])


@pytest.fixture
def session(machine):
    made = machine.session()
    made.turn(RULE)
    made.compact(RULE)
    for number in range(30):
        made.tool("Read", {"file_path": f"/src/part{number}.py"}, f"contents of part{number}.")
    made.turn(LATER_RULE, "Rounded.")
    made.compact("Some files were read.")
    return made


def test_report_is_private_and_can_be_made_again(machine, session):
    for _ in range(2):
        path = machine.out("diff", session.path, "--html", "report.html").strip()
    assert path == str(machine.project / "report.html")
    assert (machine.project / "report.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", ["diff", "show"])
def test_transcript_text_stays_text(machine, open_page, command):
    made = machine.session()
    made.turn(f"Never use {HOSTILE}", f"{HOSTILE}\nA or B?")
    made.turn("go with B")
    made.tool("Bash", {"command": HOSTILE}, HOSTILE)
    made.compact("<b>Nothing</b></div><img src=y.png>", trigger="<img src=z.png>")
    page = open_page(command, made.path)
    assert page.title().startswith("Never use </pre>")
    assert page.locator("img, a[href='x.html']").count() == 0
    assert page.locator("script").count() == 1
    assert page.locator(".message.user .text").first.inner_text() == f"Never use {HOSTILE}"


def test_filter(open_page, session):
    page = open_page("diff", session.path)
    visible = page.locator(".message:visible")
    everything = visible.count()
    page.fill("#filter", "CONTENTS part7.")
    assert visible.count() == 1
    assert page.inner_text("#matches") == f"1 of {everything}"
    page.fill("#filter", "")
    page.check("#only-user")
    assert visible.locator(".text").all_inner_texts() == [RULE, LATER_RULE]


def test_tool_output_is_folded(open_page, session):
    result = open_page("diff", session.path).locator(".message.tool_result").first
    assert not result.locator("pre").is_visible()
    result.locator("summary").click()
    assert result.locator("pre").inner_text() == "contents of part0."


def test_lost_decisions_link_to_their_place_even_when_filtered_out(open_page, session):
    page = open_page("diff", session.path)
    for rule in (RULE, LATER_RULE):
        page.fill("#filter", "part7")
        decision = page.locator("#lost .decision", has_text=rule)
        assert decision.locator("mark").inner_text() == rule
        decision.locator("a").click()
        target = page.locator(".message:target")
        assert target.locator(".text").last.inner_text() == rule
        assert 0 <= target.bounding_box()["y"] < 800


def test_the_picture_is_to_scale(open_page, session):
    tracks = open_page("diff", session.path).locator(".track").all()
    before, after = (
        sum(part.bounding_box()["width"] for part in track.locator("span").all())
        for track in tracks
    )
    assert 0 < after < before / 10


def test_light_and_dark(open_page, session):
    page = open_page("diff", session.path)

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_fits_a_phone(open_page, session):
    page = open_page("diff", session.path)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
