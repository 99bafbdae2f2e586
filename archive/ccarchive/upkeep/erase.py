"""Erasing a text: what that would touch, and then doing it."""

from __future__ import annotations

import io
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ccarchive.base import times
from ccarchive.base.errors import ArchiveError, BadInputError, DamagedError, NotFoundError
from ccarchive.base.home import Home, client_folder
from ccarchive.claude import folders, keepers
from ccarchive.secrets import erasable, in_place
from ccarchive.secrets.eraser import Eraser
from ccarchive.secrets.fingerprint import Fingerprint
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import erased
from ccarchive.sessions.rules.erased import Erasure
from ccarchive.store import reach, stretches
from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository
from ccarchive.sync import files
from ccarchive.transcript import lines
from ccarchive.upkeep import erasing, interrupted, secrets

# Readers and Claude Code itself go by the values of these fields.
_STRUCTURAL = {
    *("type", "subtype", "role", "id", "tool_use_id", "timestamp", "cwd", "sessionId"),
    *("uuid", "parentUuid", "logicalParentUuid", "leafUuid"),
}


@dataclass(frozen=True)
class Plan:
    erasures: list[Erasure]
    places: dict[tuple[str, str], int]  # occurrences, by the kind of branch and its key
    damaged: list[str]
    own_files: list[str]
    records: list[str]  # Claude Code's, which `live` masks
    settings: list[str]  # Claude Code's, which are never changed
    unreadable: list[str]
    is_new: bool
    is_synced: bool

    @property
    def finds_nothing(self) -> bool:
        return not (self.places or self.own_files or self.records or self.settings)


@dataclass(frozen=True)
class Outcome:
    damaged: list[str]
    unmasked: list[str]  # of the records that `live` was to mask


def of_text(home: Home, text: str) -> Erasure:
    repository = Repository(home)
    wanted = erasable.skeletons(text)
    earlier = erased.listed(repository)
    for erasure in earlier:
        known = [Fingerprint.from_json(row) for row in erasure.fingerprints]
        if all(any(fingerprint.is_of(bare) for fingerprint in known) for bare in wanted):
            return erasure
    # Where a part of it was erased before, the archive holds it with that part masked.
    eraser = erased.eraser_of(earlier)
    remnants = [eraser.mask(bare + b"\n")[:-1] for bare in wanted]
    wanted += [remnant for remnant in remnants if remnant.strip(b"*")]
    fingerprints = [Fingerprint.of(bare).to_json() for bare in dict.fromkeys(wanted)]
    return Erasure(secrets.id_of(repository, text.strip()), times.stamp(), fingerprints)


def of_ids(home: Home, names: Iterable[str], progress: secrets.Progress = iter) -> list[Erasure]:
    """An id is one that `secrets` lists, or that of an earlier erasure."""
    names = list(dict.fromkeys(name.strip().lower() for name in names))
    if not all(re.fullmatch(f"[0-9a-f]{{{secrets.ID_LENGTH}}}", name) for name in names):
        raise BadInputError(
            "An argument is not an id from `ccarchive secrets`. The text itself is never taken "
            "as an argument: run `ccarchive erase` alone, and paste it at the prompt. "
            "If you typed it here, your shell's history has it now."
        )
    repository = Repository(home)
    found = {erasure.id: erasure for erasure in erased.listed(repository)}
    if not found.keys() >= set(names):
        for secret in secrets.survey(home, progress).secrets:
            if secret.id in names and (text := secrets.text_of(repository, secret)):
                found[secret.id] = of_text(home, text)
    for position, name in enumerate(names, 1):
        if name not in found:  # it is not repeated, as it may be a secret after all
            raise NotFoundError(f"Id number {position} is none that `ccarchive secrets` lists.")
    return [found[name] for name in names]


