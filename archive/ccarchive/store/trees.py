"""Writing a snapshot's tree and commit."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from ccarchive.store import sides
from ccarchive.store.branches import FORMAT, GROUPED_FORMAT
from ccarchive.store.manifest import MAIN, CompactionState, Manifest, agent_of
from ccarchive.store.model import FOLDER
from ccarchive.store.objects import Objects
from ccarchive.store.sides import StoredFile

MANIFEST, COMPACTIONS = "manifest.json", "compactions.json"


class Builder:
    """Stores the trees of one session's snapshots, each for the cost of what has changed."""

    def __init__(self, objects: Objects, side_lists: sides.Lists) -> None:
        self.objects, self._side_lists = objects, side_lists

    def put(
        self,
        manifest: Manifest,
        files: Mapping[str, StoredFile],
        compactions: list[CompactionState],
    ) -> str:
        side = {name: file for name, file in files.items() if name != MAIN}
        self._side_lists = sides.write(self.objects, side, self._side_lists)
        entries = dict(sides.root_entries(self.objects, self._side_lists))
        version = FORMAT
        if sides.GROUPS in entries:
            version = GROUPED_FORMAT
        entries[MANIFEST] = self.objects.put_json({**manifest, "format": version})
        entries[MAIN] = (FOLDER, files[MAIN].tree)
        if compactions:
            entries[COMPACTIONS] = self.objects.put_json(compactions)
        return self.objects.put_tree(entries)[1]


def commit(objects: Objects, tree: str, parent: str | None, manifest: Manifest) -> str:
    """It follows from these alone, so a lost one can be made again."""
    seconds = datetime.fromisoformat(manifest["time"]).timestamp()
    return objects.commit(tree, parent, subject(manifest), seconds)


def subject(manifest: Manifest) -> str:
    words = [manifest["event"]]
    if manifest["compaction"]:
        words.append(str(manifest["compaction"]))
    if manifest["trigger"]:
        words.append(f"({manifest['trigger']})")
    agent = agent_of(manifest["file"])
    if agent:
        words.append(f"of subagent {agent}")
    return f"{' '.join(words)}: {manifest['session'][:8]} {manifest['title']}".rstrip()
