import pytest

from ccarchive.api import Archive
from ccarchive.base.home import Home
from ccarchive.sessions.judging.chapters import Chapters
from ccarchive.sessions.threads import FileThread
from ccarchive.views.diff import data
from tests.support.sessions import Session


@pytest.fixture
def session(tmp_path):
    return Session(tmp_path / "session.jsonl", tmp_path)


@pytest.fixture
def diff_of(tmp_path):
    return lambda session: Archive.open(tmp_path / "home").file(session.path).diff()


@pytest.fixture
def chapters_of(tmp_path):
    return lambda session: Chapters(Home(str(tmp_path)), FileThread(str(session.path))).so_far()


@pytest.fixture
def compacted(tmp_path_factory, diff_of):
    """The JSON of a diff, after these prompts and this summary."""

    def diff(prompts, summary, offer=None):
        folder = tmp_path_factory.mktemp("session")
        session = Session(folder / "session.jsonl", folder)
        if offer:
            session.reply(offer)
        for prompt in prompts:
            session.turn(prompt)
        session.compact(summary)
        return data.change(diff_of(session))

    return diff
