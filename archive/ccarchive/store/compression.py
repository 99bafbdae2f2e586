"""One checksummed zstd frame at a time."""

from __future__ import annotations

from ccarchive.base.errors import DamagedError

LEVEL = 8
_BULK_BYTES = 4 * 1024 * 1024


def compress(data: bytes | bytearray, level: int = LEVEL) -> bytes:
    if len(data) >= _BULK_BYTES:
        return compress_quickly(data)
    # Transcripts repeat their keys so often that the best match lies deep in the candidates.
    return _compress(data, level, search_log=max(level - 2, 1))


def compress_quickly(data: bytes | bytearray) -> bytes:
    """For a long backlog, while a hook may be waiting: a tenth larger, in a sixth of the time."""
    return _compress(data, 3, window_log=23)


def decompress(frame: bytes, limit: int) -> bytes:
    import zstandard  # late: 3 ms, which commands that read no frame are spared

    try:
        # A frame that declares its size is not held to max_output_size.
        if not 0 <= zstandard.frame_content_size(frame) <= limit:
            raise DamagedError("a frame declares an impossible size")
        return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise DamagedError(f"a frame is unreadable ({error})") from error


def _compress(data: bytes | bytearray, level: int, **tuning: int) -> bytes:
    import zstandard  # late, as above

    parameters = zstandard.ZstdCompressionParameters.from_level(
        level, source_size=len(data), write_checksum=True, **tuning
    )
    return zstandard.ZstdCompressor(compression_params=parameters).compress(data)


# A repair tries each, since a frame's id is the hash of its compressed bytes.
WAYS = (compress, compress_quickly)
