"""The calls to Windows that Python's own modules do not make. Only `system` imports this."""

from __future__ import annotations

import ctypes
import msvcrt
import os
import sys

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = ctypes.c_void_p
_INVALID_HANDLE = ctypes.c_void_p(-1).value
_GENERIC_READ, _SHARE_EVERYTHING, _OPEN_EXISTING = 0x80000000, 7, 3
_FAIL_AT_ONCE, _EXCLUSIVE = 1, 2
_VIRTUAL_TERMINAL = 4


def try_lock(descriptor: int, shared: bool) -> bool:
    flags = _FAIL_AT_ONCE
    if not shared:
        flags |= _EXCLUSIVE
    overlapped = ctypes.create_string_buffer(32)
    return bool(_kernel.LockFileEx(_handle(descriptor), flags, 0, 1, 0, overlapped))


def open_shared(path: str) -> int:
    """A descriptor for reading that lets others rename and delete the file meanwhile."""
    access = ctypes.c_uint32(_GENERIC_READ)
    handle = _kernel.CreateFileW(path, access, _SHARE_EVERYTHING, None, _OPEN_EXISTING, 0, None)
    if handle == _INVALID_HANDLE:
        code = ctypes.get_last_error()
        raise OSError(0, ctypes.FormatError(code).rstrip("."), path, code)
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def enable_colour(descriptor: int) -> bool:
    """False for a console that would print colour codes instead of obeying them."""
    handle, mode = _handle(descriptor), ctypes.c_uint32()
    if not _kernel.GetConsoleMode(handle, ctypes.byref(mode)):
        return False
    return bool(_kernel.SetConsoleMode(handle, mode.value | _VIRTUAL_TERMINAL))


def _handle(descriptor: int) -> ctypes.c_void_p:
    return ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
