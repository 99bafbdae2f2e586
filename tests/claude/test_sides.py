from pathlib import Path

import pytest

from ccarchive.claude import folders, slugs
from tests.support.cleanup import write
from tests.support.platforms import needs_symlinks

OWN = [
    "projects/-p/{s}/subagents/workflows/w/agent-a.jsonl",
    "projects/-p/{s}/tool-results/big.txt",
    "projects/-p/{s}/workflows/scripts/run.js",
    "projects/-p/{s}/session-memory/summary.md",
    "projects/-p/{s}/remote-agents/a.meta.json",
    "projects/-p/{s}/mcp-tasks/a.json",
    "projects/-p/{s}/custom-title.json",
    "projects/-p/{s}.jsonl.superseded-17",
    "file-history/{s}/0a1b@v2",
    "image-cache/{s}/1.png",
    "uploads/{s}/report.pdf",
    "tasks/{s}/1.json",
    "todos/{s}-agent-{s}.json",
    "tasks/crew/1.json",
    "plans/oak.md",
]
OTHERS = [
    ".credentials.json",
    "session-env/{s}/hook-0.sh",
    "debug/{s}.txt",
    "backups/.claude.json.backup",
    "projects/-p/{s}/unknown/token",
    "file-history/another/0a1b@v2",
    "todos/another-agent-{s}.json",
    "plans/elm.md",
]


def test_all_of_a_session_is_found_and_goes_back_under_a_new_id(tmp_path):
    for name in OWN + OTHERS:
        write(tmp_path / name.format(s="s1"))
    found = folders.side_files(str(tmp_path / "projects/-p/s1.jsonl"), ["oak.md", "crew/", "../"])
    assert set(found.values()) == {str(tmp_path / name.format(s="s1")) for name in OWN}
    copy = str(tmp_path / "projects/-p/s2.jsonl")
    restored = {folders.side_path(copy, name) for name in found}
    assert restored == {str(tmp_path / name.format(s="s2")) for name in OWN}


@needs_symlinks
def test_no_link_is_followed(tmp_path):
    secret = write(tmp_path / "secrets" / "key")
    (tmp_path / "uploads" / "s1").mkdir(parents=True)
    (tmp_path / "uploads" / "s1" / "key").symlink_to(secret)
    (tmp_path / "file-history").mkdir()
    (tmp_path / "file-history" / "s1").symlink_to(secret.parent)
    assert folders.side_files(str(tmp_path / "projects/-p/s1.jsonl")) == {}


@pytest.mark.parametrize(
    "name", ["uploads/../x", "task-lists/../1.json", "superseded/a/b", "todos/a\\b.json", "debug/x"]
)
def test_a_name_that_could_lead_elsewhere_is_refused(name):
    assert not folders.is_side_name(name)


def test_a_slug_leads_back_to_the_folders_that_have_it(tmp_path):
    twins = [tmp_path / "a-b", tmp_path / "a" / "b"]
    long = tmp_path / ("日本語" * 20) / ("x" * 150)
    for folder in [*twins, long, tmp_path / "a" / "bc"]:
        folder.mkdir(parents=True)
    assert set(slugs.folders_called(slugs.slug(str(twins[0])))) == set(map(str, twins))
    assert slugs.folders_called(slugs.slug(str(long))) == [str(long)]


def test_a_file_restored_among_the_users_projects_keeps_its_side_files_beside_it(tmp_path):
    target = tmp_path / "projects" / "app" / "before.jsonl"
    assert folders.side_path(str(target), "plans/a.md") == str(
        target.with_suffix("") / "plans/a.md"
    )


def test_side_files_with_very_long_paths_are_found(tmp_path):
    transcript = tmp_path / "projects" / ("-" + "p" * 150) / "s1.jsonl"
    name = f"tool-results/{'n' * 150}.txt"
    write(Path(folders.side_path(str(transcript), name)), "whole")
    assert Path(folders.side_files(str(transcript))[name]).read_text() == "whole"
