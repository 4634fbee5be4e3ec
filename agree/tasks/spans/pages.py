"""The pages on spans: the measures side by side, the kinds of error, and disputed passages."""

from collections.abc import Mapping, Sequence
from typing import Any

from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.results import JsonRows
from agree.core.text import capitalised, listing, named, natural_key, quote
from agree.tasks.common.pages import Pages, TaskFigures, error_table, other_side, pooled_table, ranges_table, share_of
from reports.document import Block, DrawnSpan, Heading, Passage, Text

SCALE = (
    "For spans, 1 means the same spans with the same labels and edges, and 0 that none is shared. F1 makes "
    "no allowance for chance, which rarely hits a span."
)
_MOST_ROWS, _MOST_LANES = 20, 8
_BY_CODER = {
    "matches": "Same",
    "wrong_boundary": "Wrong boundary",
    "wrong_label": "Wrong label",
    "missed": "Missed",
    "extra": "Extra",
}
_BY_LABEL = {key: name for key, name in _BY_CODER.items() if key != "extra"} | {"missed": "One side only"}
_KINDS = (
    "A wrong boundary is a span that overlaps one of the same label, and a wrong label one that overlaps only another "
    "label. Each span pairs with one other at most. Both kinds leave a span of each coder unmatched, so in "
    "shares of the disagreement they count twice."
)


def method(latest: TaskFigures) -> str:
    [settings] = latest.tables["span_settings"]
    said = [
        f"{named(latest.question.name)} has spans counted in {settings['unit']}s, and its headline is F1 on label and "
        "edges, pooled over pairs of coders and documents."
    ]
    if settings["unit"] in ("character", "token"):
        said.append(
            f"Spans were trimmed of {quote(settings['trim'])}." if settings["trim"] else "Spans were not trimmed."
        )
    if settings["tolerance"]:
        said.append(f"Edges within {settings['tolerance']:g} s count as the same.")
    if settings["step"]:
        said.append(f"Token κ counts frames of {settings['step'] * 1000:g} ms.")
    return " ".join(said)


def pages(latest: TaskFigures) -> list[Block]:
    if not latest.pooled:
        return []
    reading = (
        "Overlap F1 forgives boundaries, so its lead over span F1 is what they cost. Token κ counts each token, "
        "so long spans weigh more."
    )
    hidden = () if latest.reference_pairs else ("precision", "recall")
    return [
        Heading("Missed spans, wrong boundaries and wrong labels", 2),
        Text(reading),
        pooled_table(latest, hidden),
        *_by_coder(latest.tables["span_errors"]),
        *_by_label(latest.tables["span_errors_by_label"]),
        Text(_KINDS, quiet=True),
        *_passages(latest.tables),
    ]


def _by_coder(rows: JsonRows) -> list[Block]:
    blocks: list[Block] = []
    for reference in dict.fromkeys(row["reference"] for row in rows):
        own = sorted((row for row in rows if row["reference"] == reference), key=lambda row: natural_key(row["coder"]))
        said = f"Each coder's spans against those of {other_side(reference, len(own))}."
        if len(own) > _MOST_ROWS:
            own.sort(key=lambda row: share_of(row, "matches", _BY_CODER))
            said += f" Shown are the {_MOST_ROWS} of {len(own):,} who match least."
        table = error_table(own[:_MOST_ROWS], "coder", _BY_CODER)
        blocks += [Text(f"{said} Missed are those that the coder lacks."), table]
    return blocks


def _by_label(rows: JsonRows) -> list[Block]:
    rows = [row for row in rows if row["reference"] == rows[0]["reference"]]
    rows.sort(key=lambda row: row["matches"] - sum(row[kind] for kind in _BY_LABEL))
    if len(rows) < 2:
        return []
    worst = [
        f"{name.lower()} for {named(top['label'])}"
        for kind, name in list(_BY_LABEL.items())[1:]
        if (top := max(rows, key=lambda row: row[kind]))[kind]
    ]
    said = "The same by label, with most errors first; a span counts once for each coder that it is compared with."
    said += f" The commonest are {listing(worst)}." * bool(worst)
    return [
        Text(said + f" Shown are {_MOST_ROWS} of {len(rows):,} labels." * (len(rows) > _MOST_ROWS)),
        error_table(rows[:_MOST_ROWS], "label", _BY_LABEL),
    ]


def _passages(tables: Mapping[str, JsonRows]) -> list[Block]:
    passages, [settings] = tables["span_passages"], tables["span_settings"]
    if not passages:
        return []
    reading = (
        "Each row has one coder's spans; the thick ones are those that some other coder lacks or draws differently."
    )
    if any(len(own["coders"]) > _MOST_LANES for own in passages):
        reading += f" Shown are the first {_MOST_LANES} coders by name."
    return [Heading("Most disputed passages", 2), Text(reading), *(_passage(own, settings["unit"]) for own in passages)]


def _passage(passage: Mapping[str, Any], unit: str) -> Passage:
    start, end, text = passage["start"], passage["end"], passage["text"]
    place = f"{start:,.2f} to {end:,.2f} s" if unit == "second" else f"{unit}s {start:,.0f} to {end:,.0f}"

    def marking(span: Mapping[str, Any]) -> DrawnSpan:
        left, right = span["characters"] if text else (span["start"], span["end"])
        return DrawnSpan(left, right, span["label"], span["disputed"])

    coders = sorted(passage["coders"], key=lambda coder: natural_key(coder["coder"]))[:_MOST_LANES]
    lanes = [(own["coder"], list(map(marking, own["spans"]))) for own in coders]
    title = f"Document {named(passage['document'])}, {place}" if passage["document"] else capitalised(place)
    start, end = (0, len(text)) if text else (start, end)
    return Passage(title, start, end, lanes, text or "", " s" * (unit == "second"))


def summary(rows: Sequence[Estimate], tables: Mapping[str, JsonRows], titles: Mapping[str, str]) -> list[Block]:
    others = [
        f"{titles[row.measure]} is {figures.with_interval(row)}"
        for row in rows[1:]
        if row.kind == "all" and row.label is None and row.value is not None
    ]
    errors = _by_coder(tables["span_errors"])
    return [
        *([Text(f"Among all coders, {listing(others)}.")] if others else []),
        *ranges_table(rows, titles, lambda _: True),
        *([Text(""), *errors] if errors else []),
    ]


PAGES = Pages(
    how_to_read=lambda _: SCALE,
    method=method,
    report_blocks=pages,
    score_blocks=summary,
    long_tables={
        "span_errors": ("Spans by coder", "Each coder against the reference, or else the average colleague."),
        "span_errors_by_label": ("Spans by label", "A span counts once for each coder that it is compared with."),
    },
    confusion_noun="span",
    most_labels=20,
    other_measures=(
        "give credit for overlap, and unitizing α allows for chance; it weighs a span by the square of its length"
    ),
)
