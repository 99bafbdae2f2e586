"""Objects and refs as one git bundle, which stock `git bundle unbundle` reads."""

from __future__ import annotations

import hashlib
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence

from ccarchive.store import packing, packs
from ccarchive.store.model import TYPE_NUMBERS, RawObject

_SIGNATURE = b"# v2 git bundle\n"
_PACK_HEADER = struct.Struct(">4sII")
_KINDS = {number: kind for kind, number in TYPE_NUMBERS.items()}
_STEP = 1 << 14


def write(refs: Mapping[str, str], items: Sequence[RawObject]) -> bytes:
    pack = b"".join([_PACK_HEADER.pack(b"PACK", 2, len(items)), *map(packing.entry, items)])
    listing = "".join(f"{tip} {ref}\n" for ref, tip in refs.items()).encode()
    checksum = hashlib.sha1(pack, usedforsecurity=False).digest()
    return b"".join([_SIGNATURE, listing, b"\n", pack, checksum])


def read(bundle: bytes) -> tuple[dict[str, str], Iterator[RawObject]]:
    """Its refs and its objects. Both raise ValueError if it is bad."""
    if not bundle.startswith(_SIGNATURE):
        raise ValueError("it is no git bundle")
    header, _, pack = bundle.partition(b"\n\n")
    pairs = [line.split(" ", 1) for line in header.decode("ascii").split("\n")[1:]]
    return {ref: tip for tip, ref in pairs}, _unpacked(pack)


def _unpacked(pack: bytes) -> Iterator[RawObject]:
    """A parcel holds no deltas."""
    try:
        position = _PACK_HEADER.size
        for _ in range(_PACK_HEADER.unpack_from(pack)[2]):
            kind = _KINDS[pack[position] >> 4 & 7]
            _, position = packs.read_number(pack, position)
            data, position = _inflated(pack, position)
            yield RawObject(kind, data)
    except (LookupError, struct.error, zlib.error) as error:
        raise ValueError(f"its pack is malformed ({error})") from error


def _inflated(pack: bytes, start: int) -> tuple[bytes, int]:
    """The zlib stream that begins at `start`, and where it ends."""
    inflater, parts = zlib.decompressobj(), []
    for position in range(start, len(pack), _STEP):
        block = pack[position : position + _STEP]
        parts.append(inflater.decompress(block))
        if inflater.eof:
            return b"".join(parts), position + len(block) - len(inflater.unused_data)
    raise ValueError("its pack is cut short")
