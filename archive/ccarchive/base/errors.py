"""One class per kind of failure. Each message names the cause and the next step."""


class ArchiveError(Exception):
    """A failure that the user can act on."""


class NotFoundError(ArchiveError):
    pass


class AmbiguousError(ArchiveError):
    def __init__(self, name: str, candidates: list[str]) -> None:
        shown = candidates[:12]
        more = [f"and {len(candidates) - 12} more"] if len(candidates) > 12 else []
        super().__init__("\n  ".join([f"{name} is ambiguous. Name one of:", *shown, *more]))


class BadInputError(ArchiveError):
    """An argument, or a file that the user edits, cannot be understood."""


class DamagedError(ArchiveError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The archive is damaged: {cause}. Run `ccarchive verify`, which repairs what it can."
        )
        self.cause = cause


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
        import errno

        advice = {
            errno.ENOSPC: "Free some disk space",
            errno.EDQUOT: "Free some disk space",
            errno.EROFS: "Make it writable",
            errno.EACCES: "Check its permissions",
            errno.EPERM: "Check its permissions",
        }.get(error.errno or 0, "Check the path")
        path = error.filename2 or error.filename
        return f"{error.strerror or error}{f': {path}' if path else ''}. {advice}, then try again."
    return f"{type(error).__name__}: {error}"
