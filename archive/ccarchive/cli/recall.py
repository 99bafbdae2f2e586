import importlib

import click
from click.core import ParameterSource

# Listed one by one, so that a new option is refused until it is known to write and send nothing.
_READING = {
    "search": "--all --session --sessions --role --tool --since --until --removed --limit --json",
    "show": "--at --line --since --until --context --user --full --file --markdown --redact",
    "diff": "-n --stat --full --json --redact",
    "files": "--all --session --since --patch --version --json",
}


@click.command("recall", context_settings={"allow_interspersed_args": False})
@click.argument("name", type=click.Choice(list(_READING)))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def command(context: click.Context, name: str, arguments: tuple[str, ...]) -> None:
    """Run search, show, diff or files so that it can only read.

    Claude's recall skill uses this form, which is safe to allow without asking.
    """
    inner: click.Command = importlib.import_module(f"ccarchive.cli.{name}").command
    with inner.make_context(name, list(arguments), parent=context.find_root()) as parsed:
        for parameter in inner.params:
            if isinstance(parameter, click.Option) and _was_given(parsed, parameter):
                _require_reading(name, parameter)
        inner.invoke(parsed)


def _was_given(parsed: click.Context, option: click.Option) -> bool:
    return parsed.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE


def _require_reading(name: str, option: click.Option) -> None:
    if set(option.opts).isdisjoint(_READING[name].split()):
        raise click.ClickException(
            f"`ccarchive recall` only reads, so it does not take {option.opts[-1]}. "
            f"Use `ccarchive {name}` for that."
        )
