"""It works installed from a wheel and from a git URL, outside the checkout."""

import os
import runpy
import subprocess
import sys

import pytest
from packaging.markers import Marker

from tests.support.machine import BIN, REPOSITORY
from tests.support.platforms import WINDOWS


@pytest.mark.parametrize(
    ("system", "libc", "machine_type", "wanted"),
    [
        ("linux", "glibc", "x86_64", True),
        ("linux", "", "x86_64", False),
        ("linux", "glibc", "riscv64", False),
        ("darwin", "", "arm64", True),
        ("win32", "", "AMD64", True),
        ("win32", "", "ARM64", False),
    ],
)
def test_pyrage_is_required_only_where_it_has_a_wheel(system, libc, machine_type, wanted):
    marker = runpy.run_path(str(REPOSITORY / "archive" / "build_hook.py"))["marker"]
    there = {"sys_platform": system, "platform_machine": machine_type}
    assert Marker(marker(system, libc)).evaluate(there) == wanted


@pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages; set CI=1")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy(machine, source):
    def uv(*arguments):
        cache = ["--cache-dir", machine.root / "uv"]
        subprocess.run([BIN / "uv", "-q", *cache, *arguments], cwd=machine.root, check=True)

    environment = machine.root / "environment"
    uv("venv", "--python", sys.executable, environment)
    requirement = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        uv("build", "--python", sys.executable, "--out-dir", machine.root, REPOSITORY)
        (requirement,) = machine.root.glob("*.whl")
    uv("pip", "install", "--python", environment, requirement)

    def run(*arguments):
        line = [environment / ("Scripts" if WINDOWS else "bin") / "ccarchive", *arguments]
        return subprocess.check_output(line, cwd=machine.project, env=machine.env, text=True)

    assert "Never edit a migration" in run("demo")
    run("install")
    assert environment.as_posix() in machine.hook_command("PreCompact")
    session = machine.session()
    session.turn("hello")
    session.compact()
    machine.hook("PreCompact", session, trigger="manual")
    assert "post-compact 1" in machine.git("log", "--all", "--oneline")
    assert "<style>" in run("diff", "--html", "-")
    (machine.root / "remote").mkdir()
    assert "Sent" in run("sync", machine.root / "remote")
