"""How much to annotate twice next time, in the terminal and in the report."""

import math
from collections.abc import Mapping
from typing import Any, cast

from agree.analyses.common.estimates import SMALL_SUPPORT
from agree.analyses.planning import Plan, Plans
from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.figures import round_name
from agree.core.results import JsonRows, Results
from agree.core.text import counted, listing, named
from agree.sections.terminal.questions import question_heading
from reports.document import Block, Heading, Table, Text

_LISTED = 8


def _amount(plan: Mapping[str, Any], goal: str) -> str:
    amount, documents = counted(figures.rounded_up(plan[f"for_{goal}"]), plan["counted"]), plan[f"documents_for_{goal}"]
    if plan["seconds_each"]:
        amount = counted(figures.rounded_up(math.ceil(plan[f"for_{goal}"] * plan["seconds_each"] / 60)), "minute")
    return f"{amount} in {counted(documents, 'document')}" if documents else amount


def _goal(value: float) -> str:
    return f"{value:.3f}".removesuffix("0")


def _no_size(plan: Mapping[str, Any], row: Estimate) -> str:
    return f"No size can be planned from {round_name(row.round)}: {plan['undefined']}."


def _sizes(plan: Mapping[str, Any], row: Estimate) -> list[Block]:
    if plan["undefined"]:
        return [Text(_no_size(plan, row))]
    noun = plan["counted"]
    goals = [
        [f"A 95% interval {_goal(plan['width'])} wide", _amount(plan, "width")],
        [
            f"To detect a drop of {_goal(plan['change'])} between two such rounds, {plan['power']:.0%} of the time",
            _amount(plan, "change"),
        ],
    ]
    if more := row.more_items:
        goals.append(
            [
                f"To settle the target of {row.target:g}",
                counted(figures.rounded_up(more + plan["items"]), noun),
            ]
        )
    said = (
        f"In {round_name(row.round)}, {plan['title']} is {figures.with_interval(row)} on "
        f"{counted(plan['items'], noun)} "
        "with two or more coders. If the next round is like it, with as many coders on each, it needs about this much."
    )
    if row.holds_for:
        said += " That holds for more of the same few documents; new ones will need more."
    return [Text(said), Table(["Goal", "Annotated by two or more"], goals, "lr")]


def _overlap(tables: Mapping[str, JsonRows], labelled: str) -> list[Block]:
    [plan], pairs, labels = tables["plan"], tables["thin_pairs"], tables["thin_labels"]
    least, said = counted(plan["min_overlap"], plan["overlap_in"]), []
    if pairs:
        who = "Pairs that share" if len(pairs[0]["coders"]) == 2 else "Coders who share with anyone"
        shown = [f"{listing(map(named, own['coders']))} ({own['shared']})" for own in pairs[:_LISTED]]
        said.append(
            f"{who} fewer than {least}: {'; '.join(shown)}"
            + f"; and {len(pairs) - _LISTED:,} more" * (len(pairs) > _LISTED)
            + "."
        )
    elif plan["items"]:
        said.append(f"Everyone has enough overlap: at least {least}.")
    if labels:
        shown = [
            f"{named(own['label'])} ({own['support']}"
            + (f"; needs {figures.rounded_up(own['needed']):,})" if own["needed"] else ")")
            for own in reversed(labels)
        ]
        said.append(
            f"Labels on fewer than {SMALL_SUPPORT} shared {labelled}s, with the {plan['counted']}s that would bring "
            f"each there: {listing(shown, _LISTED)}."
        )
    return list(map(Text, said))


def in_brief(planned: Plan) -> str:
    [plan] = planned.tables["plan"]
    if plan["undefined"]:
        return _no_size(plan, planned.headline)
    return (
        f"About {_amount(plan, 'width')} for an interval {_goal(plan['width'])} wide, and {_amount(plan, 'change')} "
        f"to detect a drop of {_goal(plan['change'])}."
    )


def thin_overlap(planned: Plan) -> str | None:
    [plan], pairs = planned.tables["plan"], planned.tables["thin_pairs"]
    who = counted(len(pairs), "pair" if pairs and len(pairs[0]["coders"]) == 2 else "coder")
    return f"the overlap is under {counted(plan['min_overlap'], plan['overlap_in'])} for {who}." if pairs else None


def pages(planned: Plan) -> list[Block]:
    sizes = _sizes(planned.tables["plan"][0], planned.headline)
    return [Heading("The next round", 2), *sizes, *_overlap(planned.tables, planned.labelled)]


def plan_blocks(plans: Plans) -> list[Block]:
    blocks: list[Block] = []
    for planned in plans.questions:
        blocks += [question_heading(planned.question), *pages(planned)[1:]]
    return [*blocks, Text("\n--width and --change set other goals, and --json lists every pair and label.", quiet=True)]


def plan_summary(results: Results) -> list[Block]:
    return plan_blocks(cast(Plans, results._analysis))
