"""The messages on a page, and finding one's way among them."""

from datetime import UTC, datetime

import pytest

from tests.support.pages import clipboard, is_in_view

HOSTILE = (
    '</pre></div></title></script><script>document.title="ran"</script>'
    '<img src="x.png" onerror="document.title=\'ran\'"><a href="x.html">{{ 7 * 7 }}</a>'
)
HOSTILE_MARKDOWN = (
    "![pixel](y.png) [run](javascript:document.title='ran') [near](x.html) [jump](#L1)\n\n"
    '```" onmouseover="alert(1)\n</pre><img src=z.png>\n```\n\n```html\n<img src=w.png>\n```'
)
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJg"
    "gg=="
)
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
both_widths = pytest.mark.parametrize("window", ["desktop", "phone"])


def image(data=PIXEL, media_type="image/png"):
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def spill(session, text):
    path = session.path.with_suffix("") / "tool-results" / "big.txt"
    path.parent.mkdir(parents=True)
    path.write_text(text, "utf-8")
    preview = f"<persisted-output>\nOutput too large. Full output saved to: {path}\n\n{text[:20]}"
    session.tool("Bash", {"command": "make"}, preview)


@pytest.fixture
def long_session(machine):
    """A prompt every ten minutes from 10:00 to 17:50, and a compaction before that of 14:00."""
    made = machine.session()
    for hour in range(10, 18):
        if hour == 14:
            made.compact()
        for minute in range(0, 60, 10):
            made.time = datetime(2025, 3, 1, hour, minute, tzinfo=UTC)
            made.turn(f"prompt {hour}h{minute:02}", "A line of the reply.\n\n" * 25)
    return made


@pytest.mark.parametrize("command", ["diff", "show"])
def test_transcript_text_stays_text(machine, open_page, command):
    made = machine.session()
    made.turn(f"Never use {HOSTILE}", f"{HOSTILE}\n\n{HOSTILE_MARKDOWN}\n\nA or B?")
    made.user([{"type": "text", "text": "go with B"}, image(PIXEL, 'image/png" onerror="')])
    made.user([image("PHN2Zy8+", "image/svg+xml")])
    made.tool(HOSTILE, {"command": HOSTILE, "file_path": HOSTILE}, HOSTILE)
    made.tool("Bash", {"command": HOSTILE}, HOSTILE, failed=True)
    made.tool("Edit", {"file_path": HOSTILE, "old_string": HOSTILE, "new_string": f"{HOSTILE}!"})
    made.tool("Write", {"file_path": "a.html", "content": HOSTILE})
    made.tool("Agent", {"prompt": HOSTILE_MARKDOWN}, HOSTILE_MARKDOWN)
    made.compact(f"<b>Nothing</b></div>\n\n{HOSTILE_MARKDOWN}", trigger="<img src=z.png>")
    page = open_page(command, made.path)
    assert page.title().startswith("Never use </pre>")
    assert page.locator("img, .text a[href], [onerror], [onmouseover]").count() == 0
    assert page.locator("script").count() == 1
    assert page.locator(".message.user .text").first.text_content() == f"Never use {HOSTILE}"
    assert "<script>document.title=" in page.locator(".assistant .text").first.text_content()


def test_markdown_is_rendered_and_code_highlighted(machine, open_page):
    made = machine.session()
    reply = (
        "See [the guide](https://example.org/guide).\n\n| Bank | Rows |\n|---|---|\n| North | 12 |"
        "\n\n```python\ndef total():\n    return 12\n```"
    )
    made.turn("keep *my* __stars__\n    and indents", reply)
    page = open_page("show", made.path)
    assert page.text_content(".user .text") == "keep *my* __stars__\n    and indents"
    assert page.locator("td").all_text_contents() == ["North", "12"]
    assert page.get_attribute(".text a", "href") == "https://example.org/guide"
    assert page.text_content("pre.code") == "def total():\n    return 12"
    colour = "(element) => getComputedStyle(element).color"
    keyword = page.locator("pre.code span", has_text="def")
    assert keyword.evaluate(colour) != page.locator("pre.code").evaluate(colour)
    page.hover(".assistant")
    page.click(".assistant button")
    assert clipboard(page) == reply


def test_an_edit_is_a_diff(machine, open_page):
    made = machine.session()
    edit = {"old_string": "a = 1\nb = 2\nc = 3", "new_string": "a = 1\nb = 20\nc = 3"}
    made.tool("Edit", {"file_path": "/src/sums.py"} | edit)
    page = open_page("show", made.path)
    assert page.text_content(".diff del").strip() == "- b = 2"
    assert page.text_content(".diff ins").strip() == "+ b = 20"
    assert page.text_content(".diff ins em") == "0"
    assert "old_string" not in page.text_content("main")


def test_images_are_shown(machine, open_page):
    made = machine.session()
    made.user([{"type": "text", "text": "Look."}, image()])
    made.tool("Read", {"file_path": "/shot.png"}, [image()])
    page = open_page("show", made.path)
    page.click(".tool_use summary")
    for picture in (page.locator(".user img"), page.locator(".outcome img")):
        assert picture.evaluate("(image) => image.decode().then(() => image.naturalWidth)") == 1


