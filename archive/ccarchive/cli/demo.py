import click

from ccarchive import demo
from ccarchive.cli.output import say, show
from ccarchive.views.terminal import paint


@click.command("demo")
def command() -> None:
    """Try it on an invented session, in a temporary archive."""
    say("An invented session is replayed through the real hooks, in a temporary folder.")
    with demo.replayed() as sandbox:
        show(["", paint("Claude Code compacts it a second time, and shows you:", "bold")])
        say(sandbox.for_user)
        show(["", paint("Along with the summary, Claude's next request holds:", "bold")])
        say(sandbox.for_model)
        for arguments in demo.TOUR:
            show(["", paint(f"$ ccarchive {' '.join(arguments)}", "bold")])
            sandbox.run(arguments)
    say(
        "\nThe temporary folder is gone, and nothing of yours was touched.\nTo archive "
        "your own sessions: ccarchive install"
    )
