"""The files that a session changed, and their versions. All of this runs in the background."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from ccarchive import Archive
from ccarchive.base import times
from ccarchive.base.errors import NotFoundError
from ccarchive.base.projects import Project
from ccarchive.base.text import count, one_line
from ccarchive.browser import rows
from ccarchive.browser.panes import Spot, Spots
from ccarchive.recovery.files.history import Files
from ccarchive.recovery.files.versions import Version
from ccarchive.sessions.session import Session

_ON_DISK = {"same": "as on disk", "differs": "differs on disk", "gone": "gone from disk"}
_SOURCES = {"unknown": "only the patch is known"}
_LONGEST_NAME = 44  # of a longer one the end is shown, to leave room for its state


class Versions(NamedTuple):
    archive: Archive
    session: Session
    here: Project

    def changed_files(self) -> Spots:
        spots = []
        for file in self._files().changed():
            name = file.name
            if len(name) > _LONGEST_NAME:
                name = f"…{name[-_LONGEST_NAME:]}"
            facts = [name, count(file.changes, "change"), _ON_DISK.get(file.status, "")]
            row = rows.line(" · ".join(filter(None, facts)))
            inside = partial(self._of_file, file.path)
            spots.append(Spot(None, file.path, row, file=file.path, inside=inside))
        if not spots:
            return Spots("This session changed no file.", [])
        return Spots(count(len(spots), "file"), spots)

    def at(self, spot: Spot) -> Version:
        """The file as the call at a spot left it; or, for a file's own row, its last version."""
        if spot.version:
            return spot.version
        files = self._files()
        versions = []
        if paths := files.find(spot.file, self.here.launch):
            versions = files.versions(paths[0])
        if spot.line is not None:
            own = [version for version in versions if version.agent == self.session.agent]
            versions = [version for version in own if version.line <= spot.line]
        if not versions:
            raise NotFoundError(f"The session holds no version of {spot.file} from that point.")
        return versions[-1]

    def _files(self) -> Files:
        return self.archive.files(self.here, [self.session])

    def _of_file(self, path: str) -> Spots:
        files = self._files()
        spots = [self._spot(version) for version in reversed(files.versions(path))]
        return Spots(one_line(f"{count(len(spots), 'version')} of {files.name(path)}"), spots)

    def _spot(self, version: Version) -> Spot:
        what = "as Claude found it"
        if version.is_change:
            what = f"{version.tool} +{version.added} −{version.removed}"
        facts = [times.friendly(version.time), what, _SOURCES.get(version.source, version.source)]
        row = rows.row(" · ".join(facts), [one_line(version.request[:400])])
        elsewhere = ""
        if version.agent != self.session.agent:
            elsewhere = "/".join(filter(None, [version.session, version.agent]))
        text = (version.content or b"").decode(errors="replace")
        return Spot(version.line, text, row, elsewhere, file=version.path, version=version)
