"""How coders differ: their labels, confusions, repeats, trends and groups."""

from collections.abc import Mapping, Sequence
from typing import Any

from agree.analyses.coders.habits import OVERUSED
from agree.analyses.coders.profiles import copy_warning
from agree.analyses.common.differences import HIGHER, LOWER, UNCLEAR
from agree.core import figures
from agree.core.estimates import SIGNIFICANCE
from agree.core.figures import DASH, round_name
from agree.core.results import JsonRows
from agree.core.text import capitalised, listing, named
from agree.sections.common.disputes import clipped, excerpt, where
from reports.document import Block, Matrix, MatrixCell, Table, Text

_MOST_CODERS, _MOST_ROUNDS, _EXAMPLE = 12, 10, 70
MOVES = {HIGHER: "Rose", LOWER: "Fell"}


def _when(pair: Mapping[str, Any]) -> str:
    if pair.get("round"):
        return f"In {round_name(pair['round'])}, "
    return "" if pair["ongoing"] else "In earlier rounds, "


def copies(tables: Mapping[str, JsonRows]) -> str | None:
    pairs = tables["possible_copies"]
    said = [f"{_when(own)}{copy_warning(own, tables['coders'][0]['decides'])}." for own in pairs[:1]]
    others = listing((" with ".join(map(named, own["coders"])) for own in pairs[1:]), 4)
    return " ".join(said + [f"Likewise {others}."] * (len(pairs) > 1)) or None


def without_mirror_images(tables: Mapping[str, JsonRows], people: Sequence[str]) -> Mapping[str, JsonRows]:
    """Of only two coders, the second's habits are the first's turned round."""
    mirrored = ("label_use", "label_mix", "coder_confusions") if len(people) == 2 else ()
    return {**tables, **{name: [own for own in tables[name] if own["coder"] != people[1]] for name in mirrored}}


def label_use(tables: Mapping[str, JsonRows]) -> list[Block]:
    if not tables["label_mix"]:
        return []
    found = sorted((own for own in tables["label_use"] if own["verdict"]), key=lambda own: (own["coder"], own["p"]))
    named_already = {own["coder"] for own in found}
    mixes = [
        named(own["coder"])
        for own in tables["label_mix"]
        if (own["p_adjusted"] if own["p_adjusted"] is not None else 1) < SIGNIFICANCE
        and own["coder"] not in named_already
    ]
    mixed = f"Taken together, the labels of {listing(mixes, 6)} differ from their colleagues' (Stuart-Maxwell)." * bool(
        mixes
    )
    if not found:
        return [Text(f"Nobody clearly gives any one label more or less often than colleagues do. {mixed}".strip())]
    cells = [
        [
            own["coder"],
            own["label"],
            "more" if own["verdict"] == OVERUSED else "less",
            *(f"{own[key]:,.0f} ({figures.percent(own[key] / own['compared'])})" for key in ("given", "by_colleagues")),
            figures.p_value(own["p_adjusted"]),
        ]
        for own in found[: 2 * _MOST_CODERS]
    ]
    noun, cut = (
        tables["coders"][0]["decides"],
        f" Shown are {len(cells)} of {len(found):,}." * (len(found) > len(cells)),
    )
    reading = (
        f"Labels that a coder gives more or less often than colleagues do on the same {noun}s (McNemar).{cut} {mixed}"
    )
    return [
        Text(reading.strip()),
        Table(["Coder", "Label", "Gives it", "Times", "Average colleague", "Holm p"], cells, "lllrrr"),
    ]


