"""Git's textconv driver. It turns a snapshot's manifest into the model's context at that
snapshot, so that stock `git diff PRE POST` shows what the compaction removed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import Home
from ccarchive.base.text import harmless
from ccarchive.diff import removal
from ccarchive.sessions.judging.chapters import Chapters
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import snapshots
from ccarchive.store.manifest import PRE
from ccarchive.store.repository import Repository


def convert(repository: Repository, manifest: bytes) -> Iterator[str]:
    snapshot, tip = snapshots.with_manifest(repository, manifest)
    file, number = snapshot.manifest["file"], snapshot.manifest["compaction"]
    yield f"{snapshot.manifest['event']} {snapshot.manifest['time']}"
    if number is None:
        messages = removal.current(ArchivedThread(snapshot).transcript()).kept
    else:
        thread = ArchivedThread(tip, file)
        found = Chapters(repository.home, thread).removal(thread.compaction(number))
        messages = found.before
        if snapshot.manifest["event"] != PRE:
            messages = found.kept
            yield from ("", "## summary", found.summary)
    for message in messages:
        yield from ("", f"## line {message.line}: {message.kind}", message.text)


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        manifest = file.read()
    home = Home(os.path.dirname(os.path.abspath(os.environ.get("GIT_DIR", "."))))
    home.repository = os.path.abspath(os.environ.get("GIT_DIR", "."))
    try:
        text = "\n".join(convert(Repository(home), manifest))
    except ArchiveError as error:
        text = f"{manifest.decode(errors='replace')}{error}"
    sys.stdout.buffer.write(harmless(text).encode() + b"\n")


if __name__ == "__main__":
    main()
