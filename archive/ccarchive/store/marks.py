"""Which objects the whole archive needs. The answer for each branch is kept in the cache."""

from __future__ import annotations

import zlib
from collections.abc import Container

from ccarchive.base import cache
from ccarchive.store import reach, refs
from ccarchive.store.branches import Branch
from ccarchive.store.frames import STAND_INS
from ccarchive.store.objects import Objects
from ccarchive.store.packs import ID_BYTES
from ccarchive.store.reach import Marking
from ccarchive.store.repository import Repository

_CACHED = "reach"
_CHECKSUM_BYTES = 4


def marking(repository: Repository, afresh: Container[str] = ()) -> Marking:
    """Every object that a ref needs. Only the commits made since the last call are read,
    but for the refs that are to be read `afresh`."""
    rows = cache.read(repository.home, _CACHED)
    remembered = {row.key: row.value for row in rows if row.key not in afresh}
    tips = reach.all_tips(repository)
    complete = refs.packed(repository.root).is_sound() and all(tips.values())
    lists, fresh = [], []
    for ref, tip in tips.items():
        ids = _checked(remembered.get(ref, b""))
        if tip and ids[:ID_BYTES].hex() != tip:
            ids, whole = _extended(repository.objects, tip, ids)
            complete &= whole
            branch = Branch.from_ref(ref)
            if whole and branch:
                fresh.append(cache.Row(branch.key, ref, _checksum(ids) + ids))
        lists.append(ids)
    cache.write(repository.home, _CACHED, fresh, still_true=lambda: True)
    found = set(b"".join(lists).hex(" ", ID_BYTES).split())
    found.update([new for old, new in stand_ins(repository).items() if old in found])
    return Marking(found, complete)


def stand_ins(repository: Repository) -> dict[str, str]:
    """Older releases repaired a frame by naming another in its place."""
    return {ref[-40:]: oid for ref, oid in refs.under(repository.root, STAND_INS).items()}


def _extended(objects: Objects, tip: str, earlier: bytes) -> tuple[bytes, bool]:
    """The ids under `tip`, its own first, given those under an earlier tip."""
    earlier_tip = earlier[:ID_BYTES].hex()
    found, complete = reach.under(objects, tip, stop=earlier_tip)
    if earlier_tip in found:
        found.update(earlier.hex(" ", ID_BYTES).split())
    return bytes.fromhex(tip + "".join(found - {tip})), complete


def _checksum(ids: bytes) -> bytes:
    return zlib.crc32(ids).to_bytes(_CHECKSUM_BYTES)


def _checked(value: bytes) -> bytes:
    """What is deleted depends on these rows, so a damaged one must count for nothing."""
    if isinstance(value, bytes) and value.startswith(_checksum(value[_CHECKSUM_BYTES:])):
        return value[_CHECKSUM_BYTES:]
    return b""
