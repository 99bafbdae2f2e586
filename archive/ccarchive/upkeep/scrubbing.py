"""Zeroing the unused middle of each page of an SQLite file.

When SQLite moves a row to another page it leaves a copy there, which `secure_delete` never reaches.
VACUUM would remove it too, but only by writing the whole database twice.
"""

from __future__ import annotations

import struct

# By a page's first byte, the length of its header. Other pages hold no rows, and begin with 0.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_CELLS = struct.Struct(">3xHH")  # how many there are, and where the first begins
_PAGE_SIZE = slice(16, 18)
_PAGES_AT_ONCE = 256


def scrub(path: str) -> None:
    """No one may write the database meanwhile. Readers do not look at these bytes."""
    with open(path, "r+b") as file:
        size = int.from_bytes(file.read(100)[_PAGE_SIZE])
        if size < 512:
            return
        offset = file.seek(size)  # the first page holds only the schema
        while block := file.read(size * _PAGES_AT_ONCE):
            for page in range(0, len(block) - size + 1, size):
                start, end = _unused(block, page, size)
                if block.count(0, start, end) < end - start:
                    file.seek(offset + start)
                    file.write(bytes(end - start))
            offset = file.seek(offset + len(block))


def _unused(block: bytes, page: int, size: int) -> tuple[int, int]:
    """Between the list of a page's cells and the cells themselves."""
    if block[page] not in _HEADER_BYTES:
        return page, page
    count, first = _CELLS.unpack_from(block, page)
    return page + _HEADER_BYTES[block[page]] + 2 * count, page + min(first, size)
