"""One checksummed zstd frame at a time."""

from __future__ import annotations

import zstandard

from ccarchive.errors import DamagedError

LEVEL = 8


def compress(data: bytes | bytearray, level: int = LEVEL) -> bytes:
    return zstandard.ZstdCompressor(level=level, write_checksum=True).compress(data)


def decompress(frame: bytes, limit: int) -> bytes:
    try:
        # A frame that declares its size is not held to max_output_size.
        if not 0 <= zstandard.frame_content_size(frame) <= limit:
            raise DamagedError("a frame declares an impossible size")
        return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise DamagedError(f"a frame is unreadable ({error})") from error
