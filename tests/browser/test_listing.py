from datetime import UTC, datetime, timedelta


def test_typing_finds_a_session_by_its_text_and_opens_it_at_the_match(machine, browse):
    wanted = machine.session(start=datetime.now(UTC) - timedelta(days=2))
    wanted.turn("Tidy the importer")
    wanted.turn("本番の設定は変えないでください。", "はい。")
    for number in range(30):
        wanted.turn(f"later prompt {number}")
    machine.session().turn("Write the release notes")
    machine.run("snapshot", "--all")

    @browse
    async def _(user):
        await user.sees("2 sessions in project")
        assert user.screen.index("release notes") < user.screen.index("Tidy the importer")
        await user.press(*"設定")
        await user.sees("本番の設定は")
        assert "release notes" not in user.screen
        await user.press("enter")
        await user.is_at("本番の設定は変えないでください。")
        await user.press("escape", "escape")
        await user.sees("2 sessions in project")


def test_enter_straight_after_the_words_waits_for_the_best_match(machine, browse):
    machine.session().turn("Tidy the importer", "The quokka parser is done.")
    machine.session().turn("Write the release notes")
    machine.run("snapshot", "--all")

    @browse
    async def _(user):
        user.app.screen.query_one("Input").value = "quokka"
        await user.press("enter")
        await user.is_at("The quokka parser is done.")


def test_tab_widens_the_list_to_every_project(machine, browse):
    machine.session().turn("Here [bold]and[/nonsense] \x1b[2Jnow")
    machine.session(project=machine.root / "other").turn("Somewhere else")
    machine.run("snapshot", "--all")

    @browse
    async def _(user):
        await user.sees("Here [bold]and[/nonsense] now")
        assert "Somewhere else" not in user.screen
        await user.press("tab")
        await user.sees("Somewhere else")
        await user.press(*'"(*')
        await user.sees("0 sessions in all projects ↑↓")


def test_a_session_that_was_not_yet_archived_appears(installed, browse):
    installed.session().turn("Fresh work")

    @browse
    async def _(user):
        await user.sees("Fresh work")


def test_an_empty_archive_says_what_to_do(browse):
    @browse
    async def _(user):
        await user.sees("ccarchive install")
        await user.press("down", "enter", "x", "enter", "tab")
        await user.sees("ccarchive install")


def test_the_list_goes_on_to_the_oldest_session(machine, browse):
    for number in range(130):
        start = datetime.now(UTC) - timedelta(hours=number + 1)
        machine.session(start=start).turn(f"Task {number}.")
    machine.run("snapshot", "--all")

    @browse
    async def _(user):
        await user.press(*["pagedown"] * 16)
        await user.click("Task 129.")
        await user.is_at("Done.")
        assert "Task 129." in user.rows[0]
