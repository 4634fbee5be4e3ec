"""The root command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import agree

TYPER_SETTINGS: dict[str, Any] = {
    "no_args_is_help": True,
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 110},
}
app = typer.Typer(**TYPER_SETTINGS)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"agree {agree.__version__}")
        raise typer.Exit


@app.callback()
def root(
    context: typer.Context,
    campaign: Annotated[Path, typer.Option("-C", metavar="DIR", help="The campaign's folder.")] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure how well annotators agree, keep their rounds, and report on them.

    Try `agree demo`, or `agree report FILES -o week.pdf`.
    """
    context.obj = campaign
