"""Archive Claude Code sessions, see what a compaction removed, and get it back.

The library starts at `Archive`; docs/library.md describes it. Its names are loaded on first use,
because every hook imports this package and must start quickly.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccarchive.api import Archive
    from ccarchive.base.errors import ArchiveError
    from ccarchive.search.query import Query
    from ccarchive.sessions.compaction import Compaction
    from ccarchive.sessions.diff import Diff
    from ccarchive.sessions.session import Session
    from ccarchive.sessions.snapshot import Snapshot
    from ccarchive.sessions.transcript import Transcript

_MODULES = {
    "Archive": "api",
    "ArchiveError": "base.errors",
    "Compaction": "sessions.compaction",
    "Diff": "sessions.diff",
    "Query": "search.query",
    "Session": "sessions.session",
    "Snapshot": "sessions.snapshot",
    "Transcript": "sessions.transcript",
}
__all__ = [
    "Archive",
    "ArchiveError",
    "Compaction",
    "Diff",
    "Query",
    "Session",
    "Snapshot",
    "Transcript",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'ccarchive' has no attribute {name!r}")
        return getattr(__import__(f"ccarchive.{_MODULES[name]}", fromlist=[name]), name)
