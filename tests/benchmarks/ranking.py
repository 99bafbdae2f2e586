"""How often `search --sessions` puts the right session first.

    python -m tests.benchmarks.ranking FOLDER...

The folders hold the public transcripts, as NAME.jsonl.zst. The queries in queries.tsv were written
by a model, from four random messages of each session. Only those marked "tune" were looked at
while the ranking's weights were chosen.
"""

import csv
import os
import sys
import tempfile
from pathlib import Path

import zstandard

from ccarchive import Archive, Query
from tests.support.machine import Machine


def main(folders):
    with (Path(__file__).parent / "queries.tsv").open(encoding="utf-8") as file:
        queries = list(csv.DictReader(file, delimiter="\t"))
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine(Path(scratch).resolve())
        for packed in (path for folder in folders for path in Path(folder).glob("*.jsonl.zst")):
            with zstandard.open(packed) as file:
                machine.session(packed.name.removesuffix(".jsonl.zst")).raw(file.read())
        machine.run("snapshot", "--all")
        machine.settle()
        os.environ.update(machine.env)
        archive = Archive.open(machine.home)
        for use in ("tune", "test"):
            report(archive, use, [row for row in queries if row["use"] == use])


def report(archive, use, queries):
    first = among_three = by_time = 0
    for row in queries:
        ranked = [m.session for m in archive.search_sessions(Query(row["query"], limit=3))]
        first += ranked[:1] == [row["session"]]
        among_three += row["session"] in ranked
        by_time += [hit.session for hit in archive.search(row["query"])[:1]] == [row["session"]]
    print(
        f"{use}: of {len(queries)} queries over {len(archive.sessions())} sessions, the right "
        f"one is first for {first} and among the first three for {among_three}; "
        f"the first plain hit is in it for {by_time}"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
