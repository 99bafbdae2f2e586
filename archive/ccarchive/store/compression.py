"""One checksummed zstd frame at a time."""

from __future__ import annotations

import zstandard

from ccarchive.base.errors import DamagedError

LEVEL = 8
_BULK_BYTES = 4 * 1024 * 1024


def compress(data: bytes | bytearray, level: int = LEVEL) -> bytes:
    if len(data) >= _BULK_BYTES:
        # Only a long backlog fills a frame, and a hook may be waiting: a tenth larger, in a
        # sixth of the time.
        level, tuning = 3, {"window_log": 23}
    else:
        # Transcripts repeat their keys so often that the best match lies deep in the candidates.
        tuning = {"search_log": max(level - 2, 1)}
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level, source_size=len(data), write_checksum=True, **tuning
    )
    return zstandard.ZstdCompressor(compression_params=parameters).compress(data)


def decompress(frame: bytes, limit: int) -> bytes:
    try:
        # A frame that declares its size is not held to max_output_size.
        if not 0 <= zstandard.frame_content_size(frame) <= limit:
            raise DamagedError("a frame declares an impossible size")
        return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise DamagedError(f"a frame is unreadable ({error})") from error
