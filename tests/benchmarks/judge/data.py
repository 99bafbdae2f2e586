"""The labelled sessions. They are other people's work, so only their addresses are kept here.

To fetch them with git: python -m tests.benchmarks.judge.data FOLDER [TABLE_OF_SOURCES]
"""

import csv
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import zstandard

from ccarchive.base.home import Home
from ccarchive.diff.digest import Chapter
from ccarchive.sessions.judging.chapters import Chapters
from ccarchive.sessions.threads import FileThread

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Label:
    decision: bool
    lost: bool
    typed: bool  # by a person


@dataclass(frozen=True)
class Session:
    name: str
    owner: str
    chapters: list[Chapter]  # up to the compaction that the labels are about
    labels: dict[int, Label]  # by line


def table(name):
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def load(folder):
    """`folder` holds NAME.jsonl.zst for each name in SOURCES.tsv, at any depth."""
    packed = {path.name: path for path in Path(folder).glob("**/*.jsonl.zst")}
    rows = table("labels.tsv")
    sessions = []
    for source in table("SOURCES.tsv"):
        name = source["file"]
        if f"{name}.jsonl.zst" not in packed:
            sys.exit(f"{name} is not in {folder}. Fetch it: python -m {__spec__.name} {folder}")
        own = [row for row in rows if row["file"] == name]
        chapters = _chapters(packed[f"{name}.jsonl.zst"], int(own[0]["compaction"]))
        labels = {int(row["line"]): _label(row) for row in own}
        sessions.append(Session(name, source["repository"].split("/")[0], chapters, labels))
    return sessions


def _label(row):
    weight = row["weight"]
    return Label(weight in ("rule", "choice"), row["fate"] == "lost", weight != "machine")


def _chapters(packed, compaction):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, packed.stem)
        with zstandard.open(packed) as file:
            path.write_bytes(file.read())
        home = Home(str(Path(scratch, "unused")))
        return Chapters(home, FileThread(str(path))).before(compaction + 1)


def fetch(folder, sources, host="https://github.com"):
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        target = folder / f"{source['file']}.jsonl.zst"
        if not target.exists():
            content = _file_at(f"{host}/{source['repository']}", source["commit"], source["path"])
            target.write_bytes(zstandard.compress(content))


def _file_at(url, commit, path):
    with tempfile.TemporaryDirectory() as scratch:

        def git(*arguments):
            command = ["git", "-C", scratch, *arguments]
            return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

        git("init", "--quiet")
        git("remote", "add", "origin", url)
        git("fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", commit)
        return git("cat-file", "blob", f"{commit}:{path}")


if __name__ == "__main__":
    folder, *given = (Path(word).resolve() for word in sys.argv[1:])
    fetch(folder, table(next(iter(given), "SOURCES.tsv")))
