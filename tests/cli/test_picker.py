import sys

import pytest
from click.testing import CliRunner

from ccarchive.base.errors import AmbiguousError
from ccarchive.cli.picker import pick

ERROR = AmbiguousError("5a", {"5a3b": "Add CSV import", "5a7c": "請求書 \x1b[2Jの丸め"})


def test_asks_until_the_answer_is_one_of_the_numbers(monkeypatch):
    with CliRunner().isolation(input="9\nx\n２\n") as (_, errors, _):
        for stream in (sys.stdin, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        assert pick(ERROR) == "5a7c"
        sys.stderr.flush()
        assert "  1  5a3b  Add CSV import\n  2  5a7c  請求書 の丸め\n" in errors.getvalue().decode()


def test_without_a_terminal_the_error_stands():
    with CliRunner().isolation(input="1\n"), pytest.raises(AmbiguousError):
        pick(ERROR)