def test_parallel_calls_each_get_their_own_result(machine, open_page):
    made = machine.session()
    for name in ("first", "second"):
        made.reply([{"type": "tool_use", "id": name, "name": "Bash", "input": {"command": name}}])
    failure = {"tool_use_id": "second", "content": "Exit code 3\nbroke", "is_error": True}
    made.user([{"type": "tool_result"} | failure])
    made.user([{"type": "tool_result", "tool_use_id": "first", "content": "worked"}])
    page = open_page("show", made.path)
    first, second = page.locator(".message").all()
    assert not first.locator(".output").is_visible()
    first.locator("summary").click()
    assert first.locator(".output").text_content() == "worked"
    assert second.locator(".output").text_content() == "Exit code 3\nbroke"
    assert page.locator(".failed .badge").all_text_contents() == ["failed, exit 3"]


@pytest.mark.parametrize("named_by", ["id", "path"])
def test_a_spilled_result_is_whole(machine, open_page, named_by):
    made = machine.session()
    text = "\n".join(f"row {number}" for number in range(20_000))
    spill(made, text)
    machine.run("snapshot", made.path)
    assert open_page("show", getattr(made, named_by)).text_content(".output") == text


def test_a_side_file_alone(machine, open_page):
    made = machine.session()
    spill(made, "alpha\nbeta\ngamma")
    page = open_page("show", made.path, "--file", "tool-results/big.txt", "--line", "2-")
    assert page.text_content(".output") == "beta\ngamma"


def test_the_pages_commands_run(machine, open_page, long_session):
    machine.run("snapshot", long_session.path)
    commands = open_page("show", "--line", "1").locator(".commands code").all_text_contents()
    read, lost, resume = (machine.out(*command.split()[1:]) for command in commands)
    assert "prompt 17h50" in read and "Compaction 1 of 1" in lost
    assert "prompt 17h50" in long_session.path.with_stem(resume.split()[-1]).read_text("utf-8")


def test_redacting_covers_all_that_a_page_shows(machine):
    made = machine.session()
    made.user([{"type": "text", "text": "x" * 100 + f" {SECRET}"}, image()])
    made.reply(f"```sh\nexport KEY={SECRET}\n```\n[link](https://example.org/?key={SECRET})")
    edit = {"old_string": f'key = "{SECRET}"', "new_string": f'key = "{SECRET[:-1]}6"'}
    made.tool("Edit", {"file_path": "/a.py"} | edit, [image()])
    made.tool("Bash", {"command": "#" * 140 + f" {SECRET}"})
    spill(made, "row\n" * 2000 + SECRET)
    machine.run("show", made.path, "--redact", "--html", "page.html")
    page = (machine.project / "page.html").read_text("utf-8")
    assert SECRET[4:14] not in page
    assert PIXEL[:30] not in page
    assert page.count("An image, which this page does not hold") == 2


@both_widths
def test_the_outline_leads_to_a_prompt_or_a_compaction(open_page, long_session, window):
    page = open_page("show", long_session.path, on=window)
    for place in ("prompt 16h20", "Compaction 1", "prompt 17h50", "prompt 10h10"):
        if window == "phone":
            page.click("#outline-button")
        page.locator("#outline a", has_text=place).click()
        assert is_in_view(page.locator(".current", has_text=place))
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@both_widths
def test_going_to_a_time_or_line(open_page, long_session, window):
    page = open_page("show", long_session.path, on=window)
    places = {"16:20": "16h20", "2pm": "14h00", "2025-03-01 11:42": "11h40", "L3": "10h10"}
    for typed, prompt in (places | {"１５：１０": "15h10"}).items():
        page.keyboard.press("t")
        page.fill("#time", typed)
        page.keyboard.press("Enter")
        assert is_in_view(page.locator(".current", has_text=f"prompt {prompt}"))
    page.keyboard.press("t")
    page.fill("#time", "teatime")
    page.keyboard.press("Enter")
    assert "Try 16:20" in page.locator("#time").evaluate("(box) => box.validationMessage")


@both_widths
def test_a_hit_stays_in_view_when_the_filter_is_cleared(open_page, long_session, window):
    page = open_page("show", long_session.path, on=window)
    page.fill("#filter", "H20 PROMPT")
    assert page.text_content("#status") == "8 of 97"
    marked = "[...CSS.highlights.get('match')].map((r) => r.endOffset - r.startOffset)"
    assert page.evaluate(marked) == [6, 3] * 8
    hit = page.locator(".message", has_text="prompt 16h20")
    hit.click()
    page.fill("#filter", "")
    assert is_in_view(hit)


def test_the_keyboard_alone_finds_steps_and_copies(open_page, long_session):
    page = open_page("show", long_session.path)
    page.keyboard.type("/prompt 15h30")
    page.keyboard.press("Enter")
    page.keyboard.type("/")
    page.keyboard.press("Escape")
    page.keyboard.type("nnpjkc")
    assert is_in_view(page.locator(".current", has_text="prompt 15h40"))
    assert clipboard(page) == "prompt 15h40"


def test_light_and_dark(open_page, long_session):
    page = open_page("show", long_session.path, "--line", "1-2")

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
