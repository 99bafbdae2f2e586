"""Everything that differs between Linux, macOS and Windows."""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
import time
import unicodedata

from ccarchive.base.errors import BusyError
from ccarchive.base.long_paths import reachable

TYPE_CHECKING = False  # importing typing would be a third of the prompt hook's time
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from typing import TypeVar

    Result = TypeVar("Result")

_BINARY = getattr(os, "O_BINARY", 0)
_PATIENCE = 5.0

if sys.platform == "win32":
    # ctypes takes 5 ms to import, and the hooks that run on every turn seldom need it.

    def _try_lock(descriptor: int, shared: bool) -> bool:
        from ccarchive.base import windows

        return windows.try_lock(descriptor, shared)

    def _open_to_read(path: str, follow: bool) -> int:
        from ccarchive.base import windows

        path = reachable(path)
        if os.path.isdir(path) or (not follow and is_link(path)):
            raise OSError(0, "Not a regular file", path)
        return patiently(lambda: windows.open_shared(path))

    def patiently(action: Callable[[], Result]) -> Result:
        """Windows refuses to touch a file while another process, such as a scanner, has it open."""
        deadline, pause = time.monotonic() + _PATIENCE, 0.001
        while True:
            try:
                return action()
            except PermissionError:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(pause)
            pause = min(pause * 1.5, 0.02)

    def shows_colour(descriptor: int) -> bool:
        from ccarchive.base import windows

        return windows.enable_colour(descriptor)

    def sync_folder(path: str, barrier: bool = False) -> None:
        """Windows cannot open a folder; NTFS journals the rename itself."""

else:
    import fcntl

    def _try_lock(descriptor: int, shared: bool) -> bool:
        mode = fcntl.LOCK_EX
        if shared:
            mode = fcntl.LOCK_SH
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _open_to_read(path: str, follow: bool) -> int:
        flags = os.O_RDONLY | os.O_NONBLOCK
        if not follow:
            flags |= os.O_NOFOLLOW
        return os.open(path, flags)

    def patiently(action: Callable[[], Result]) -> Result:
        return action()

    def shows_colour(descriptor: int) -> bool:
        return os.isatty(descriptor)

    def sync_folder(path: str, barrier: bool = False) -> None:
        """With `barrier`, also empty the drive's own cache, which macOS's fsync does not."""
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if barrier and hasattr(fcntl, "F_FULLFSYNC"):
                try:  # noqa: SIM105
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                except OSError:
                    pass  # network file systems lack it
        finally:
            os.close(descriptor)


class Lock:
    """A lock that the operating system releases when its holder dies."""

    def __init__(self, path: str, shared: bool = False, patience: float = float("inf")) -> None:
        self.path, self.shared, self.patience = path, shared, patience

    def __enter__(self) -> None:
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self.patience
        while not _try_lock(self.descriptor, self.shared):
            if time.monotonic() >= deadline:
                os.close(self.descriptor)
                raise BusyError("Another ccarchive process is using the archive. Try again soon.")
            time.sleep(0.01)

    def __exit__(self, *exception: object) -> None:
        os.close(self.descriptor)


def data_folder(environment: Mapping[str, str]) -> str:
    user = os.path.expanduser("~")
    if sys.platform == "win32":
        base = environment.get("LOCALAPPDATA") or os.path.join(user, "AppData", "Local")
    elif sys.platform == "darwin":
        base = os.path.join(user, "Library", "Application Support")
    else:
        base = environment.get("XDG_DATA_HOME", "")
        if not os.path.isabs(base):
            base = os.path.join(user, ".local", "share")
    return os.path.join(base, "ccarchive")


def python_command(module: str) -> list[str]:
    """Runs a module of ours as this process was run, so that no project's file can shadow it."""
    if sys.flags.isolated:
        return [sys.executable, "-I", "-m", module]
    return [sys.executable, "-P", "-m", module]


def detach(arguments: list[str], folder: str) -> None:
    """Start a process that outlives this one and its parent, and holds none of their streams."""
    if sys.platform == "win32":
        import subprocess
        from functools import partial

        null = subprocess.DEVNULL
        start = partial(
            subprocess.Popen, arguments, stdin=null, stdout=null, stderr=null, cwd=folder
        )
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            start(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            start(creationflags=flags)  # it may die with the job; the next sweep then does its work
    else:
        # Not through subprocess, whose import would be a tenth of a hook's time.
        actions: list[tuple[object, ...]] = [
            (os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)
        ]
        actions += [(os.POSIX_SPAWN_CLOSE, descriptor) for descriptor in _inherited()]
        in_folder = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', folder, *arguments]
        os.posix_spawn(in_folder[0], in_folder, os.environ, file_actions=actions, setsid=True)


def _inherited() -> Iterator[int]:
    """Descriptors beyond the three streams that came from the parent and would pass to a child."""
    for entry in listing("/dev/fd"):
        try:
            if int(entry.name) > 2 and os.get_inheritable(int(entry.name)):
                yield int(entry.name)
        except OSError:
            continue  # the listing's own, which is closed by now


def open_raw(path: str, follow: bool = True) -> io.FileIO:
    """Unbuffered. Others may delete or rename the file while it is open."""
    return io.FileIO(_open_to_read(path, follow))


def open_regular(path: str, follow: bool = True) -> io.BufferedReader:
    """Open a plain file. A pipe or a device, which could block for ever, is refused."""
    descriptor = _open_to_read(path, follow)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "Not a regular file", path)
    return io.BufferedReader(io.FileIO(descriptor), 1 << 18)


