"""What the tests need under wine, where there is no git and no shell. The product is untouched."""

import _winapi
import ctypes
import io
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
import time
import zipfile
from pathlib import Path

del _winapi.CopyFile2  # wine 8 aborts in it; shutil then copies by hand
_run = subprocess.run


def _on_host(word):
    if re.match(r"C:[\\/]", str(word)):
        return os.environ["WINEPREFIX"] + "/drive_c" + str(word)[2:].replace("\\", "/")
    return str(word)


def _host_git(line, input=None, cwd=None, check=False, text=False, encoding=None, **ignored):
    """Wine can start a Linux program but cannot wait for it, so the answer comes in files."""
    folder = Path(tempfile.mkdtemp())
    place = shlex.quote(_on_host(folder))
    if isinstance(input, str):
        input = input.encode()
    (folder / "in").write_bytes(input or b"")
    script = (
        f"cd {shlex.quote(_on_host(cwd or os.getcwd()))}; "
        f"PATH=/usr/bin:/bin {shlex.join(map(_on_host, line))} "
        f"<{place}/in >{place}/out 2>{place}/err; echo $? >{place}/next; "
        f"mv {place}/next {place}/status"
    )
    (folder / "script").write_bytes(script.encode())
    _start(f"Z:\\bin\\dash. {_on_host(folder)}/script")
    deadline = time.monotonic() + 60
    while not (folder / "status").exists():
        assert time.monotonic() < deadline, "the host's git did not answer"
        time.sleep(0.01)
    streams = [(folder / name).read_bytes() for name in ("out", "err")]
    if text or encoding:
        streams = [stream.decode() for stream in streams]
    result = subprocess.CompletedProcess(line, int((folder / "status").read_bytes()), *streams)
    shutil.rmtree(folder, ignore_errors=True)
    if check:
        result.check_returncode()
    return result


def _start(command):
    startup = ctypes.create_string_buffer(b"\x68", 104)
    process = ctypes.create_string_buffer(24)
    line = ctypes.create_unicode_buffer(command)
    ctypes.windll.kernel32.CreateProcessW(
        None, line, None, None, 0, 0, None, None, startup, process
    )


def _run_anywhere(line, **options):
    if line[0] == "git":
        return _host_git(line, **options)
    return _run(line, **options)


def _make_shell():
    """pip's launcher is a program that runs the zip file at its end."""
    launcher = Path(sysconfig.get_path("scripts"), "ccarchive.exe")
    with zipfile.ZipFile(launcher) as script:
        length = script.infolist()[0].header_offset
    shell = Path(__file__).with_name("shell.exe")
    shell.write_bytes(launcher.read_bytes()[:length])
    ending = io.BytesIO()
    with zipfile.ZipFile(ending, "w") as script:
        script.write(shell.with_suffix(".py"), "__main__.py")
    with shell.open("ab") as file:
        file.write(ending.getvalue())
    return str(shell)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"Under wine, in code page {ctypes.windll.kernel32.GetACP()}")


subprocess.run = _run_anywhere
if "CLAUDE_CODE_GIT_BASH_PATH" not in os.environ:  # pytest's workers inherit it
    os.environ["CLAUDE_CODE_GIT_BASH_PATH"] = _make_shell()
