"""The commands that keep a campaign."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import agree
from agree.cli.app import app
from agree.cli.flags import READING, REVISING, AsJson, with_flags
from agree.cli.printing import print_warnings, show

Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]
Date = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The date.")]
Guideline = Annotated[str | None, typer.Option(metavar="NAME", help="The round's guideline version.")]


def _group(name: str, text: str) -> typer.Typer:
    group = typer.Typer(no_args_is_help=True, help=text, rich_markup_mode=None)
    app.add_typer(group, name=name)
    return group


rounds = _group("round", "Correct what is known about a round.")
coders = _group("coder", "Correct what is known about a coder.")
guidelines = _group("guideline", "Keep the guideline versions.")


@app.command()
def init(context: typer.Context) -> None:
    """Start a campaign in this folder."""
    new = agree.Campaign(context.obj).init()
    show(f"{'Started a' if new else 'There is already a'} campaign in {context.obj.resolve()}.")


@app.command("import")
@with_flags(READING)
def import_files(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="Files, folders, zips or globs.", show_default=False)],
    date: Date = None,
    guideline: Guideline = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Store annotations or a sheet of decisions, whole or not at all. Starts a campaign if there is none.

    Example: agree import week2/*.xlsx --round 2
    """
    from agree.sections.terminal.campaign import import_summary

    campaign = agree.Campaign(context.obj, settings=options.pop("settings"))
    done = campaign.import_files(files, date=date, guideline=guideline, **options)
    print_warnings(done.warnings)
    print(json.dumps(asdict(done))) if as_json else show(import_summary(done))


@app.command()
def undo(context: typer.Context) -> None:
    """Take back the last import, and restore what it replaced."""
    from agree.sections.terminal.campaign import undo_summary

    show(undo_summary(agree.Campaign(context.obj).undo()))


@app.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """The campaign's rounds, questions, coders and imports."""
    from agree.sections.terminal.campaign import status_summary

    found = agree.Campaign(context.obj).status()
    print_warnings(found.warnings)
    print(json.dumps(asdict(found))) if as_json else show(status_summary(found))


@app.command()
def export(
    context: typer.Context,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="A .csv, .tsv, .xlsx or .jsonl file. Without it, CSV is printed."
        ),
    ] = None,
    round_name: Annotated[str | None, typer.Option("--round", metavar="NAME", help="Only this round.")] = None,
    question: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this question. Repeats.")] = None,
    final: Annotated[
        bool,
        typer.Option("--final", help="One answer each: the decision, or else the majority's. Trees also as .conllu."),
    ] = False,
) -> None:
    """Write the current judgments as one table, which imports again to the same results; or the final data set."""
    from agree.api.functions import exported
    from reports.plain import printable

    campaign = agree.Campaign(context.obj)
    if output:
        done = campaign.export(output, round=round_name, question=question, final=final)
        print_warnings(done.warnings)
        show(f"Wrote {done.rows:,} {'rows' if final else 'judgments'} to {output}.")
        return
    content, done = exported(campaign, None, round_name, question, final)
    print_warnings(done.warnings)
    text = content.decode("utf-8-sig")
    sys.stdout.buffer.write((printable(text) if sys.stdout.isatty() else text).encode())


@rounds.command("set")
def set_round(
    context: typer.Context,
    name: Name,
    date: Date = None,
    guideline: Guideline = None,
    training: Annotated[bool | None, typer.Option(help="Whether it is a training round.", show_default=False)] = None,
    redo: Annotated[
        bool | None, typer.Option(help="Whether it holds stale annotations, done again.", show_default=False)
    ] = None,
) -> None:
    """Set a round's date or guideline version, or mark it as training or a redo. '' clears a value."""
    agree.Campaign(context.obj).set_round(name, date=date, guideline=guideline, training=training, redo=redo)
    show(f"Updated round {name}.")


@coders.command("set")
def set_coder(
    context: typer.Context,
    name: Name,
    role: Annotated[
        str | None, typer.Option("--role", metavar="ROLE", help="coder, reference, adjudication or model.")
    ] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="The coder's team.")] = None,
    same_as: Annotated[
        str | None, typer.Option(metavar="CODER", help="Count this name's work as that coder's.")
    ] = None,
) -> None:
    """Set a coder's role or team, or join two names of one person. '' clears a value."""
    agree.Campaign(context.obj).set_coder(name, role=role, team=team, same_as=same_as)
    show(f"Updated coder {name}.")


@guidelines.command("add")
@with_flags(REVISING)
def add_guideline(
    context: typer.Context,
    name: Name,
    file: Annotated[Path, typer.Argument(help="Markdown, plain text or .docx.", show_default=False)],
    date: Date = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What changed.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Store a guideline version. Rounds imported from now on are tied to it.

    The same name and text again corrects what is known of it.

    Example: agree guideline add v2 guideline.docx --rename dobj=obj --split nmod=nmod,obl
    """
    from agree.sections.terminal.revisions import added_summary

    revision = agree.Campaign(context.obj).add_guideline(name, file, date=date, note=note, **options)
    print(json.dumps(asdict(revision))) if as_json else show(added_summary(revision))


@guidelines.command("diff")
def diff_guidelines(
    context: typer.Context,
    first: Annotated[str, typer.Argument(metavar="A", show_default=False)],
    second: Annotated[str, typer.Argument(metavar="B", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """What changed from version A to B, by section, and the labels that this touched."""
    from agree.sections.terminal.revisions import diff_summary

    revision = agree.Campaign(context.obj).guideline_diff(first, second)
    print(json.dumps(asdict(revision))) if as_json else show(diff_summary(revision))


@guidelines.command("list")
def list_guidelines(context: typer.Context) -> None:
    """The guideline versions and their rounds."""
    from agree.sections.terminal.campaign import guideline_table

    show(guideline_table(agree.Campaign(context.obj).status()))
