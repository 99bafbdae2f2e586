import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes sessions and snapshots.

    Add to ~/.bashrc or ~/.zshrc: eval "$(ccarchive completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion
    click.echo(
        completion(context.find_root().command, {}, "ccarchive", "_CCARCHIVE_COMPLETE").source()
    )