def confusions(
    tables: Mapping[str, JsonRows], order: Sequence[str], flagged: Sequence[str], own_sheet: bool = False
) -> list[Block]:
    """The commonest of each coder, and more for those who are out of line or have only one colleague."""
    by_coder: dict[str, JsonRows] = {name: [] for name in order}
    for own in tables["coder_confusions"]:
        by_coder.setdefault(own["coder"], []).append(own)
    in_full = order if len(order) == 2 else flagged
    shown = [
        own for name, rows in by_coder.items() for own in rows[: None if name in in_full else 1] if own["count"] > 1
    ]
    cells = [
        [
            own["coder"],
            clipped(own["given"]),
            clipped(own["difference"] or own["by_colleagues"]),
            f"{own['count']:,}",
            _example(own["examples"][0]),
        ]
        for own in shown[: 2 * _MOST_CODERS]
    ]
    whose = "Your typical confusions: what you" if own_sheet else "Each coder's typical confusions: what they"
    reading, others = f"{whose} gave where most of the others agreed on something else.", "The others"
    if len(order) == 2 and all(own["coder"] == order[0] for own in shown):
        reading = f"Typical confusions: what {named(order[0])} gave where {named(order[1])} gave something else."
        others = "The other"
    header = ["Coder", "Gave", others, "Times", "For example"]
    table = Table(header[own_sheet:], [row[own_sheet:] for row in cells], "lllrl"[own_sheet:])
    return [Text(reading), table] if cells else []


def _example(point: Mapping[str, Any]) -> str:
    return ": ".join(filter(None, (where(point), excerpt(point, _EXAMPLE))))


def repeats(tables: Mapping[str, JsonRows]) -> list[Block]:
    rows = sorted(tables["self_agreement"], key=lambda own: own["high"])
    said = [
        f"{named(own['coder'])} {figures.percent(own['value'])} of {own['repeats']:,} "
        f"({figures.percent(own['low'])} to {figures.percent(own['high'])})"
        for own in rows
    ]
    return [
        Text(f"The same answer on seeing something again, with its 95% interval: {listing(said, _MOST_CODERS)}.")
    ] * bool(rows)


def _groups(count: int) -> str:
    return f"Coders fall into {count} groups that" if count > 1 else "Unlike the others, these coders"


def groups(tables: Mapping[str, JsonRows]) -> list[Block]:
    return [
        Text(
            f"{_groups(len(own['groups']))} annotate alike: "
            f"{'; '.join(listing(map(named, group), 8) for group in own['groups'])}. "
            f"{capitalised(own['title'])} averages "
            f"{figures.number(own['within'])} within them and {figures.number(own['between'])} between them."
        )
        for own in tables["coder_groups"]
    ]


def was_tested(trend: Mapping[str, Any]) -> bool:
    return bool(trend["change"]) and trend["change"]["verdict"] in (HIGHER, LOWER, UNCLEAR)


def trends(tables: Mapping[str, JsonRows], as_chart: bool) -> list[Block]:
    rows = tables["coder_trends"]
    values = [{figure["round"]: figure["value"] for figure in own["rounds"] if figure["items"]} for own in rows]
    shown = [figure["round"] for own in rows[:1] for figure in own["rounds"]][-_MOST_ROUNDS:]
    if len(shown) < 2:
        return []
    said = [f"Each coder's trend: {rows[0]['title']} with their colleagues, round by round."]
    for verdict, verb in MOVES.items():
        moved = [
            f"{named(own['coder'])} ({figures.number(own['change']['value'], signed=True)})"
            for own in rows
            if own["change"] and own["change"]["verdict"] == verdict
        ]
        said += [f"{verb} from their first round to their last: {listing(moved, 6)}."] * bool(moved)
    if not any(map(was_tested, rows)):
        said.append("Nobody's change from their first round to their last can be tested.")
    elif len(said) == 1:
        said.append("Nobody clearly rose or fell from their first round to their last.")
    names = [own["coder"] for own in rows]
    if as_chart:
        cells = [
            [MatrixCell(figures.number(own[name]), own[name] or 0) if name in own else None for name in shown]
            for own in values
        ]
        return [Text(" ".join(said)), Matrix(names, shown, cells)]
    texts = [
        [coder, *(figures.number(own[name]) if name in own else DASH for name in shown)]
        for coder, own in zip(names, values, strict=True)
    ]
    return [Text(" ".join(said)), Table(["Coder", *shown], texts, "l" + "r" * len(shown))]
