"""The report's last pages: problems in the data, and how the figures were made."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from agree.analyses.common.estimates import FEW_DISPUTED, SMALL_SUPPORT
from agree.analyses.report.review import QuestionReview, Review
from agree.core import figures
from agree.core.estimates import SIGNIFICANCE, Estimate
from agree.core.figures import round_name
from agree.core.notices import summarise
from agree.core.text import capitalised, counted, listing, named, quote
from agree.stats.intervals import DEFAULT_RESAMPLES
from agree.stats.randomization import DEFAULT_PERMUTATIONS
from agree.tasks.registry import task_named
from agree.version import VERSION
from reports.document import Block, Heading, Table, Text

_MOST_PROBLEMS = 25


def without_folder(review: Review) -> Callable[[str], str]:
    """Takes out the folder that holds all the files, which the sender may not want to show."""
    folders = [Path(name).parent.parts for name in review.study.checksums if not name.startswith("sheet '")]
    shared = [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))]
    # Only where a path starts, since a folder's name may also end a longer one.
    folder = re.compile(r"(?<![^\s('“])" + re.escape(f"{Path(*shared)}{os.sep}"))
    return lambda text: folder.sub("", text) if shared else text


def completeness(own: QuestionReview) -> str:
    latest = own.history.rounds[-1]
    volumes = {name: own.latest.volumes[name] for name in own.latest.people.coders}
    if not volumes:
        return f"{named(own.question.name)}: no coder answered."
    where = f"{named(own.question.name)} in {round_name(latest.headline.round)}"
    if min(volumes.values()) == latest.units:
        material = counted(latest.units, own.latest.noun)
        return f"{where} is complete: {counted(latest.coders, 'coder')}, each with all {material}."
    fewest, most = min(volumes, key=volumes.__getitem__), max(volumes.values())
    span = f"from {volumes[fewest]:,} ({named(fewest)}) to {most:,}" if volumes[fewest] < most else f"{most:,}"
    said = f"{where}: each coder annotated {span} of {counted(latest.units, own.latest.noun)}."
    if single := latest.units - latest.headline.items:
        said += f" Those where no two coders can be compared ({single:,}) add nothing to observed agreement."
    return said


def notice_blocks(review: Review) -> list[Block]:
    shortened = without_folder(review)
    rows = [
        [shortened(reason), f"{count:,}" if places else "", shortened(places)]
        for reason, count, places in summarise(review.notices)
    ]
    heading = Heading("Data problems", key="problems")
    if not rows:
        return [heading, Text("Nothing was skipped in reading, and no spelling or alignment problem was found.")]
    reading = "What was skipped or looked wrong, over all rounds. The report as HTML or XLSX lists every place."
    reading += f" These are the first {_MOST_PROBLEMS} of {len(rows):,} kinds." * (len(rows) > _MOST_PROBLEMS)
    return [heading, Text(reading), Table(["Problem", "Count", "Where"], rows[:_MOST_PROBLEMS], "lrl")]


def _interval_kinds(rows: Sequence[Estimate], review: Review) -> str:
    used = {(row.interval.split("+")[0], row.unit) for row in rows if row.interval}
    resamples = review.settings.resamples or DEFAULT_RESAMPLES
    descriptions = {
        ("bca", None): f"a bias-corrected and accelerated bootstrap of {resamples:,} resamples of {{}}s",
        ("jackknife", "document"): "a jackknife over {}s with Student's t",
        ("jackknife", "block"): (
            "a jackknife over ten contiguous {}s with Student's t, where there are fewer than five documents"
        ),
        ("jackknife", None): "a jackknife over {}s, where there are very many",
    }
    return listing((descriptions.get(own) or descriptions[own[0], None]).format(own[1]) for own in sorted(used))


def _interval_methods(review: Review) -> str:
    rows = [row for row in review.rows if isinstance(row, Estimate) and row.interval]
    if not rows:
        return "No intervals were computed."
    said = f"The 95% intervals come from {_interval_kinds(rows, review)}."
    if any(str(row.interval).endswith("wilson") for row in rows):
        said += (
            f" Where fewer than {FEW_DISPUTED} cases show disagreement, or fewer than {SMALL_SUPPORT} bear "
            "on a figure, its interval is widened by Wilson's, since so few can't show how rare disagreement is."
        )
    return f"{said} A target is met when the whole interval lies above it, and not met when it lies below."


def _test_methods(review: Review) -> list[Block]:
    kinds = {own.history.change.test for own in review.questions if own.history.change and own.history.change.test}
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


def _finding(own: QuestionReview) -> str:
    row, lead, latest = own.headline, own.latest.lead("all"), own.history.rounds[-1]
    kind = f"{own.question.scale} scale" if own.question.scale else own.question.task
    done = (
        f"For {named(own.question.name)}{f' ({kind})' * (kind != own.question.name)}, "
        f"{counted(latest.coders, 'coder')} annotated "
        f"{counted(latest.units, own.latest.noun)}, "
        f"{'all' if latest.units == row.items else format(row.items, ',')} of them by at least two."
    )
    form, raw = f", with the {lead.form}" * bool(lead.form), row.agreement
    interval = f", 95% CI [{figures.number(row.low)}, {figures.number(row.high)}]" * (row.low is not None)
    said = [
        f"{capitalised(lead.title)} ({lead.citation}{form}) was {figures.value(row)}{interval}"
        + f"; raw agreement was {figures.percent(raw)}" * (raw is not None)
        + "."
    ]
    if trim := own.latest.for_task.settings.trim:
        said.append(f"The characters {quote(trim)} were first trimmed from the ends of spans.")
    against = own.latest.lead("reference")
    if values := sorted(
        row.value for row in own.latest.select("reference", measure=against.name) if row.value is not None
    ):
        span = " to ".join(dict.fromkeys(map(figures.number, (values[0], values[-1]))))
        said.append(f"Against a reference, {against.title} was {span}.")
    return " ".join([done, *said[row.value is None :]])


def _paragraph(review: Review) -> str:
    rows = [own.headline for own in review.questions if own.headline.interval]
    widened = ", widened by Wilson's interval where disagreements were few" * any(
        str(row.interval).endswith("wilson") for row in rows
    )
    intervals = f" Confidence intervals come from {_interval_kinds(rows, review)}{widened}." * bool(rows)
    tool = f"Agreement in {round_name(review.round)} was computed with agree {VERSION} (seed {review.settings.seed})."
    return f"{tool} {' '.join(map(_finding, review.questions))}{intervals}"


def method_blocks(review: Review) -> list[Block]:
    headlines = [task_named(own.question.task).pages.method(own.latest.for_task) for own in review.questions]
    cited: dict[str, dict[str, None]] = {}
    shown = {row.measure for row in review.rows} | {
        row.measure for asked in review.questions for rows in asked.latest.for_task.pooled.values() for row in rows
    }
    for measure in (
        m for own in review.questions for scope in own.latest.measures.values() for m in scope if m.name in shown
    ):
        cited.setdefault(measure.citation, {})[measure.title] = None
    sources = "; ".join(f"{listing(titles)}: {citation}" for citation, titles in cited.items())
    settings = {"version": f"agree {VERSION}", **review.cited_settings}
    return [
        Heading("Methods and settings"),
        Text(
            " ".join(
                [
                    *headlines,
                    "Each round is scored on its own, and a reference takes no part in agreement among coders.",
                    "Coders' profiles pool the rounds under the current guideline, and their deviations are "
                    "tested in the latest round alone as well. Drift and guideline "
                    "changes are tested on pooled rounds too.",
                ]
            )
        ),
        Text(_interval_methods(review)),
        *_test_methods(review),
        Text(f"Sources. {sources}.", quiet=True),
        Table(["Setting", "Value"], _setting_rows(settings), "ll"),
        Heading("A paragraph for a paper", 2),
        Text(_paragraph(review)),
    ]
