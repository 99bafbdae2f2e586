"""One class per kind of failure. Each message names the cause and the next step."""

import errno
import os

_MOST_CANDIDATES = 12


class ArchiveError(Exception):
    """A failure that the user can act on."""


class NotFoundError(ArchiveError):
    pass


class AmbiguousError(ArchiveError):
    """`candidates` maps each name that would do to a few words about it."""

    def __init__(self, name: str, candidates: dict[str, str] | list[str]) -> None:
        if isinstance(candidates, list):
            candidates = dict.fromkeys(candidates, "")
        self.name, self.candidates = name, candidates
        rows = [f"{candidate}  {about}".rstrip() for candidate, about in candidates.items()]
        if len(rows) > _MOST_CANDIDATES:
            rows[_MOST_CANDIDATES:] = [f"and {len(rows) - _MOST_CANDIDATES} more"]
        super().__init__("\n  ".join([f"{name} is ambiguous. Name one of:", *rows]))


class BadInputError(ArchiveError):
    """An argument, or a file that the user edits, cannot be understood."""


class DamagedError(ArchiveError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The archive is damaged: {cause}. Run `ccarchive verify`, which repairs what it can."
        )
        self.cause = cause

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return DamagedError, (self.cause,)


class DamageWarning(UserWarning):
    """An earlier snapshot stands in for a damaged one."""


class FormatError(ArchiveError):
    """The data was written by a newer release."""


class BusyError(ArchiveError):
    """Another process held a lock for longer than the caller would wait."""


class SyncError(ArchiveError):
    pass


def explain(error: BaseException) -> str:
    if isinstance(error, ArchiveError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. The archive is unchanged; `ccarchive restore` needs very little."
    if isinstance(error, OSError):
        advice = {
            errno.ENOSPC: "Free some disk space",
            errno.EDQUOT: "Free some disk space",
            errno.EROFS: "Make it writable",
            errno.EACCES: "Check its permissions",
            errno.EPERM: "Check its permissions",
        }.get(error.errno or 0, "Check the path")
        cause = str(error.strerror or error)
        path = error.filename2 or error.filename
        if isinstance(path, str | bytes | os.PathLike):
            cause += f": {os.fsdecode(path)}"
        return f"{cause}. {advice}, then try again."
    return f"{type(error).__name__}: {error}"
