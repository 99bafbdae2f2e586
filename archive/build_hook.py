"""Adds pyrage to the dependencies where it has a wheel, so that the rest installs everywhere.

No environment marker tells musl from glibc. ccarchive is built on the machine that installs it,
so the build can look.
"""

import platform
import sys
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

PYRAGE = "pyrage>=1.2.3,<2"
_WHEELS = (
    "sys_platform == 'darwin'",
    "sys_platform == 'win32' and platform_machine == 'AMD64'",
)
_GLIBC_WHEELS = (
    "sys_platform == 'linux' and platform_machine == 'x86_64'",
    "sys_platform == 'linux' and platform_machine == 'aarch64'",
)


def marker(system: str, libc: str) -> str:
    wheels: tuple[str, ...] = _WHEELS
    if system != "linux" or libc == "glibc":
        wheels += _GLIBC_WHEELS
    return " or ".join(f"({wheel})" for wheel in wheels)


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        where = marker(sys.platform, platform.libc_ver()[0])
        metadata["dependencies"] = [*self.config["dependencies"], f"{PYRAGE}; {where}"]
