"""The commands that analyse files or a campaign."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import agree
from agree.cli.app import app
from agree.cli.flags import (
    ANALYSING,
    DAMAGING,
    EVALD,
    PLANNING,
    READING,
    REPORTING,
    TESTING,
    TREES,
    AsJson,
    Files,
    with_flags,
)
from agree.cli.printing import print_error, print_warnings, show

Two = tuple[str, str] | None


def _source(context: typer.Context, files: list[Path] | None, options: dict[str, Any]) -> object:
    """Files named in a campaign's folder are read with its settings."""
    if not files:
        return agree.Campaign(context.obj)
    from agree.core.settings import SETTINGS_FILE

    if not options["settings"] and (own := (context.obj or Path()) / SETTINGS_FILE).exists():
        options["settings"] = own
    return files


@app.command()
@with_flags(READING, TREES, ANALYSING)
def score(
    context: typer.Context,
    files: Files = None,
    as_json: AsJson = False,
    by: Annotated[
        str | None, typer.Option(metavar="PART", help="Also score each document, team, week or month.")
    ] = None,
    require: Annotated[
        float | None,
        typer.Option(
            metavar="VALUE", min=-1, max=1, help="Exit with 3 unless each question's lower bound reaches this."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Agreement of all coders, of each pair, per label, and against the reference.

    Example: agree score ratings.csv --scale ordinal --labels 1,2,3,4,5
    """
    from agree.analyses.agreement.score import unmet
    from agree.sections.terminal.summaries import score_summary

    source = _source(context, files, options)
    results = agree.score(source, by=by, require=require, **options)
    print_warnings(results.warnings)
    print(results.to_json()) if as_json else show(score_summary(results))
    if failures := unmet(results):
        print_error("\n".join(f"Not met: {failure}" for failure in failures))
        raise typer.Exit(3)


@app.command()
@with_flags(READING, TREES, TESTING, {name: ANALYSING[name] for name in ("resamples", "seed", "ignore_documents")})
def coders(context: typer.Context, files: Files = None, as_json: AsJson = False, **options: Any) -> None:
    """Each coder's profile, and who differs from their colleagues.

    Example: agree coders ratings.csv --reference gold
    """
    from agree.sections.common.coders import coders_summary

    source = _source(context, files, options)
    results = agree.coders(source, **options)
    print_warnings(results.warnings)
    print(results.to_json()) if as_json else show(coders_summary(results))


@app.command()
@with_flags(READING, TREES, ANALYSING, TESTING)
def compare(
    context: typer.Context,
    files: Files = None,
    coders: Annotated[
        Two, typer.Option(metavar="A B", help="Two coders, against the reference or else the others.")
    ] = None,
    rounds: Annotated[Two, typer.Option(metavar="A B", help="Two rounds.")] = None,
    guidelines: Annotated[Two, typer.Option(metavar="A B", help="Two guideline versions, the older first.")] = None,
    stale: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="With --guidelines: write the annotations to redo (.xlsx, .csv)."),
    ] = None,
    alternative: Annotated[
        str | None, typer.Option(metavar="SIDE", help="two-sided (the default), greater (B > A) or less.")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """The difference B minus A, with its interval and a randomization test.

    Example: agree compare --rounds 1 2
    """
    from agree.sections.common.guidelines import guidelines_summary
    from agree.sections.terminal.summaries import comparison_summary

    source = _source(context, files, options)
    results = agree.compare(
        source, coders=coders, rounds=rounds, guidelines=guidelines, stale=stale, alternative=alternative, **options
    )
    print_warnings(results.warnings)
    if as_json:
        print(results.to_json())
    else:
        show(guidelines_summary(results, str(stale or "")) if guidelines else comparison_summary(results))


@app.command()
@with_flags(READING, TREES)
def disagreements(
    context: typer.Context,
    files: Files = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="An .xlsx or .csv with a column for decisions."),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """What to discuss in the latest round, worst first, with every answer and a suggestion.

    Example: agree disagreements -o meeting.xlsx, and afterwards agree import meeting.xlsx
    """
    from agree.sections.common.disputes import disagreements_summary

    source = _source(context, files, options)
    results = agree.disagreements(source, output, **options)
    print_warnings(results.warnings)
    print(results.to_json()) if as_json else show(disagreements_summary(results, str(output or "")))


@app.command()
@with_flags(READING, TREES, PLANNING, {name: ANALYSING[name] for name in ("target", "seed", "ignore_documents")})
def plan(
    context: typer.Context,
    files: Files = None,
    min_overlap: Annotated[int | None, typer.Option(metavar="N", help="What each pair should share (20).")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """How much to annotate twice in the next round, and which pairs and labels have too little.

    Example: agree plan --width 0.08 --change 0.05
    """
    from agree.sections.common.planning import plan_summary

    source = _source(context, files, options)
    results = agree.plan(source, min_overlap=min_overlap, **options)
    print_warnings(results.warnings)
    print(results.to_json()) if as_json else show(plan_summary(results))


@app.command()
@with_flags(READING, TREES, ANALYSING, DAMAGING)
def calibrate(context: typer.Context, files: Files = None, as_json: AsJson = False, **options: Any) -> None:
    """What the score means on these data: how much damage would give it, and which errors the coders make.

    Example: agree calibrate grids --pattern '{coder}/{document}.TextGrid' --tier phrases --base-tier words
    """
    from agree.sections.common.calibration import calibration_summary

    source = _source(context, files, options)
    results = agree.calibrate(source, **options)
    print_warnings(results.warnings)
    print(results.to_json()) if as_json else show(calibration_summary(results))


@app.command()
@with_flags(READING, TREES, ANALYSING, TESTING, DAMAGING, PLANNING, REPORTING)
def report(
    context: typer.Context,
    files: Files = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="A .pdf (report.pdf), .html or .xlsx.")
    ] = None,
    coder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write a private sheet for this coder (feedback.pdf).")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Write the report on the latest round, with its history.

    Example: agree report sheets --pattern '{round}/{coder}.xlsx' -o week.pdf
    """
    source = _source(context, files, options)
    output = output or Path("report.pdf" if coder is None else "feedback.pdf")
    results = agree.report(source, output, coder=coder, **options)
    print_warnings(results.warnings)
    print(results.to_json()) if as_json else show(f"Wrote {output}.")


@app.command()
@with_flags(TREES, EVALD)
def evald(
    context: typer.Context,
    gold: Annotated[Path, typer.Argument(help="The reference: CoNLL-U, CoNLL-X or Malt-TAB.", show_default=False)],
    system: Annotated[Path, typer.Argument(help="The trees to score.", show_default=False)],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the report here.")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score dependency trees against a reference, and analyse the errors. Frame analysis is Sabine Buchholz's.

    Example: agree evald gold.conllu parsed.conllu --exclude-punctuation
    """
    from agree.sections.terminal.evald import evald_text

    _source(context, [gold], options)
    results = agree.evald(gold, system, output=output, **options)
    print_warnings(results.warnings)
    if as_json:
        print(results.to_json())
    elif "output" in results.settings:
        show(f"Wrote {results.settings['output']}.")
    else:
        sys.stdout.buffer.write(evald_text(results))


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = Path("agree-demo"),
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The seed of the simulation.")] = 0,
) -> None:
    """Simulate a six-week campaign, import it, and report on it."""
    from agree.api.functions import demo_campaign

    agree.report(demo_campaign(folder, seed), folder / "report.pdf")
    show(f"Simulated a campaign in {folder}. The coders' files are in {folder / 'input'}.")
    show(f"Wrote {folder / 'report.pdf'}. Next, try: agree -C {folder} score")
