"""Objects and refs as one git bundle, which stock `git bundle unbundle` reads."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence

from dulwich.object_format import SHA1
from dulwich.objects import ShaFile
from dulwich.pack import PackData, PackInflater, write_pack_objects

from ccarchive.store.objects import Objects

_SIGNATURE = b"# v2 git bundle\n"


def write(refs: Mapping[str, str], items: Sequence[ShaFile]) -> bytes:
    bundle = io.BytesIO()
    bundle.write(
        _SIGNATURE + "".join(f"{tip} {ref}\n" for ref, tip in refs.items()).encode() + b"\n"
    )
    write_pack_objects(bundle, items, SHA1, deltify=False, compression_level=6)
    return bundle.getvalue()


def read(bundle: bytes, into: Objects) -> tuple[dict[str, str], list[str]]:
    """Store a bundle's objects. Returns its refs, and their ids. Raises ValueError if it is bad."""
    header, _, pack = bundle.partition(b"\n\n")
    if not bundle.startswith(_SIGNATURE):
        raise ValueError("it is no git bundle")
    pairs = [line.split(" ", 1) for line in header.decode("ascii").split("\n")[1:]]
    ids = [into.put(item) for item in unpack(PackData.from_file(io.BytesIO(pack), SHA1, len(pack)))]
    into.structure.clear()
    return {ref: tip for tip, ref in pairs}, ids


def unpack(pack: PackData) -> Iterator[ShaFile]:
    try:
        pack.check()
        item: ShaFile
        for item in PackInflater.for_pack_data(pack):
            item.check()
            yield item
    except (MemoryError, OSError):
        raise
    except Exception as error:  # dulwich and zlib raise a dozen unrelated classes
        raise ValueError(f"its pack is malformed ({error})") from error
    finally:
        pack.close()
