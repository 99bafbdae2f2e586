import json
import os
import shutil
import subprocess
import sys

import pytest

from ccarchive.base import shells

POWERSHELL = os.environ.get("CCARCHIVE_TEST_POWERSHELL") or shutil.which("pwsh")
RUNNERS = {
    shells.POSIX: (shutil.which("sh"), "-c", '; echo "${ONE_RUN-unset}"'),
    shells.POWERSHELL: (POWERSHELL, "-Command", '; $env:ONE_RUN ?? "unset"'),
    shells.CMD: (shutil.which("cmd"), "/c", " & if not defined ONE_RUN echo unset"),
}


@pytest.mark.parametrize("shell", RUNNERS)
def test_a_printed_command_runs_and_its_variables_do_not_stay(tmp_path, shell):
    program, flag, afterwards = RUNNERS[shell]
    if not program:
        pytest.skip(f"{shell} is not installed")
    folder = tmp_path.resolve() / "it's a [test] $HOME & more"
    folder.mkdir()
    script = "import json, os, sys\n"
    script += "print(json.dumps([os.getcwd(), os.environ['ONE_RUN'], sys.argv[1:]]))"
    (folder / "show.py").write_text(script, encoding="utf-8")
    words = [os.path.basename(sys.executable), "show.py", "5a3b@2:pre", "sonnet[1m]", "two words"]
    line = shells.command(str(folder), {"ONE_RUN": "1"}, words, shell) + afterwards
    arguments = [program, flag, line]
    if shell == shells.CMD:
        arguments = " ".join(arguments)  # cmd reads its own command line
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    printed = subprocess.check_output(arguments, env=os.environ | {"PATH": path}, text=True)
    seen, variable = printed.splitlines()
    assert json.loads(seen) == [str(folder), "1", words[2:]]
    assert variable.strip() == "unset"