def read_file(path: str) -> bytes:
    """For a small file that others may be replacing, which Windows then refuses for a moment."""
    with patiently(lambda: open(reachable(path), "rb")) as file:
        return file.read()


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        return True
    return isinstance(error, BrokenPipeError)


def listing(folder: str) -> list[os.DirEntry[str]]:
    """A folder's entries; none if there is no such folder."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []


def fingerprint(status: os.stat_result) -> str | None:
    """Changes whenever a file does. None while a write could still fall in the same clock tick."""
    changed = status.st_ctime_ns
    if sys.platform == "win32":  # where that is the time of creation
        changed = max(changed, status.st_mtime_ns)
    tick = 20_000_000
    if changed % 1_000_000_000 == 0:  # the file system keeps whole seconds
        tick = 2_000_000_000
    if 0 <= time.time_ns() - changed < tick:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def sha256_of(path: str) -> str:
    import hashlib  # 4 ms

    with open_regular(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def comparable(path: str) -> str:
    """One spelling for those that name the same folder: accents, and case where it is ignored."""
    path = unicodedata.normalize("NFC", path)
    if sys.platform in ("darwin", "win32"):
        path = path.casefold()
    return path


def reserves(name: str) -> bool:
    """On Windows a colon in a name leads to another drive, or to a hidden stream."""
    return sys.platform == "win32" and ":" in name


def is_link(path: str) -> bool:
    """A symbolic link, or on Windows a junction too."""
    status = os.lstat(path)
    junction = 0xA0000003
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == junction


def write_file(
    path: str,
    chunks: Iterable[bytes],
    *,
    mode: int = 0o600,
    durable: bool = True,
    staging: str | None = None,
) -> None:
    """Replace `path` atomically: it has all of the new bytes or none."""
    folder = staging or os.path.dirname(path)
    temporary = reachable(os.path.join(folder, f".ccarchive-{os.urandom(6).hex()}.tmp"))
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        with open(os.open(temporary, flags, 0o600), "wb") as file:
            file.writelines(chunks)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if mode != 0o600:
            os.chmod(temporary, mode)
        replace(temporary, path)
    except BaseException as error:
        remove(temporary)
        if isinstance(error, OSError) and error.filename in (None, temporary):
            error.filename = path
        raise


def replace(source: str, target: str) -> None:
    patiently(lambda: os.replace(reachable(source), reachable(target)))


def make_private_folders(folder: str) -> None:
    """Unlike os.makedirs, gives the mode to every folder that it makes."""
    if not os.path.isdir(reachable(folder)):
        if os.path.dirname(folder) not in ("", folder):
            make_private_folders(os.path.dirname(folder))
        os.makedirs(reachable(folder), 0o700, exist_ok=True)


def edit_file(path: str, content: bytes) -> None:
    """Rewrite a user's file, keeping its mode, and keeping a symlink a symlink."""
    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    mode = 0o600
    if os.path.exists(target):
        mode = stat.S_IMODE(os.stat(target).st_mode)
    write_file(target, [content], mode=mode)


def remove(path: str) -> bool:
    """Delete a file. False if it was not there."""
    path = reachable(path)
    try:
        if sys.platform == "win32" and not is_link(path):
            os.chmod(path, 0o600)  # git's files are read-only
        patiently(lambda: os.unlink(path))
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def remove_tree(folder: str) -> None:
    """Delete a folder, if it is there, and all in it. No link is followed."""
    folder = reachable(folder, always=True)
    if os.path.lexists(folder) and (is_link(folder) or not os.path.isdir(folder)):
        patiently(lambda: os.unlink(folder))
        return
    for entry in listing(folder):
        if entry.is_dir():
            remove_tree(entry.path)
        else:
            remove(entry.path)
    try:  # noqa: SIM105
        patiently(lambda: os.rmdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        pass


def shell_word(word: str) -> str:
    """Quote for the POSIX shell that runs hooks, which on Windows is Git Bash."""
    import shlex  # 1 ms

    if sys.platform == "win32":
        word = word.replace("\\", "/")
    return shlex.quote(word)
