import shutil
import signal
import subprocess
import sys
from typing import TYPE_CHECKING

import click

from ccarchive.api import Archive
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.cli import complete, here, output

if TYPE_CHECKING:
    from ccarchive.recovery.resume import Resumed


@click.command("browse")
@click.argument("words", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="Start with the sessions of every project.")
@click.option("--session", shell_complete=complete.sessions, help="Open this session at once.")
def command(words: tuple[str, ...], everywhere: bool, session: str | None) -> None:
    """Search and read sessions in a full-screen browser.

    WORDS start the search. One key copies, pins, restores a file or resumes from a message.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInputError(
            "`ccarchive browse` needs a terminal; over ssh, add -t. "
            "`ccarchive search`, `log` and `show` work without one."
        )
    # `ccarchive --help` loads every command, and Textual takes a quarter of a second.
    from ccarchive.browser.app import Browser
    from ccarchive.browser.listing import Opened

    typed, first = " ".join(words), None
    if session:
        archive, name = here.named(session)
        first = Opened(archive.session(name), words=typed)
    browser = Browser(Archive.open(), here.project(), everywhere, typed, first)
    resumed = browser.run()
    if resumed:
        sys.exit(_start_claude_code(resumed))
    sys.exit(browser.return_code)


def _start_claude_code(resumed: "Resumed") -> int:
    output.note("Made a new session. To come back to it later, run:")
    output.say(resumed.command)
    if resumed.stops_compaction:
        output.note("The context is nearly full, so automatic compaction is off in it.")
    program = shutil.which(resumed.argv[0])
    if program is None:
        raise NotFoundError("`claude` is not on PATH. Run the command above where it is.")
    line = [program, *resumed.argv[1:]]
    with subprocess.Popen(line, cwd=resumed.folder, env=resumed.environment) as claude:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is now meant for Claude Code
        return claude.wait()
