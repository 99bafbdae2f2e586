"""With Windows' own path rules, on any system."""

import ntpath
from types import SimpleNamespace

import pytest

from ccarchive.base import long_paths, patterns


@pytest.fixture(autouse=True)
def _windows(monkeypatch):
    for module in (long_paths, patterns):
        monkeypatch.setattr(module, "os", SimpleNamespace(path=ntpath, sep="\\"))
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(patterns, "comparable", str.casefold)


@pytest.mark.parametrize("typed", ["/c/Work", "C:/work/", "c:\\WORK", "/cygdrive/c/work", "work"])
def test_an_exclusion_holds_however_the_shell_spells_it(typed):
    assert patterns.Pattern(typed).holds("C:\\Work\\app")
    assert not patterns.Pattern(typed).holds("C:\\Workshop")


@pytest.mark.parametrize(
    ("top", "prefixed"), [("C:\\", "\\\\?\\C:\\"), ("\\\\nas\\a\\", "\\\\?\\UNC\\nas\\a\\")]
)
def test_only_a_long_path_gets_the_prefix(top, prefixed):
    rest = "a" * 150 + "\\" + "b" * 150
    assert long_paths.reachable(top + "short") == top + "short"
    assert long_paths.reachable(long_paths.reachable(top + rest)) == prefixed + rest
    assert long_paths.plain(prefixed + rest) == top + rest
