def given(machine, session):
    reply = machine.hook("SessionStart", session, source="compact")
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_pin_comes_back_verbatim_after_every_compaction(installed):
    text = 'データベースに触らない\n  "quoted" $HOME `x`'
    installed.run("pin", text)
    session = installed.session()
    for _ in range(2):
        assert text in given(installed, session)
    assert "ccarchive search" in given(installed, session)
    assert installed.hook("SessionStart", session, source="startup") == {}


def test_pins_are_listed_once_and_removed_by_id_or_text(installed):
    first = installed.json("pin", "Use tabs")
    installed.run("pin", "Use", "tabs")
    installed.run("pin", "No emoji")
    assert [pin["text"] for pin in installed.json("pin", "list")] == ["Use tabs", "No emoji"]
    installed.run("pin", "remove", first["id"])
    installed.run("pin", "--remove", "No emoji")
    assert "No pins" in installed.out("pin")
    assert given(installed, installed.session()) == ""


def test_inside_a_session_a_pin_is_for_that_session(installed):
    own, other = installed.session(), installed.session()
    inside = {"CLAUDE_CODE_SESSION_ID": own.id}
    installed.run("pin", "Only here", env=inside)
    installed.run("pin", "--project", "Everywhere", env=inside)
    assert "Only here" in given(installed, own)
    assert "Only here" not in given(installed, other)
    assert "Everywhere" in given(installed, other)


def test_a_pin_covers_its_whole_project_and_no_other(installed):
    below, beside = installed.project / "src", installed.root / "project-2"
    for folder in (installed.project / ".git", below, beside):
        folder.mkdir()
    installed.run("pin", "Use tabs", cwd=below)
    assert "Use tabs" in given(installed, installed.session())
    assert given(installed, installed.session(project=beside)) == ""
    assert installed.json("pin", "list", cwd=beside) == []


def test_pins_that_do_not_fit_are_dropped_whole_and_counted(installed):
    texts = ["🎉" * 2000, "b" * 4000, "c" * 4000, "Use tabs"]
    warned = ["no longer all fit" in installed.run("pin", text).stderr for text in texts]
    assert warned == [False, False, True, True]
    back = given(installed, installed.session())
    assert len(back.encode("utf-16-le")) // 2 < 10_000
    assert [text in back for text in texts] == [True, True, False, True]
    assert "1 more pin did not fit" in back


def test_mistakes_are_explained_and_pin_nothing(installed):
    assert "1 to 4,000 characters" in installed.error("pin", " ")
    assert "CLAUDE.md" in installed.error("pin", "x" * 4001)
    assert "pin list" in installed.error("pin", "remove", "abc")
    assert "pin list" in installed.error("pin", "remove", "")
    assert "which pin" in installed.run("pin", "remove", status=2).stderr
    assert installed.json("pin", "list") == []


def test_unquoted_words_after_remove_or_list_are_never_pinned(machine):
    machine.run("pin", "never force push")
    assert "No pin here" in machine.error("pin", "remove", "never", "rebase")
    machine.run("pin", "list", "all", status=2)
    assert "Removed" in machine.out("pin", "remove", "never", "force", "push")
    assert machine.json("pin", "list") == []
    machine.run("pin", "remove dead code as you go")
    assert [pin["text"] for pin in machine.json("pin", "list")] == ["remove dead code as you go"]
