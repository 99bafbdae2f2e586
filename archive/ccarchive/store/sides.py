"""Where a snapshot keeps its side files: in one list, or if they are many, in groups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from ccarchive.base.errors import DamagedError
from ccarchive.base.text import file_name
from ccarchive.store.manifest import FileState
from ccarchive.store.model import FOLDER, Entries
from ccarchive.store.objects import Objects

GROUPS = "groups"
_MOST_IN_ONE_LIST = 100
_GROUP_COUNT = 64


class StoredFile(NamedTuple):
    state: FileState
    tree: str


class Listed(NamedTuple):
    """Some side files, and the tree entries that hold them."""

    files: dict[str, StoredFile]
    entries: Entries


Lists = dict[str, Listed]  # by group; the one list of a few files has no name


def read(objects: Objects, root: Entries) -> Lists:
    if GROUPS in root:
        groups = objects.entries(root[GROUPS][1]).items()
        return {
            name: Listed(_read_list(objects, objects.entries(entry[1])), {name: entry})
            for name, entry in groups
        }
    if "files.json" not in root:
        return {}
    files = _read_list(objects, root)
    return {"": Listed(files, {name: root[name] for name in ("files.json", "files")})}


def write(objects: Objects, files: Mapping[str, StoredFile], before: Lists) -> Lists:
    """Only the lists that differ from those `before` are stored."""
    grouped: dict[str, dict[str, StoredFile]] = defaultdict(dict)
    for name in sorted(files):
        grouped[_group_of(name, len(files))][name] = files[name]
    lists = {}
    for group, members in grouped.items():
        if group in before and before[group].files == members:
            lists[group] = before[group]
        elif group:
            lists[group] = Listed(members, {group: objects.put_tree(_put_list(objects, members))})
        else:
            lists[group] = Listed(members, _put_list(objects, members))
    return lists


def root_entries(objects: Objects, lists: Lists) -> Entries:
    if not lists:
        return {}
    if "" in lists:
        return lists[""].entries
    return {GROUPS: objects.put_tree({name: lists[name].entries[name] for name in lists})}


def _group_of(name: str, total: int) -> str:
    if total <= _MOST_IN_ONE_LIST:
        return ""
    return f"{crc32(file_name(name).encode()) % _GROUP_COUNT:02}"


def _read_list(objects: Objects, entries: Entries) -> dict[str, StoredFile]:
    try:
        states = objects.json(entries["files.json"][1])
        trees = objects.entries(entries["files"][1])
        files = {name: StoredFile(states[name], trees[file_name(name)][1]) for name in states}
    except KeyError as error:
        raise DamagedError("a snapshot lists files that it does not hold") from error
    if len(files) != len(trees):
        raise DamagedError("a snapshot holds files that it does not list")
    return files


def _put_list(objects: Objects, files: Mapping[str, StoredFile]) -> Entries:
    trees = {file_name(name): (FOLDER, file.tree) for name, file in files.items()}
    return {
        "files.json": objects.put_json({name: file.state for name, file in files.items()}),
        "files": objects.put_tree(trees),
    }
