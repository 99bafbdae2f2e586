"""Searching the whole archive for likely secrets. No value is ever kept or returned whole, but
to `erase`."""

from __future__ import annotations

import hmac
import io
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

import msgspec

from ccarchive.base import cache
from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.secrets import detector, named, tokens
from ccarchive.secrets.finding import PASSWORD
from ccarchive.sessions.rules import erased
from ccarchive.store import stretches
from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository
from ccarchive.store.stretches import Stretch
from ccarchive.transcript import lines

ID_LENGTH = 8
_CACHE = f"secrets-{detector.VERSION}"
_BINARY_FIELDS = {"data", "base64", "signature"}
_DOUBTFUL = (tokens.RANDOM, named.KEY, named.SECRET, PASSWORD)

Progress = Callable[[list[Branch]], Iterable[Branch]]


@dataclass(frozen=True)
class Place:
    session: str  # or the key of a project's pins
    file: str
    line: int


@dataclass(frozen=True)
class Secret:
    id: str
    kind: str
    masked: str
    places: tuple[Place, ...]  # one in each session


@dataclass(frozen=True)
class Survey:
    secrets: list[Secret]  # the surest kinds first
    damaged: list[str]
    erased: dict[str, str]  # when, by id


def survey(home: Home, progress: Progress = iter) -> Survey:
    repository = Repository(home)
    cached = {row.key: row.value for row in cache.read(home, _CACHE)}
    tips: dict[Branch, str] = {}
    rows, found, damaged = [], [], set()
    for branch in progress(stretches.branches_with_words(repository)):
        try:
            tip = repository.tip(branch) or ""
            stamp = f"{repository.origin} {tip}"
            known = _decoded(cached.get(branch.name, b""), stamp)
            if known is None:
                known = _in_branch(repository, branch, tip)
                tips[branch] = tip
                rows.append(cache.Row(branch.key, branch.name, msgspec.json.encode([stamp, known])))
            found += known
        except DamagedError:
            damaged.add(branch.key)
    cache.write(home, _CACHE, rows, lambda: all(repository.tip(b) == t for b, t in tips.items()))
    gone = {erasure.id: erasure.time for erasure in erased.listed(repository)}
    return Survey(_combined(found), sorted(damaged), gone)


def text_of(repository: Repository, secret: Secret) -> str | None:
    """Read from the archive again, since nothing else holds it."""
    for branch in stretches.branches_with_words(repository):
        if branch.key == secret.places[0].session:
            for stretch in stretches.of_branch(repository, branch, repository.tip(branch) or ""):
                for _, text, _ in in_stretch(stretch):
                    if id_of(repository, text) == secret.id:
                        return text
    return None


def id_of(repository: Repository, text: str) -> str:
    """Keyed, so that someone who is shown the list cannot test guesses against an id."""
    return hmac.new(repository.origin.encode(), text.encode(), "sha256").hexdigest()[:ID_LENGTH]


def in_stretch(stretch: Stretch) -> Iterator[tuple[str, str, int]]:
    """The kind, the text and the line of each secret."""
    first_lines = _texts(stretch)
    shown = [detector.as_shown(text) for text in first_lines]
    whole = detector.BETWEEN_TEXTS.join(shown)
    ends = list(accumulate(len(text) + len(detector.BETWEEN_TEXTS) for text in shown))
    numbers = list(first_lines.values())
    for finding in sorted(detector.find(whole), key=lambda finding: finding.spans):
        line = numbers[bisect_right(ends, finding.spans[0][0])]
        yield finding.kind, "\n".join(finding.parts(whole)), line


def _texts(stretch: Stretch) -> dict[str, int]:
    """Each string of the records, and each run of other lines, with the line where it begins."""
    texts: dict[str, int] = {}
    plain: list[bytes] = []
    for number, line in enumerate([*io.BytesIO(stretch.data), b"{}"], stretch.first_line):
        complete = False
        if line.startswith(b"{"):
            records, complete = lines.parse(line)
        if not complete:
            plain.append(line)
            continue
        if plain:
            texts.setdefault(b"".join(plain).decode(errors="replace"), number - len(plain))
            plain = []
        for text in _strings(records):
            texts.setdefault(text, number)
    return texts


def _strings(records: object) -> Iterator[str]:
    waiting = [records]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            for key, item in value.items():
                if not _is_binary(key, item):
                    waiting.append(detector.as_setting(key, item) or item)


def _is_binary(key: str, value: object) -> bool:
    """An image, or the signature of a thinking block."""
    if key not in _BINARY_FIELDS or not isinstance(value, str):
        return False
    return len(value) > 200 and " " not in value


def _in_branch(repository: Repository, branch: Branch, tip: str) -> list[Secret]:
    found: dict[str, Secret] = {}
    for stretch in stretches.of_branch(repository, branch, tip):
        for kind, text, line in in_stretch(stretch):
            if text not in found:
                place = Place(branch.key, stretch.file, line)
                found[text] = Secret(id_of(repository, text), kind, _hint(kind, text), (place,))
    return list(found.values())


def _hint(kind: str, text: str) -> str:
    """Enough to tell a key among others, and nothing of what a person may have chosen."""
    if "\n" in text:
        return f"******** ({len(text.splitlines())} lines)"
    if kind == PASSWORD or len(text) < 20:
        return "********"
    if kind in _DOUBTFUL or len(text) < 40:
        return f"{text[:4]}****{text[-2:]}"
    return f"{text[:7]}****{text[-4:]}"


def _decoded(value: bytes, stamp: str) -> list[Secret] | None:
    try:
        written_at, found = msgspec.json.decode(value, type=tuple[str, list[Secret]])
    except msgspec.MsgspecError:
        return None
    if written_at != stamp:
        return None
    return found


def _combined(found: list[Secret]) -> list[Secret]:
    first: dict[str, Secret] = {}
    places: dict[str, dict[str, Place]] = {}
    for secret in sorted(found, key=lambda secret: (secret.kind in _DOUBTFUL, secret.kind)):
        first.setdefault(secret.id, secret)
        places.setdefault(secret.id, {}).setdefault(secret.places[0].session, secret.places[0])
    return [Secret(s.id, s.kind, s.masked, tuple(places[s.id].values())) for s in first.values()]
