"""The pages on segments: what they are like, the measures side by side, each coder's errors, and disputed passages."""

from collections.abc import Mapping, Sequence
from typing import Any

from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.figures import DASH
from agree.core.results import JsonRows
from agree.core.text import capitalised, counted, listing, named, natural_key
from agree.tasks.common.pages import Pages, TaskFigures, error_table, other_side, pooled_table, ranges_table, share_of
from agree.tasks.segments.storage import EDGE, MARKED
from reports.document import Bars, Block, DrawnSegment, Heading, Strip, Table, Text

SCALE = (
    "For segments, 1 means the same boundaries, and 0 that none is even near another; a near miss earns "
    "part of the credit."
)
_MOST_CODERS = 30
_MOST_LANES = 15
_ERRORS = {
    "matches": "Same",
    "near_misses": "Near miss",
    "substitutions": "Other type",
    "missed": "Missed",
    "extra": "Extra",
}


def pages(latest: TaskFigures) -> list[Block]:
    return [*_side_by_side(latest), *_errors(latest.tables), *_passages(latest.tables), *_description(latest)]


def _reach(settings: Mapping[str, Any]) -> str:
    positions = settings["near_miss"] - 1
    if not positions:
        return "No boundary counts as a near miss."
    size = (
        f"{positions * settings['step']:g} s" if settings["unit"] == "frame" else counted(positions, settings["unit"])
    )
    return (
        f"A near miss is a boundary {'up to ' * (positions > 1 or settings['unit'] == 'frame')}{size} from "
        "the other side's."
    )


def method(latest: TaskFigures) -> str:
    [settings] = latest.tables["segment_settings"]
    axis = f"frames of {settings['step'] * 1000:g} ms" if settings["unit"] == "frame" else f"{settings['unit']}s"
    said = [
        f"{named(latest.question.name)} is a segmentation counted in {axis}, and its headline is "
        f"{latest.headline_measure.title} with n_t = {settings['near_miss']}, pooled over pairs and documents."
    ]
    if settings["snapped"] is not None:
        largest = f", by at most {settings['largest_snap'] * 1000:.1f} ms" if settings["snapped"] else ""
        said.append(f"Boundaries were snapped to the nearest token edge ({settings['snapped']:,} moved{largest}).")
    if settings["tolerance"] is not None:
        said.append(f"For precision, recall and F1, edges within {settings['tolerance']:g} s match, one to one.")
    if len(types := settings["boundary_types"]) > 1:
        said.append(f"Boundaries have the types {listing(map(str, types))}, which only B, S, π and κ on B tell apart.")
    return " ".join(said)


def _side_by_side(latest: TaskFigures) -> list[Block]:
    if not latest.pooled:
        return []
    pairs = latest.pairs
    tolerance = latest.tables["segment_settings"][0]["tolerance"]
    strict = "F1 and κ count" if tolerance is None else f"F1 matches edges within {tolerance:g} s; κ counts"
    said = [
        "The measures don't share a scale, so compare each with itself over time.",
        f"{strict} a near miss as two errors, and S is high wherever boundaries are rare.",
    ]
    if len(pairs) == 1:
        said.append(f"For the pair, {named(pairs[0][0])} serves as the reference.")
    elif pairs:
        said.append("Among coders, each serves as the reference in turn, so precision and recall equal F1.")
    if any(row["pauses"] for row in latest.tables["segment_statistics"]):
        said.append("A pause is a unit, but has no left or right edge of its own.")
    undefined = dict.fromkeys(row.undefined for own in latest.pooled.values() for row in own if row.undefined)
    said += [f"Undefined means that {listing(undefined)}."] * bool(undefined)
    return [Heading("The measures side by side", 2), Text(" ".join(said)), pooled_table(latest)]


def _error_table(rows: JsonRows) -> Table:
    kinds = {kind: name for kind, name in _ERRORS.items() if kind != "substitutions" or any(row[kind] for row in rows)}
    rows = sorted(rows, key=lambda row: natural_key(row["coder"]))
    if len(rows) > _MOST_CODERS:
        rows.sort(key=lambda row: share_of(row, "matches", kinds))
    return error_table(rows[:_MOST_CODERS], "coder", kinds)


def _error_blocks(rows: JsonRows) -> list[Block]:
    blocks: list[Block] = []
    for reference in dict.fromkeys(row["reference"] for row in rows):
        own = [row for row in rows if row["reference"] == reference]
        other = other_side(reference, len(own))
        said = [f"Each coder's boundaries against those of {other}. Missed are those that the coder lacks."]
        for kind, verb in (("missed", "misses"), ("extra", "adds")) if len(own) > 2 else ():
            shares = {row["coder"]: share_of(row, kind, _ERRORS) for row in own}
            if (most := max(shares.values())) > min(shares.values()):
                worst = [named(name) for name, share in shares.items() if share == most]
                said.append(f"Who {verb} most: {listing(worst, 3)}.")
        if len(own) > _MOST_CODERS:
            said.append(f"Shown are the {_MOST_CODERS} of {len(own):,} who match least.")
        blocks += [Text(" ".join(said)), _error_table(own)]
    return blocks


def _errors(tables: Mapping[str, JsonRows]) -> list[Block]:
    if not (blocks := _error_blocks(tables["boundary_errors"])):
        return []
    heading = Heading("Missed, extra and near-miss boundaries", 2)
    return [heading, *blocks, Text(_reach(tables["segment_settings"][0]), quiet=True)]


