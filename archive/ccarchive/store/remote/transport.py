"""What sync needs of a way to reach a remote."""

from __future__ import annotations

from typing import Protocol

from ccarchive.base.errors import SyncError

BRANCH = "ccarchive"
DEFAULT_BRANCH = "main"


class RefusedError(SyncError):
    """The remote did not take a push."""

    advice = f"Nothing is lost. Check that you may push to its branch `{BRANCH}`, and sync again."

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(f"{url} refused the push: {reason}. {self.advice}")
        self.reason = reason


class ForcedPushError(RefusedError):
    advice = (
        "All that is new was sent, but what was forgotten or erased is still in the history of "
        f"its branch `{BRANCH}`. Allow forced pushes to that branch, and sync again. On GitLab "
        "that is under Settings > Repository > Protected branches, and on GitHub under Settings > "
        "Rules or Branches; on a server of your own, set receive.denyNonFastForwards to false."
    )


class Transport(Protocol):
    def fetch(self, have: str | None) -> str | None:
        """Put into the mirror what the branch has beyond the commit `have`. Returns its tip."""

    def push(self, branch: str, expected: str | None, tip: str) -> None:
        """Move a branch, unless someone else has moved it from `expected`."""

    def is_empty(self) -> bool:
        """Whether the remote has no branch at all."""