def plan(home: Home, erasures: list[Erasure], progress: secrets.Progress = iter) -> Plan:
    repository, eraser = Repository(home), erased.eraser_of(erasures)
    places: Counter[Branch] = Counter()
    damaged = set()
    for branch in progress(stretches.branches_with_words(repository)):
        try:
            for stretch in stretches.of_branch(repository, branch, repository.tip(branch) or ""):
                if patches := eraser.patches(stretch.data):
                    places[branch] += len(patches)
                    if branch.kind in stretches.SNAPSHOT_KINDS:
                        _require_structure_kept(stretch.data, eraser)
        except DamagedError:
            damaged.add(branch.key)
    _require_no_other_refs(repository, [branch for branch in places if branch.key not in damaged])
    configs = {client_folder()}
    for entry in catalog.load(home):
        if not entry.foreign and (config := folders.config_of(entry.source)):
            configs.add(config)
    unreadable: list[str] = []
    records = [path for config in sorted(configs) for path in keepers.records(config)]
    settings = [path for config in sorted(configs) for path in keepers.settings(config)]
    return Plan(
        erasures=erasures,
        places={(branch.kind, branch.key): number for branch, number in places.items()},
        damaged=sorted(damaged),
        own_files=_holding(erasing.own_files(home), eraser, unreadable),
        records=_holding(records, eraser, unreadable),
        settings=_holding(_outside(home, settings), eraser, unreadable),
        unreadable=unreadable,
        is_new=not erased.ids(repository) >= {erasure.id for erasure in erasures},
        is_synced=files.url(home) is not None,
    )


def execute(home: Home, agreed: Plan, live: bool) -> Outcome:
    repository = Repository(home)
    with home.lock(interrupted.LOCK):
        erased.order(repository, agreed.erasures)
        damaged = erasing.enforce(repository)
    unmasked = []
    if live:
        # All erasures at once, as a capture would mask them, or the archive would differ.
        eraser = erased.eraser_of(erased.listed(repository))
        for path in agreed.records:
            try:
                in_place.mask(path, eraser)
                if in_place.holds(path, eraser):
                    unmasked.append(path)
            except FileNotFoundError:
                continue
            except OSError:
                unmasked.append(path)
    return Outcome(damaged, unmasked)


def _holding(paths: Iterable[str], eraser: Eraser, unreadable: list[str]) -> list[str]:
    found = []
    for path in paths:
        try:
            if in_place.holds(path, eraser):
                found.append(path)
        except FileNotFoundError:
            continue
        except OSError:
            unreadable.append(path)
    return found


def _outside(home: Home, paths: list[str]) -> list[str]:
    return [path for path in paths if not path.startswith(home.root + os.sep)]


def _require_structure_kept(data: bytes, eraser: Eraser) -> None:
    for old, new in zip(io.BytesIO(data), io.BytesIO(eraser.mask(data)), strict=True):
        if old != new and _structure(old) != _structure(new):
            raise BadInputError(
                "Nothing was erased. The text is part of a transcript's structure, such as an id, "
                "a field's name or the project's path, and a mask would break the session. "
                "To be rid of a whole session or project, use `ccarchive forget`."
            )


def _structure(line: bytes) -> list[object]:
    found: list[object] = []
    for record in lines.parse(line)[0]:
        if "uuid" not in record and "sessionId" not in record:
            continue  # a tool's output, in a side file
        for part in (record, lines.mapping(record.get("message")), *lines.blocks(record)):
            found += part.keys()
            found += [value for key, value in part.items() if key in _STRUCTURAL]
    return found


def _require_no_other_refs(repository: Repository, touched: list[Branch]) -> None:
    trees = {tree for b in touched for tree in reach.trees_of(repository, repository.tip(b))}
    if refs := reach.other_refs_to(repository, trees):
        raise ArchiveError(
            f"Nothing was erased, as other git refs would keep the text: {', '.join(refs)}. "
            f"Remove each with `git -C {repository.root} update-ref -d REF`, and try again."
        )
