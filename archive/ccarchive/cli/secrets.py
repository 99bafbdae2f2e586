import click

from ccarchive.cli import here, output
from ccarchive.upkeep import secrets
from ccarchive.views import secrets as view


@click.command("secrets")
@output.json_option
def command(as_json: bool) -> None:
    """List the likely secrets in the archive, masked."""
    archive = here.archive()
    survey = secrets.survey(archive.home, output.progress("Searching"))
    if as_json:
        output.show_json(view.as_json(survey))
    else:
        output.show(view.listing(survey, archive.shortener(), output.columns()))
    for session in survey.damaged:
        output.note(f"Session {session} is damaged, and was not searched. Run `ccarchive verify`.")
