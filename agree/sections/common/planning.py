"""How much to annotate twice next time, in the terminal and in the report."""

import math

from agree.analyses.common.estimates import SMALL_SUPPORT
from agree.analyses.planning import Plan, Plans
from agree.core.figures import round_name, rounded_up, with_interval
from agree.core.text import counted, listing, named
from agree.sections.terminal.heading_and_signature import question_heading
from reports.document import Block, Heading, Table, Text

_MOST_LISTED = 8


def in_brief(plan: Plan) -> str:
    goals, sizes = plan.goals, plan.sizes
    if sizes.undefined:
        return f"No size can be planned from {round_name(plan.headline.round)}: {sizes.undefined}."
    for_width, for_change = _amounts(plan)
    interval = f"an interval {_goal_text(goals.width)} wide"
    return f"About {for_width} for {interval}, and {for_change} to detect a drop of {_goal_text(goals.change)}."


def thin_overlap(plan: Plan) -> str | None:
    if not plan.thin_pairs:
        return None
    who = counted(len(plan.thin_pairs), "pair" if len(plan.thin_pairs[0].coders) == 2 else "coder")
    return f"the overlap is under {counted(plan.goals.min_overlap, plan.goals.overlap_in)} for {who}."


def pages(plan: Plan) -> list[Block]:
    return [Heading("The next round", 2), *_sizes(plan), *_overlap(plan)]


def plan_blocks(plans: Plans) -> list[Block]:
    blocks: list[Block] = []
    for plan in plans.questions:
        blocks += [question_heading(plan.question), *_sizes(plan), *_overlap(plan)]
    return [*blocks, Text("\n--width and --change set other goals, and --json lists every pair and label.", quiet=True)]


def _amounts(plan: Plan) -> tuple[str, str]:
    """Say how much annotation is needed for the wanted interval width, and how much to detect the change."""

    def amount(items: int, documents: int | None) -> str:
        text = counted(rounded_up(items), plan.goals.counted)
        if plan.goals.seconds_each:
            text = counted(rounded_up(math.ceil(items * plan.goals.seconds_each / 60)), "minute")
        return f"{text} in {counted(documents, 'document')}" if documents else text

    sizes = plan.sizes
    return amount(sizes.for_width, sizes.documents_for_width), amount(sizes.for_change, sizes.documents_for_change)


def _goal_text(goal: float) -> str:
    return f"{goal:.3f}".removesuffix("0")


def _sizes(plan: Plan) -> list[Block]:
    if plan.sizes.undefined:
        return [Text(in_brief(plan))]
    goals, row = plan.goals, plan.headline
    for_width, for_change = _amounts(plan)
    detect = f"To detect a drop of {_goal_text(goals.change)} between two such rounds, {goals.power:.0%} of the time"
    rows = [[f"A 95% interval {_goal_text(goals.width)} wide", for_width], [detect, for_change]]
    if row.more_items:
        for_target = counted(rounded_up(row.more_items + row.items), goals.counted)
        rows.append([f"To settle the target of {row.target:g}", for_target])
    text = (
        f"In {round_name(row.round)}, {goals.title} is {with_interval(row)} on {counted(row.items, goals.counted)} "
        "with two or more coders. If the next round is like it, with as many coders on each, it needs about this much."
    )
    if row.holds_for:
        text += " That holds for more of the same few documents; new ones will need more."
    return [Text(text), Table(["Goal", "Annotated by two or more"], rows, "lr")]


def _overlap(plan: Plan) -> list[Block]:
    blocks: list[Block] = []
    least = counted(plan.goals.min_overlap, plan.goals.overlap_in)
    if pairs := plan.thin_pairs:
        who = "Pairs that share" if len(pairs[0].coders) == 2 else "Coders who share with anyone"
        listed = "; ".join(f"{listing(map(named, pair.coders))} ({pair.shared})" for pair in pairs[:_MOST_LISTED])
        more = f"; and {len(pairs) - _MOST_LISTED:,} more" if len(pairs) > _MOST_LISTED else ""
        blocks.append(Text(f"{who} fewer than {least}: {listed}{more}."))
    elif plan.goals.items:
        blocks.append(Text(f"Everyone has enough overlap: at least {least}."))
    labels = [
        f"{named(thin.label)} ({thin.support}" + (f"; needs {rounded_up(thin.needed):,})" if thin.needed else ")")
        for thin in reversed(plan.thin_labels)
    ]
    if labels:
        which = f"Labels on fewer than {SMALL_SUPPORT} shared {plan.labelled}s"
        needs = f"with the {plan.goals.counted}s that would bring each there"
        blocks.append(Text(f"{which}, {needs}: {listing(labels, _MOST_LISTED)}."))
    return blocks
