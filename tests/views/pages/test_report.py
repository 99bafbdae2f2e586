"""The page of a compaction."""

import pytest

from tests.support.pages import clipboard, is_in_view
from tests.support.platforms import assert_mode

RULE = "Never write to the billing database."
LATER_RULE = "Always round amounts to whole cents."
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
both_widths = pytest.mark.parametrize("window", ["desktop", "phone"])


@pytest.fixture
def session(machine):
    made = machine.session()
    made.turn("What is in the ledger?", f"Shall I fix the rows in place? I have the key {SECRET}")
    made.turn(RULE, "I will only read from it.")
    made.turn("Thanks.", "An unrelated reply.")
    made.compact(RULE)
    for number in range(60):
        made.tool("Read", {"file_path": f"/src/part{number}.py"}, f"contents of part{number}.")
    made.tool("Bash", {"command": "make check"}, "Exit code 2\n3 tests broke", failed=True)
    made.turn(LATER_RULE, "Rounded.")
    made.compact("Some **files** were read.")
    machine.run("snapshot", made.path)
    return made


def test_report_is_private_and_can_be_made_again(machine, session):
    for _ in range(2):
        path = machine.out("diff", session.path, "--html", "report.html").strip()
    assert path == str(machine.project / "report.html")
    assert_mode(machine.project / "report.html", 0o600)


@pytest.mark.parametrize("named_by", ["id", "path"])
def test_an_item_from_an_earlier_compaction_leads_to_its_exchange(open_page, session, named_by):
    page = open_page("diff", getattr(session, named_by))
    page.locator("#lost li", has_text=RULE).locator("a").click()
    assert is_in_view(page.locator(".current", has_text=RULE))
    exchange = page.locator(".exchange", has=page.locator(".current"))
    assert exchange.locator(".meta b").all_text_contents() == ["Claude", "You", "Claude"]
    before, own, after = exchange.locator(".text").all_text_contents()
    assert before.startswith("Shall I fix the rows in place?")
    assert (own, after.strip()) == (RULE, "I will only read from it.")


@both_widths
def test_a_lost_decision_leads_to_its_place_even_when_filtered_out(open_page, session, window):
    page = open_page("diff", session.id, on=window)
    decision = page.locator("#lost .decision", has_text=LATER_RULE)
    assert decision.locator("mark").text_content() == LATER_RULE
    page.select_option("#only", label="Failures")
    page.get_by_role("link", name="Lost", exact=True).click()
    decision.locator("a").click()
    assert is_in_view(page.locator(".message.lost.current", has_text=LATER_RULE))
    assert page.locator(".message:visible", has_text="Rounded.").count() == 1


def test_the_commands_and_the_lost_words_can_be_copied(machine, open_page, session):
    page = open_page("diff", session.id)
    assert session.id in page.text_content("header")
    page.locator(".commands li", has_text="--resume").locator("button").click()
    command = clipboard(page)
    assert command in machine.out("diff", session.id)
    assert "claude --resume" in machine.out(*command.split()[1:])
    page.locator("#lost li", has_text=LATER_RULE).locator("button").click()
    assert clipboard(page) == LATER_RULE
    page.get_by_role("button", name="Copy all").first.click()
    assert 0 < clipboard(page).index(RULE) < clipboard(page).index(LATER_RULE)


def test_a_finding_of_claudes_leads_to_the_reply_that_made_it(machine, open_page):
    cause = "The root cause is that `parse_date` swaps day and month for the savings bank."
    made = machine.session()
    made.turn("Why are the dates wrong?", cause)
    made.compact(cause)
    made.turn("Now the totals.")
    made.compact("Totals were added.")
    page = open_page("diff", made.path)
    page.locator("#lost summary", has_text="Claude's findings").click()
    page.locator("#lost li", has_text="root cause").locator("a").first.click()
    assert is_in_view(page.locator(".current", has_text="swaps day and month"))


def test_a_failed_command_leads_to_its_output(open_page, session):
    page = open_page("diff", session.id)
    page.locator("#facts summary", has_text="Commands").click()
    page.locator("#facts li", has_text="make check").locator("a").click()
    assert is_in_view(page.locator(".current.failed pre", has_text="3 tests broke"))


@both_widths
def test_the_summary_is_one_step_away(open_page, session, window):
    page = open_page("diff", session.id, on=window)
    page.locator(".message").last.scroll_into_view_if_needed()
    page.keyboard.press("s")
    assert is_in_view(page.locator("#summary"))
    assert page.text_content("#summary strong") == "files"
    page.locator(".message").last.scroll_into_view_if_needed()
    page.get_by_role("link", name="Summary", exact=True).click()
    assert is_in_view(page.locator("#summary"))


def test_tab_comes_to_the_sections_first(open_page, session):
    page = open_page("diff", session.id, on="phone")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert is_in_view(page.locator("#summary"))


def test_a_long_item_is_whole_on_a_phone(machine, open_page):
    made = machine.session()
    made.turn("Never touch " + "a/very/long/path/" * 20 + "\n" + "And never rename it.\n" * 40)
    made.compact()
    page = open_page("diff", made.path, on="phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    clipped = "(e) => e.scrollHeight > e.clientHeight || e.scrollWidth > e.clientWidth"
    assert page.locator("#lost .words").first.evaluate(clipped) is False


def test_what_stayed_is_marked_in_its_place(machine, open_page):
    made = machine.session()
    made.turn("an old prompt")
    recent = made.turn("a recent prompt")
    made.compact(keep=[recent, recent + 1])
    page = open_page("diff", made.path)
    page.select_option("#only", label="Kept")
    assert page.locator(".user:visible .text").all_text_contents() == ["a recent prompt"]
    page.select_option("#only", label="Removed")
    assert page.locator(".user:visible .text").all_text_contents() == ["an old prompt"]


def test_redacting_covers_the_exchanges_from_further_back(machine, session):
    page = machine.project / "page.html"
    machine.run("diff", session.id, "--html", page)
    assert SECRET in page.read_text("utf-8")
    machine.run("diff", session.id, "--html", page, "--redact")
    assert SECRET[4:] not in page.read_text("utf-8")
    assert "I will only read from it." in page.read_text("utf-8")


def test_the_picture_is_to_scale(open_page, session):
    widths = []
    for track in open_page("diff", session.path).locator(".track").all():
        widths.append(sum(part.bounding_box()["width"] for part in track.locator("span").all()))
    before, after = widths
    assert 0 < after < before / 10
