"""The generated inputs. Each is made once, kept in the work folder, and never changed."""

import io
import shutil
from contextlib import contextmanager
from datetime import timedelta
from itertools import count, product
from math import ceil
from random import Random

from ccarchive.claude.folders import slug
from tests.benchmarks import corpus
from tests.benchmarks.transcripts import START, Segments

KB, MB, GB = 10**3, 10**6, 10**9
RARE_WORD = "quokkaberry"
PROJECTS = 10
_VERSION = 1  # raise it when the generator changes


class Inputs:
    def __init__(self, work, corpus, scale):
        self.corpus, self.scale = corpus, scale
        self.folder = work / f"inputs-{_VERSION}-{scale:g}"
        self.projects = [work / "projects" / f"project-{n}" for n in range(PROJECTS)]
        for folder in (self.folder, *self.projects):
            folder.mkdir(parents=True, exist_ok=True)

    def scaled(self, amount):
        return max(round(amount * self.scale), 1)

    def session(self, size, compactions, newest=False):
        """One transcript's path. Usual sizes are never scaled down."""

        def make(folder):
            transcript = Segments(self.corpus, folder.name, self.projects[0], newest=newest)
            with (folder / f"{transcript.id}.jsonl").open("wb") as file:
                transcript.write(file, max(self.scaled(size), min(size, 4 * MB)), compactions)

        name = f"session-{size // MB}-{compactions}"
        if newest:
            name += "-newest"
        return next(self._cached(name, make).iterdir())

    def long_line(self):
        """A 1 GB transcript with a 200 MB line in its middle."""

        def make(folder):
            transcript = Segments(self.corpus, "long line", self.projects[0])
            pasted = io.BytesIO()
            transcript.write(pasted, self.scaled(200 * MB))
            text = pasted.getvalue().decode()[: self.scaled(200 * MB)]
            with (folder / f"{transcript.id}.jsonl").open("wb") as file:
                transcript.write(file, self.scaled(400 * MB), 5)
                transcript.say(file, text.translate(str.maketrans('"\\\n', "'/ ")))
                transcript.write(file, self.scaled(400 * MB), 5)

        return next(self._cached("long-line", make).iterdir())

    def history(self, sessions):
        """A folder of projects with that many short sessions."""

        def make(folder):
            for number in range(self.scaled(sessions)):
                self._add(folder, number, 20 * KB + number % 7 * 10 * KB, newest=False)

        return self._cached(f"history-{sessions}", make)

    def year(self):
        """About 2,000 short sessions: the corpus cut into even parts, each varied three times."""

        def make(folder):
            templates = corpus.templates(self.corpus)
            parts = ceil(2000 / (3 * len(templates)))
            templates = templates[: self.scaled(len(templates))]
            for number, (_, template, part) in enumerate(
                product(range(3), templates, range(parts))
            ):
                first, end = (len(template.lines) * n // parts for n in (part, part + 1))
                with self._new(folder, number) as (transcript, file):
                    transcript.write_part(file, template, slice(first, end))

        return self._cached("year", make)

    def long_history(self):
        """2 GB of sessions as long as those in the corpus; every fourth by the newest client."""

        def make(folder):
            random, left = Random(0), self.scaled(2 * GB)
            for number in count():
                size = random.randrange(500 * KB, 5 * MB)
                left -= self._add(folder, number, size, number % 4 == 3, rare=number % 200 == 1)
                if left <= 0:
                    return

        return self._cached("long-history", make)

    def appendices(self):
        """Distinct pieces of 100 KB to append to a session."""

        def make(folder):
            transcript = Segments(self.corpus, "appendices", self.projects[0])
            while len(list(folder.iterdir())) < 40:
                transcript.write(piece := io.BytesIO(), 100 * KB)
                if piece.tell() < 110 * KB:
                    (folder / f"{transcript.size:012}").write_bytes(piece.getvalue())

        return (path.read_bytes() for path in sorted(self._cached("appendices", make).iterdir()))

    def _add(self, folder, number, size, newest, rare=False):
        with self._new(folder, number, newest) as (transcript, file):
            transcript.write(file, size, size // (2500 * KB))
            if rare:
                transcript.say(file, f"Call the release {RARE_WORD}.")
        return transcript.size

    @contextmanager
    def _new(self, folder, number, newest=False):
        project, start = self.projects[number % PROJECTS], START - timedelta(hours=number + 9)
        transcript = Segments(self.corpus, f"{folder.name} {number}", project, start, newest)
        path = folder / slug(str(project)) / f"{transcript.id}.jsonl"
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            yield transcript, file

    def _cached(self, name, make):
        folder = self.folder / name
        if not folder.exists():
            unfinished = self.folder / "unfinished" / name
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(folder)
        return folder
