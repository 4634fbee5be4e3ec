"""The report's last pages: problems in the data, and how the figures were made."""

import os
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from agree.analyses.estimates import FEW_DISPUTED, SMALL_SUPPORT
from agree.analyses.review import QuestionReview, Review
from agree.problems import summarise
from agree.sections.figures import round_name
from agree.sections.tasks import TASK_WORDING
from agree.stats.intervals import DEFAULT_RESAMPLES
from agree.stats.randomization import DEFAULT_PERMUTATIONS, SIGNIFICANCE
from agree.text import counted, listing, named
from reports.document import Block, Heading, Table, Text


def _shared_folder(review: Review) -> str:
    """The folder that holds all the files, which a reader doesn't need and the sender may not want to show."""
    folders = [Path(name).parent.parts for name in review.study.checksums if not name.startswith("sheet '")]
    shared = [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))]
    return f"{Path(*shared)}{os.sep}" if shared else ""


def _completeness(own: QuestionReview) -> str:
    latest = own.history[-1]
    volumes = {name: own.volumes[name] for name in own.people.coders}
    if not volumes:
        return f"{named(own.question.name)}: no coder answered."
    where = f"{named(own.question.name)} in {round_name(latest.headline.round)}"
    if min(volumes.values()) == latest.units:
        return (
            f"{where} is complete: {counted(latest.coders, 'coder')}, each with all {counted(latest.units, own.noun)}."
        )
    fewest, most = min(volumes, key=volumes.__getitem__), max(volumes.values())
    span = f"from {volumes[fewest]:,} ({named(fewest)}) to {most:,}" if volumes[fewest] < most else f"{most:,}"
    said = f"{where}: each coder annotated {span} of {counted(latest.units, own.noun)}."
    if single := latest.units - latest.headline.extra["items"]:
        said += f" Those where no two coders can be compared ({single:,}) add nothing to observed agreement."
    return said


def problem_blocks(review: Review) -> list[Block]:
    folder = _shared_folder(review)

    def shortened(text: str) -> str:
        return text.replace(folder, "") if folder else text

    rows = [
        [shortened(reason), f"{count:,}" if places else "", shortened(places)]
        for reason, count, places in summarise(review.problems)
    ]
    blocks: list[Block] = [Heading("Data problems"), *(Text(_completeness(own)) for own in review.questions)]
    if not rows:
        return [*blocks, Text("Nothing was skipped in reading, and no spelling or alignment problem was found.")]
    reading = "What was skipped or looked wrong, over all rounds. The JSON output lists every place."
    return [*blocks, Text(reading), Table(["Problem", "Count", "Where"], rows, "lrl")]


def _interval_methods(review: Review) -> str:
    rows = [row for row in review.results.results if row.kind != "test" and "interval" in row.extra]
    if not rows:
        return "No intervals were computed."
    used = {(row.extra["interval"].split("+")[0], row.unit) for row in rows}
    descriptions = {
        (
            "bca",
            None,
        ): f"a bias-corrected and accelerated bootstrap of {review.settings.resamples or DEFAULT_RESAMPLES:,} "
        f"resamples of {{}}s",
        ("jackknife", "document"): "a jackknife over {}s with Student's t",
        (
            "jackknife",
            "block",
        ): "a jackknife over ten contiguous {}s with Student's t, where there are fewer than five documents",
        ("jackknife", None): "a jackknife over {}s, where there are very many",
    }
    methods = [
        (descriptions.get((method, unit)) or descriptions[method, None]).format(unit) for method, unit in sorted(used)
    ]
    said = f"The 95% intervals come from {listing(methods)}."
    if any(row.extra["interval"].endswith("wilson") for row in rows):
        said += (
            f" Where fewer than {FEW_DISPUTED} cases show disagreement, or fewer than {SMALL_SUPPORT} bear "
            "on a figure, "
            "its interval is widened by Wilson's, since so few can't show how rare disagreement is."
        )
    return f"{said} A target is met when the whole interval lies above it, and not met when it lies below."


def _test_methods(review: Review) -> list[Block]:
    kinds = {own.change.extra["test"] for own in review.questions if own.change and "test" in own.change.extra}
    if not kinds:
        return []
    ways = {
        "sampled": f"{review.settings.permutations or DEFAULT_PERMUTATIONS:,} random reassignments",
        "exact": "all reassignments",
        "normal": "the normal limit of the statistic",
    }
    said = (
        "The last two rounds are compared by a two-sided randomization test on studentised jackknife pseudo-values, "
        "which allows for rounds of unlike size and for shared items. It uses "
        f"{listing(ways[kind] for kind in sorted(kinds))}, "
        f"and Holm's correction across questions. A change is reported at p < {SIGNIFICANCE}."
    )
    return [Text(said)]


def _setting_rows(settings: Mapping[str, Any], prefix: str = "") -> list[list[str]]:
    rows = []
    for name, value in settings.items():
        if isinstance(value, Mapping):
            rows += _setting_rows(value, f"{prefix}{name}.")
        else:
            rows.append([prefix + name, ", ".join(map(str, value)) if isinstance(value, list) else str(value)])
    return rows


def method_blocks(review: Review) -> list[Block]:
    headlines = [TASK_WORDING[own.question.task].method(own) for own in review.questions]
    cited: dict[str, dict[str, None]] = {}
    shown = {row.measure for row in review.results.results} | {
        row["measure"] for row in review.results.tables["pooled_pairs"]
    }
    for measure in (m for own in review.questions for scope in own.measures.values() for m in scope if m.name in shown):
        cited.setdefault(measure.citation, {})[measure.title] = None
    sources = "; ".join(f"{listing(titles)}: {citation}" for citation, titles in cited.items())
    settings = {"version": f"agree {review.results.version}", **review.results.settings}
    return [
        Heading("Methods and settings"),
        Text(
            " ".join(
                [
                    *headlines,
                    "Each round is scored on its own, and a reference takes no part in agreement among coders.",
                    "Coders' profiles pool the rounds under the current guideline, and drift and guideline "
                    "changes are tested on pooled rounds too.",
                ]
            )
        ),
        Text(_interval_methods(review)),
        *_test_methods(review),
        Text(f"Sources. {sources}.", quiet=True),
        Table(["Setting", "Value"], _setting_rows(settings), "ll"),
    ]
