"""Reading a transcript in the test's own process, with no archive."""

import io

from ccarchive.transcript.outline import Outline, find_boundaries
from ccarchive.transcript.records import Reader
from ccarchive.transcript.segments import Segments


def records_of(session):
    return Reader().read([session.bytes])


def segments_of(content: bytes):
    found = find_boundaries(io.BytesIO(content).readline, Outline(subagent=False))
    positions = [position for position, _ in found]
    return Segments(lambda start, end: [content[start:end]], len(content), positions, False)
