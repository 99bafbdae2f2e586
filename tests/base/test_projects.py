import unicodedata

import pytest

from ccarchive.base import projects
from ccarchive.base.patterns import Pattern


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/me/app",
        "https://me:p@ss@example.com/me/app.git",
        "https://example.com/me/app.git?token=secret",
        "git@example.com:me/app.git",
        "ssh://git@example.com:2222/me/app.git/",
    ],
)
def test_a_remote_is_recorded_in_one_form_without_credentials(tmp_path, url):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {url}\n')
    assert projects.around(str(tmp_path)).remote == "example.com/me/app"


def test_a_repository_of_dotfiles_is_not_everyones_project(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / ".git").mkdir()
    assert projects.around(str(tmp_path / "notes")).root == str(tmp_path.resolve() / "notes")


def test_an_exclusion_holds_however_its_accents_are_stored():
    folder = unicodedata.normalize("NFD", "/work/プロジェクト")
    assert Pattern("プロジェクト").holds(folder)
    assert not Pattern("/work/プロ").holds(folder)