def _passages(tables: Mapping[str, JsonRows]) -> list[Block]:
    passages, [settings] = tables["disputed_passages"], tables["segment_settings"]
    if not passages:
        return []
    reading = "Disagreements are densest here. Each row is a coder, and each bar one of their boundaries."
    if any(len(passage["coders"]) > _MOST_LANES for passage in passages):
        reading += f" Shown are the first {_MOST_LANES} coders by name."
    return [Heading("Most disputed passages", 2), Text(reading), *(_strip(passage, settings) for passage in passages)]


def _strip(passage: Mapping[str, Any], settings: Mapping[str, Any]) -> Strip:
    start, end, in_time = passage["start"], passage["end"], settings["unit"] == "frame"
    place = f"{start:,.2f} to {end:,.2f} s" if in_time else f"{settings['unit']}s {start + 1:,.0f} to {end:,.0f}"
    labels = {segment["label"] for coder in passage["coders"] for segment in coder["segments"]}
    plain = (EDGE,) if len(settings["boundary_types"]) > 1 else (EDGE, MARKED)

    def stretch(segment: Mapping[str, Any]) -> DrawnSegment:
        mark = segment["boundary"] and ("" if segment["boundary"] in plain else segment["boundary"])
        return DrawnSegment(segment["end"], mark, segment["label"] or "" if len(labels) > 1 else "")

    coders = sorted(passage["coders"], key=lambda coder: natural_key(coder["coder"]))[:_MOST_LANES]
    lanes = [(coder["coder"], list(map(stretch, coder["segments"]))) for coder in coders]
    title = f"Document {named(passage['document'])}, {place}" if passage["document"] else capitalised(place)
    return Strip(title, start, end, lanes, passage["words"] or (), " s" * in_time)


def _description(latest: TaskFigures) -> list[Block]:
    rows = sorted(latest.tables["segment_statistics"], key=lambda row: natural_key(row["coder"]))
    unit, has_pauses = latest.tables["segment_settings"][0]["unit"], any(row["pauses"] for row in rows)
    header = [
        "Coder",
        "Documents",
        "Minutes",
        f"{capitalised(unit)}s",
        "Segments",
        "Pauses",
        "Mean seconds",
        f"Mean {unit}s",
    ]
    cells = [
        [
            row["coder"],
            f"{row['documents']:,}",
            DASH if row["seconds"] is None else figures.number(row["seconds"] / 60, 1 + (row["seconds"] < 60)),
            f"{row['positions']:,}",
            f"{row['segments']:,}",
            f"{row['pauses']:,}" if has_pauses else DASH,
            figures.number(row["mean_seconds"]),
            figures.number(row["mean_length"]),
        ]
        for row in rows[:_MOST_CODERS]
    ]
    reading = "The same error costs more where segments are short, so quote these figures with any score."
    reading += " Pauses count among the segments." * has_pauses
    reading += f" Shown are the first {_MOST_CODERS} of {len(rows):,} coders." * (len(rows) > _MOST_CODERS)
    table = figures.without_empty_columns(Table(header, cells, "lrrrrrrr"))
    return [Heading("The segments", 2), Text(reading), table, *_histogram(latest.tables["segment_lengths"], unit)]


def _histogram(bins: JsonRows, unit: str) -> list[Block]:
    if not bins:
        return []

    def name(own: Mapping[str, Any]) -> str:
        return f">{own['over']:,.10g}" if own["up_to"] is None else f"{own['up_to']:,.10g}"

    exact = unit != "frame" and bins[0]["up_to"] == 1
    unit = "second" if unit == "frame" else unit
    commonest = max(bins, key=lambda own: own["segments"])
    size = name(commonest) if exact or commonest["up_to"] is None else f"{commonest['over']:,.10g} to {name(commonest)}"
    share = figures.percent(commonest["segments"] / sum(own["segments"] for own in bins))
    reading = f"The coders' segments by length. The commonest length is {size} {unit}{'s' * (size != '1')} ({share})."
    axis = f"Length in {unit}s" + ", up to" * (not exact)
    return [Text(reading), Bars([(name(own), own["segments"]) for own in bins], axis, "Segments")]


def summary(rows: Sequence[Estimate], tables: Mapping[str, JsonRows], titles: Mapping[str, str]) -> list[Block]:
    """The range of each measure over the pairs, and each coder's errors."""
    overall = [row for row in rows if row.label is None and row.value is not None]
    corrected = [
        f"{titles[row.measure]} is {figures.with_interval(row)}, and {figures.number(row.shuffled)} when shuffled"
        for row in overall
        if row.kind == "all" and row.measure != rows[0].measure
    ]
    blocks: list[Block] = [Text(f"Corrected for chance: {'; '.join(corrected)}.")] if corrected else []
    blocks += ranges_table(rows, titles, lambda name: not name.startswith(("left_", "right_")))
    errors = _error_blocks(tables["boundary_errors"])
    return [*blocks, *([Text(""), *errors, Text(_reach(tables["segment_settings"][0]))] if errors else [])]


PAGES = Pages(
    how_to_read=lambda _: SCALE,
    method=method,
    report_blocks=pages,
    score_blocks=summary,
    long_tables={"boundary_errors": ("Boundaries", "Each coder against the reference, or else the average colleague.")},
)
