import json
import shutil

import pytest

from ccarchive.claude import wiring


def events(machine):
    return set(json.loads((machine.config / "settings.json").read_text()).get("hooks", {}))


def write(machine, content):
    machine.home.mkdir(exist_ok=True)
    (machine.home / "config.toml").write_bytes(content)


def test_set_keeps_comments_and_line_endings(machine):
    write(machine, b"\xef\xbb\xbf# mine\r\n[guard]\r\nminutes = 5  # short\r\n")
    machine.run("config", "set", "guard.minutes", "15")
    machine.run("config", "set", "exclude", "~/a", "b*")
    saved = (machine.home / "config.toml").read_bytes()
    assert b"# mine\r\n" in saved and b"minutes = 15  # short\r\n" in saved
    assert json.loads(machine.out("config", "get", "exclude")) == ["~/a", "b*"]


def test_only_the_hooks_that_features_need_are_installed(installed):
    archiving = events(installed)
    assert archiving == set(wiring.ARCHIVING)
    for key, on, off in (
        ("timestamps", "on", "off"),
        ("guard.mode", "handoff", "off"),
    ):
        installed.run("config", "set", key, on)
        assert "UserPromptSubmit" in events(installed) - archiving
        installed.run("config", "set", key, off)
        assert events(installed) == archiving


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("guard.mode", "strict", "one of off, handoff, busy, unsaved"),
        ("guard.mode", "busy", "needs guard.paths"),
        ("guard.minutes", "-3", "above 0"),
        ("timestamps", "maybe", "true or false"),
        ("exclude", "[1]", "list of paths"),
    ],
)
def test_a_bad_value_is_named_and_not_saved(machine, key, value, cause):
    assert cause in machine.error("config", "set", key, value)
    assert not (machine.home / "config.toml").exists()


@pytest.mark.parametrize(
    "pattern",
    [
        "{root}/private",
        "{root}/private/",
        "{root}/priv*",
        "{root}/private/**",
        "private",
        "~/../private",
    ],
)
def test_exclude_keeps_a_project_out(installed, pattern):
    private = installed.session(project=installed.root / "private" / "sub")
    public = installed.session(project=installed.root / "not-private")
    for session in (private, public):
        session.turn("hello")
    write(installed, f'exclude = ["{pattern.format(root=installed.root)}"]'.encode())
    installed.hook("PreCompact", private, trigger="manual")
    assert "excluded" in installed.error("snapshot", private.path)
    assert [row["session"] for row in installed.json("log", "--all")] == [public.id]
    installed.run("config", "set", "exclude", "[]")
    assert len(installed.json("log", "--all")) == 2


@pytest.mark.parametrize(
    ("content", "archives"),
    [
        (b"", True),
        (b"timestamps = maybe\n# exclude = []", True),
        (b'guard.mode = "strict"', True),
        (b'exclude = ["/unclosed"', False),
        (b'exlude = ["/typo"]', False),
        (b'[guard]\nexclude = ["/under-the-wrong-table"]', False),
        (b'exclude = ["C:\\Users\\new"]', False),
        ('exclude = ["/a"]'.encode("utf-16"), False),
    ],
)
def test_a_broken_config_pauses_archiving_only_if_it_may_hide_an_exclusion(
    installed, content, archives
):
    session = installed.session()
    session.turn("hello")
    write(installed, content)
    installed.hook("PreCompact", session, status=int(not archives), trigger="manual")
    assert (session.id in installed.git("for-each-ref")) == archives
    told = installed.hook("SessionStart", session, source="startup").get("systemMessage", "")
    assert ("config.toml" in told) == bool(content)


def test_add_keeps_what_is_excluded_already(machine):
    for pattern in ("one", "two", "one"):
        machine.run("config", "add", "exclude", pattern)
    assert json.loads(machine.out("config", "get", "exclude")) == ["one", "two"]


def test_exclude_holds_for_a_removed_worktree_and_a_transcript_without_a_folder(installed):
    tree, link = installed.root / "tree", installed.project / ".git" / "worktrees" / "tree"
    link.mkdir(parents=True)
    tree.mkdir()
    (link / "commondir").write_text("../..\n")
    (tree / ".git").write_text(f"gitdir: {link}\n")
    installed.session(project=tree).turn("private")
    installed.session().raw(b'{"type":"summary","summary":"private"}\n')
    installed.run("config", "add", "exclude", ".")
    assert installed.json("log", "--all") == []
    shutil.rmtree(tree)
    shutil.rmtree(installed.home / "cache")
    assert installed.json("log", "--all") == []
