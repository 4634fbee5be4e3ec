"""Guideline changes and their verdicts, in the terminal and in the report."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from agree.analyses.common.differences import HIGHER, LOWER, UNCLEAR
from agree.analyses.common.estimates import TOO_FEW
from agree.analyses.guidelines.comparison import GuidelineComparison, GuidelineReview
from agree.analyses.guidelines.effect import GuidelineEffect
from agree.analyses.guidelines.moves import SAME_CODER
from agree.analyses.guidelines.uptake import APPEARED, VANISHED
from agree.core import figures
from agree.core.estimates import Difference
from agree.core.figures import DASH, round_span
from agree.core.results import JsonRows, Results
from agree.core.text import capitalised, counted, listing, named
from agree.sections.terminal.questions import question_heading, signature
from reports.document import Block, Heading, Table, Text

_MOVES, _LABELS, _CHANGES_IN_FULL = 12, 40, 2
_NONE_STALE = "no earlier answer has a touched or split label, or all those were annotated again"
_METHOD = (
    "The effect is the touched labels' gain in agreement less the other labels' gain, since coders also improve with "
    "practice. Its baseline leaves out the last round before the change. It must hold both in points and as a share of "
    "the disagreement, so its p can be high although the interval excludes 0. It doesn't prove a cause: the worst "
    "labels may also be those that are learnt fastest."
)


def _wording(effect: GuidelineEffect) -> tuple[str, str]:
    """In brief and in full. The verdict is relative, so the touched labels may themselves have gone the other way."""
    if effect.verdict == UNCLEAR or effect.touched_labels is None:
        return "no clear effect", "changed no more than the other labels, as far as these data show"
    before, after = effect.touched_labels.before, effect.touched_labels.after
    if effect.verdict == LOWER:
        return f"touched labels {'lost' if after < before else 'fell behind'}", "fell behind the other labels"
    if after > before:
        return "touched labels gained", "improved more than the other labels"
    return "touched labels held up better", "held up better than the other labels"


def brief(effect: GuidelineEffect) -> str:
    return _wording(effect)[0] if effect.verdict in (HIGHER, LOWER, UNCLEAR) else "no verdict"


def verdict(effect: GuidelineEffect) -> str:
    version, labels = named(effect.between[1]), listing(map(named, effect.touched), 4)
    if effect.value is None or effect.verdict == TOO_FEW:
        return f"No verdict on {version}: {effect.remark}."
    evidence = f"effect {figures.with_interval(effect)}, {figures.p_phrase(effect.p_adjusted)}"
    if effect.verdict == UNCLEAR and (effect.low or 0) * (effect.high or 0) > 0:
        evidence += "; the test asks for more than an interval that excludes 0"
    return f"Under {version}, {labels} {_wording(effect)[1]}: {evidence}."


def in_brief(changes: Sequence[GuidelineReview]) -> str | None:
    """The latest change, for page one."""
    if not changes:
        return None
    last = changes[-1]
    said = [verdict(last.effect), _worse(last.differences, quiet=True), _behind(last.tables["uptake"], quiet=True)]
    earlier = [f"{named(own.effect.between[1])}: {brief(own.effect)}" for own in changes[-3:-1]]
    return " ".join(filter(None, [*said, f"Before that, {'; '.join(earlier)}." * bool(earlier)]))


def _levels(effect: GuidelineEffect) -> str | None:
    if not (effect.touched_labels and effect.other_labels):
        return None
    touched, others = (
        f"{figures.number(levels.before)} to {figures.number(levels.after)}"
        for levels in (effect.touched_labels, effect.other_labels)
    )
    return (
        f"From the baseline ({round_span(effect.baseline)}), the touched labels went from {touched}, and "
        f"the others from {others}."
    )


def _overall(row: Difference, title: str, facts: Mapping[str, Any]) -> str:
    if row.value is None:
        return f"{capitalised(title)} can't be compared: {row.undefined}."
    before, after = (
        f"{value} ({round_span(rounds)})" for value, rounds in zip(figures.sides(row), facts["rounds"], strict=True)
    )
    test = figures.p_phrase(row.p_adjusted) if row.p is not None else str(row.note)
    if row.verdict in (HIGHER, LOWER) and (row.low or 0) < 0 < (row.high or 0):
        test += " (the interval is more cautious than the test when there is little data)"
    return f"Overall, {title} went from {before} to {after}: {figures.with_interval(row)}, {test}."


def by_label(rows: Sequence[Difference]) -> list[Difference]:
    own = [row for row in rows if row.label is not None]
    return [row for row in own if row.measure == own[0].measure and row.value is not None]


def _worse(rows: Sequence[Difference], quiet: bool = False) -> str | None:
    worse = [
        f"{named(row.label)} ({' to '.join(figures.sides(row))})" for row in by_label(rows) if row.verdict == LOWER
    ]
    if worse:
        return f"Got worse: {listing(worse, 5)}."
    return None if quiet or not by_label(rows) else "No label clearly got worse."


def _confusions(rows: JsonRows) -> list[str]:
    said = []
    for verdict_name, lead in (
        (VANISHED, "Confusions that vanished or halved"),
        (APPEARED, "Confusions that appeared or doubled"),
    ):
        found = [
            f"{named(own['first'])} with {named(own['second'])} ({own['before']:.1%} to {own['after']:.1%} of "
            "pairs of answers)"
            for own in rows
            if own["verdict"] == verdict_name
        ]
        said += [f"{lead}: {listing(found, 5)}."] * bool(found)
    return said or ["No confusion clearly vanished or appeared."] * bool(rows)


def _behind(rows: JsonRows, quiet: bool = False) -> str | None:
    def why(own: Mapping[str, Any]) -> str:
        kept = listing(
            (f"{named(label)} {counted(count, 'time')}" for label, count in own["retired_labels"].items()), 3
        )
        gap = (
            f"deviation on the touched labels went from {figures.number(own['before'])} to "
            f"{figures.number(own['after'])}"
        )
        return "; ".join([f"still gave {kept}"] * bool(own["retired_labels"]) + [gap] * own["differs"])

    if flagged := [f"{named(own['coder'])} ({why(own)})" for own in rows if own["flagged"]]:
        return f"May not have taken up the change: {listing(flagged, 5)}."
    if quiet or not rows:
        return None
    if any(own["p"] is not None for own in rows):
        return "Nobody clearly lags behind the change."
    return "To say who has not taken up the change needs three coders on the touched labels, both before and after."


def _suggested_flags(moves: JsonRows) -> list[str]:
    olds: dict[str, list[str]] = {}
    news: dict[str, list[str]] = {}
    for own in (own for own in moves if own["looks_like"] and not own["recorded"]):
        if own["looks_like"] == "split":
            news.setdefault(own["from"], [own["from"]] * own["still_used"]).append(own["to"])
        else:
            olds.setdefault(own["to"], [own["to"]] * (not own["new_label"])).append(own["from"])
    flags = [("split", [old], new) for old, new in news.items() if len(new) > 1]
    flags += [("merge" if len(old) > 1 else "rename", old, [new]) for new, old in olds.items()]
    return [f"--{flag} " + shlex.quote(f"{','.join(old)}={','.join(new)}") for flag, old, new in flags]


def _moves(moves: JsonRows, noun: str) -> list[Block]:
    if not moves:
        return []
    shown = [own for index, own in enumerate(moves) if index < _MOVES or own["looks_like"]][: 2 * _MOVES]
    cells = [
        [
            own["from"],
            own["difference"] or own["to"],
            f"{own['count']:,}",
            figures.percent(own["count"] / own["of"]),
            "recorded" if own["recorded"] else f"a {own['looks_like']}?" if own["looks_like"] else DASH,
        ]
        for own in shown
    ]
    whose = (
        "each coder's own answer"
        if moves[0]["basis"] == SAME_CODER
        else "the commonest answer (no coder has one under both versions)"
    )
    total = counted(sum(own["count"] for own in moves), "time")
    table = Table(["From", "To", "Times", "Share of “from”", "Change of label set"], cells, "llrrl")
    blocks: list[Block] = [
        Text(f"On {noun}s annotated again, {whose} changed {total}. Most often:"),
        figures.without_empty_columns(table),
    ]
    if flags := _suggested_flags(moves):
        blocks.append(Text(f"If the label set changed so, record it with `agree guideline add`: {' '.join(flags)}"))
    return blocks


def stale_command(between: Sequence[str]) -> str:
    return f"agree compare --guidelines {shlex.join(between)} --stale FILE.xlsx"


def to_redo(change: GuidelineReview) -> str:
    return _stale(change.tables["stale_counts"], change.effect.between, None) or f"Nothing: {_NONE_STALE}."


def _stale(counts: JsonRows, between: Sequence[str], written: str | None) -> str | None:
    if not counts:
        return f"Wrote {written}, with no rows: {_NONE_STALE}." if written else None
    reasons: Counter[str] = Counter()
    for own in counts:
        reasons[own["reason"]] += own["count"]
    why = listing((f"{count:,} because {reason}" for reason, count in reasons.most_common()), 4)
    why = why if len(reasons) > 1 else f"because {next(iter(reasons))}"
    command = f"`{stale_command(between)}` lists them by coder."
    return f"Earlier annotations to redo: {reasons.total():,} ({why}). " + (
        f"Wrote them to {written}." if written else command
    )


def _label_table(
    rows: Sequence[Difference], effect: GuidelineEffect, titles: Mapping[str, str], most: int
) -> list[Block]:
    touched = effect.touched
    ranked = sorted(by_label(rows), key=lambda row: (row.label not in touched, 1 if row.p is None else row.p))
    cells = [
        [
            (row.label or "") + " (touched)" * (row.label in touched),
            *figures.sides(row),
            figures.value(row),
            figures.interval(row),
            TOO_FEW if row.verdict == TOO_FEW else figures.p_value(row.p_adjusted),
        ]
        for row in ranked[:most]
    ]
    if not cells:
        return []
    table = Table(
        [
            f"{capitalised(titles[ranked[0].measure])} by label",
            *effect.between,
            "Change",
            "95% interval",
            "Holm p",
        ],
        cells,
        "lrrrrr",
    )
    more = Text(f"… and {counted(len(ranked) - most, 'more label')}, with less evidence of a change.", quiet=True)
    return [figures.without_empty_columns(table), *[more] * (len(ranked) > most)]


def _change(change: GuidelineReview, titles: Mapping[str, str], most: int, written: str | None = None) -> list[Block]:
    rows, effect, tables = change.differences, change.effect, change.tables
    [facts] = tables["guideline_changes"]
    overall = [_overall(row, titles[row.measure], facts) for row in rows[:1] if row.label is None]
    said = [verdict(effect), _levels(effect), *overall]
    after = [
        _worse(rows),
        *_confusions(tables["confusion_changes"]),
        _behind(tables["uptake"]) if facts["touched"] or facts["label_changes"] else None,
    ]
    stale = _stale(tables["stale_counts"], facts["between"], written)
    return [
        Text(" ".join(filter(None, said))),
        *_label_table(rows, effect, titles, most),
        *[Text(" ".join(filter(None, after)))] * any(after),
        *_moves(tables["moves"], facts["decides"]),
        *([Text(stale)] if stale else []),
    ]


def pages(changes: Sequence[GuidelineReview], titles: Mapping[str, str]) -> list[Block]:
    blocks: list[Block] = []
    if older := changes[:-_CHANGES_IN_FULL]:
        cells = [
            [
                own.effect.between[1],
                " ".join(filter(None, [verdict(own.effect), _worse(own.differences, quiet=True)])),
            ]
            for own in older
        ]
        blocks += [Heading("Earlier guideline changes", 2), Table(["Version", "Verdict"], cells, "ll")]
    for own in changes[-_CHANGES_IN_FULL:]:
        [facts] = own.tables["guideline_changes"]
        blocks.append(Heading("Guideline " + " to ".join(facts["between"]), 2))
        blocks += [Text(f"Note: {facts['note']}", quiet=True)] * bool(facts["note"])
        blocks += _change(own, titles, _MOVES)
        blocks += [Text(" ".join(f"{capitalised(caveat)}." for caveat in facts["caveats"]))] * bool(facts["caveats"])
    return blocks + [Text(_METHOD, quiet=True)] * any(own.effect.value is not None for own in changes)


def guidelines_blocks(comparison: GuidelineComparison, written: str | None) -> list[Block]:
    blocks: list[Block] = []
    for change in comparison.questions:
        [facts] = change.tables["guideline_changes"]
        touched = f"Touched labels, from {facts['touched_from']}: {listing(map(named, facts['touched']), 20)}."
        blocks.append(question_heading(change.question))
        if facts["touched"]:
            blocks.append(Text(touched))
        blocks += _change(change, comparison.titles, _LABELS, written)
    if any(change.effect.value is not None for change in comparison.questions):
        blocks.append(Text(f"\n{_METHOD}", quiet=True))
    return [*blocks, signature(comparison.settings)]


def guidelines_summary(results: Results, written: str | None) -> list[Block]:
    return guidelines_blocks(cast(GuidelineComparison, results._analysis), written)
