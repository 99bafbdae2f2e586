"""Objects and refs as one git bundle, which stock `git bundle unbundle` reads."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence

from dulwich.object_format import SHA1
from dulwich.pack import PackData, write_pack_header, write_pack_object

from ccarchive.store.model import TYPE_NUMBERS, RawObject

_SIGNATURE = b"# v2 git bundle\n"
_KINDS = {number: kind for kind, number in TYPE_NUMBERS.items()}


def write(refs: Mapping[str, str], items: Sequence[RawObject]) -> bytes:
    pack = io.BytesIO()
    write_pack_header(pack.write, len(items))
    for item in items:
        level = 6
        if item.is_compressed:
            level = 0
        write_pack_object(
            pack.write, TYPE_NUMBERS[item.kind], [item.data], SHA1, compression_level=level
        )
    listing = "".join(f"{tip} {ref}\n" for ref, tip in refs.items()).encode()
    checksum = hashlib.sha1(pack.getbuffer(), usedforsecurity=False).digest()
    return b"".join([_SIGNATURE, listing, b"\n", pack.getbuffer(), checksum])


def read(bundle: bytes) -> tuple[dict[str, str], Iterator[RawObject]]:
    """Its refs and its objects. Both raise ValueError if it is bad."""
    if not bundle.startswith(_SIGNATURE):
        raise ValueError("it is no git bundle")
    header, _, pack = bundle.partition(b"\n\n")
    pairs = [line.split(" ", 1) for line in header.decode("ascii").split("\n")[1:]]
    return {ref: tip for tip, ref in pairs}, _unpacked(pack)


def _unpacked(pack: bytes) -> Iterator[RawObject]:
    try:
        with PackData.from_file(io.BytesIO(pack), SHA1, len(pack)) as data:
            for entry in data.iter_unpacked():
                yield RawObject(_KINDS[entry.pack_type_num], b"".join(entry.decomp_chunks))
    except MemoryError:
        raise
    except Exception as error:  # dulwich and zlib raise a dozen unrelated classes
        raise ValueError(f"its pack is malformed ({error})") from error
