"""The docs' examples run, and every command has help and docs."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest

from ccarchive.base import config
from ccarchive.cli import COMMANDS, cli
from ccarchive.demo import SESSION
from tests.support.machine import REPOSITORY
from tests.support.platforms import needs_shell

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
EXAMPLES = REPOSITORY / "examples"
SAMPLE = REPOSITORY / "archive" / "ccarchive" / "demo" / "sample.jsonl"


def examples_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    return [
        line for block in blocks for line in block.splitlines() if line.startswith("ccarchive ")
    ]


@pytest.fixture
def with_sample(installed):
    session = installed.session(SESSION)
    session.raw(
        SAMPLE.read_bytes().replace(
            b"/home/user/ledger", json.dumps(str(installed.project))[1:-1].encode()
        )
    )
    installed.run("snapshot", session.path)
    return installed


@pytest.mark.parametrize("page", list(filter(examples_in, PAGES)), ids=lambda page: page.name)
@needs_shell
def test_the_examples_run(with_sample, page):
    remote = with_sample.root / "remote"
    remote.mkdir()
    for line in examples_in(page):
        line = re.sub(r"\S+@example\.com\S+", remote.as_posix(), line)
        line = line.replace("sync.key", (with_sample.home / "sync.key").as_posix())
        result = subprocess.run(
            ["sh", "-c", line],
            cwd=with_sample.project,
            env=with_sample.env,
            input="",
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, (line, result.stdout, result.stderr)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_docs(machine, name):
    command = cli.get_command(click.Context(cli), name)
    for part in [command, *getattr(command, "commands", {}).values()]:
        assert part.help
        assert all(option.help for option in part.params if isinstance(option, click.Option))
    assert f"Usage: ccarchive {name}" in machine.out(name, "--help")
    table = (REPOSITORY / "docs" / "commands.md").read_text("utf-8").partition("\n## ")[0]
    assert f"`{name}`" in table


def test_every_command_module_is_listed_and_every_setting_documented():
    modules = REPOSITORY.glob("archive/ccarchive/cli/[a-z]*.py")
    assert {path.stem for path in modules if "\ndef command(" in path.read_text("utf-8")} == set(
        COMMANDS
    )
    reference = (REPOSITORY / "docs" / "commands.md").read_text("utf-8")
    assert [key for key in config.DEFAULTS if f"`{key}`" not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_shows_what_the_demo_prints_and_the_demo_touches_nothing(machine):
    def timeless(text):
        return re.sub(r"(today |yesterday )?\d\d:\d\d", "", text)

    before = set(machine.root.rglob("*"))
    printed = machine.out(
        "demo", env={"TMPDIR": str(machine.root), "CLAUDE_CODE_SESSION_ID": "other"}
    )
    shown = re.search(r"```console\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    assert timeless(shown) in timeless(printed)
    assert (
        "invented" in printed and "$ ccarchive log" in printed and "$ ccarchive restore" in printed
    )
    assert set(machine.root.rglob("*")) == before


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_each_example_config_equals_its_commands(machine, example):
    defaults = machine.out("config", "get")
    for line in re.findall(r"(?m)^# ccarchive (.*)", example.read_text()):
        machine.run(*shlex.split(line))
    by_command = machine.out("config", "get")
    shutil.copy(example, machine.home / "config.toml")
    assert machine.out("config", "get") == by_command != defaults


def test_the_other_examples(machine):
    machine.run("install", "--scope", "project")
    written = (machine.project / ".claude" / "settings.json").read_text()
    assert json.loads(written) == json.loads((EXAMPLES / "project-settings.json").read_text())
    assert (
        machine.json("handoff", "--check", "examples/handoff.json", cwd=REPOSITORY)["verdict"]
        == "valid"
    )
    assert machine.json("diff", EXAMPLES / "sample-session.jsonl")["compaction"] == 2


def test_the_library_page_runs(with_sample):
    page = (REPOSITORY / "docs" / "library.md").read_text("utf-8")
    script = re.search(r"```python\n(.*?)```", page, re.S)[1]
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=with_sample.project, env=with_sample.env, text=True
    )
    assert "23 summary This session" in printed and f"{SESSION} 16 No. Never edit" in printed
