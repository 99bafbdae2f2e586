"""The tools that people would use instead. Each stores one file per snapshot, in its own folder."""

import shutil
from itertools import count

from tests.benchmarks.rig import bytes_under

BACKUP_TOOLS = ("restic", "borg", "bup")
PROGRAMS = (*BACKUP_TOOLS, "git", "rg", "claude-code-log", "claude-file-recovery")
_GIT_USER = ("-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0")


class Stores:
    """ccarchive and every rival that is installed, side by side on one rig."""

    def __init__(self, rig):
        self.rig, self._numbers = rig, count()
        self.names = ["ccarchive", *filter(shutil.which, [*BACKUP_TOOLS, "git", "cp"])]
        self.folders = {name: rig.root / name for name in self.names} | {"ccarchive": rig.git_dir}
        rig.env |= {
            "RESTIC_REPOSITORY": str(rig.root / "restic"),
            "RESTIC_PASSWORD": "bench",
            "BORG_REPO": str(rig.root / "borg"),
            "BUP_DIR": str(rig.root / "bup"),
        }
        creation = {
            "restic": ["restic", "init"],
            "borg": ["borg", "init", "--encryption=none"],
            "bup": ["bup", "init"],
            "git": ["git", "init", "--bare", rig.root / "git"],
            "cp": ["mkdir", rig.root / "cp"],
        }
        for name in self.names[1:]:
            rig.time(*creation[name])
        self._empty = {name: bytes_under(folder) for name, folder in self.folders.items()}

    def snapshot(self, name, session):
        if name == "ccarchive":
            return self.rig.pre_compact(session)
        path, number = session.path, next(self._numbers)
        git = ["git", *_GIT_USER, "--git-dir", self.rig.root / "git", "--work-tree", path.parent]
        commands = {
            "restic": ["restic", "backup", "-q", path],
            "borg": ["borg", "create", "-C", "zstd", f"::{number}", path],
            "bup": ["bup", "split", "-q", "-n", session.id, path],
            "git": ["sh", "-c", '"$@" add "$0" && "$@" commit -qm snapshot', path, *git],
            "cp": ["cp", path, self.rig.root / "cp" / str(number)],
        }
        return self.rig.time(*commands[name])

    @property
    def backup_names(self):
        return [name for name in self.names if name in ("ccarchive", *BACKUP_TOOLS)]

    def save_folder(self, name, folder):
        if name == "ccarchive":
            return self.rig.ccarchive("snapshot", "--all")
        commands = {
            "restic": ["restic", "backup", "-q", folder],
            "borg": ["borg", "create", "-C", "zstd", f"::{next(self._numbers)}", folder],
        }
        return self.rig.time(*commands[name])

    def sizes(self):
        """Bytes in files, beyond those of an empty repository."""
        return {name: bytes_under(self.folders[name]) - self._empty[name] for name in self.names}

    def git_after_gc(self):
        if "git" not in self.names:
            return None
        self.rig.time("git", "-C", self.rig.root / "git", "gc", "-q", "--aggressive", "--prune=now")
        return self.sizes()["git"]


def best(figures, among=BACKUP_TOOLS):
    """The lowest figure of a backup tool, or None unless all of them ran."""
    if not figures.keys() >= set(among):
        return None
    return min(figures[name] for name in among)
