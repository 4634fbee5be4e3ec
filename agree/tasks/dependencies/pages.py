"""The pages on trees: relations, directions, distances, frames, tags, and disputed sentences as arcs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.results import JsonRows
from agree.core.text import counted, listing, named, quote
from agree.tasks.common.pages import Pages, TaskFigures, pooled_table, ranges_table
from reports.document import Arc, Arcs, Block, Heading, Table, Text

FRAME_CREDIT = (
    "Frame analysis is due to Sabine Buchholz. A frame is a head, between markers, with its children's "
    "relations in word order."
)
_RELATIONS = 12
_SENTENCES = 2
_FEATURES = 8
_LISTED = 12
_QUOTED_WORDS = 120
_PLACES = {"to_root": "is the root", "left": "to the left", "right": "to the right", "self": "is the word itself"}
Tables = Mapping[str, JsonRows]


def exclusions(settings: Mapping[str, Any]) -> str:
    """Which words the scores are about."""
    left_out = [*["punctuation"] * bool(settings.get("exclude_punctuation")), *settings.get("exclude", ())]
    said = f"all words but {listing(left_out, 50)}" if left_out else "all words, punctuation too"
    said += f", in sentences of under {settings['shorter_than']} words" if settings.get("shorter_than") else ""
    said += ", aligned by their characters" * bool(settings.get("align"))
    return said + (", with relations cut at the colon" if settings.get("ignore_subtypes") else ", with whole relations")


def how_to_read(latest: TaskFigures) -> str:
    return (
        "For trees, LAS is the share of words with the same head and relation, and UAS with the same head; "
        f"neither allows for chance. They are on {exclusions(latest.settings.model_dump())}."
    )


def method(latest: TaskFigures) -> str:
    return (
        f"{named(latest.question.name)} is dependency annotation, and its headline is LAS, pooled over pairs and "
        f"sentences, on {exclusions(latest.settings.model_dump())}."
    )


def pages(latest: TaskFigures) -> list[Block]:
    blocks: list[Block] = []
    if latest.pooled:
        reading = (
            "LAS needs both the head and the relation to be the same, UAS the head, and label accuracy the relation."
        )
        hidden = () if latest.settings.exclude or latest.settings.align else ("las_precision",)
        blocks += [Heading("The measures side by side", 2), Text(reading), pooled_table(latest, hidden)]
    for reference in dict.fromkeys(row["reference"] for row in latest.tables.get("relations", ())):
        own = {
            name: [row for row in rows if row.get("reference", "") == reference] for name, rows in latest.tables.items()
        }
        blocks += _breakdowns(own, reference)
    return [*blocks, *_disputes(latest.tables.get("disputed_sentences", [])[:_SENTENCES]), *_faults(latest.tables)]


def _share(part: float, whole: float) -> str:
    return figures.percent(part / whole if whole else None)


def _breakdowns(tables: Tables, reference: str | None) -> list[Block]:
    where = f"against {named(reference)}" if reference else "among the coders"
    return [
        Heading(f"Relations {where}", 2),
        *_relations(tables["relations"], reference),
        Heading(f"Heads {where}", 2),
        *_places(tables, reference),
        Heading(f"Frames {where}", 2),
        *_frames(tables["frames"], reference),
        *_tags(tables, where),
    ]


def _rates(row: Mapping[str, Any], right: str, reference: str | None) -> list[str]:
    """Among coders neither side is the reference, so there is only F1."""
    if reference:
        return [_share(row[right], row["gold"]), _share(row[f"system_{right}"], row["system"])]
    return [_share(row[right] + row[f"system_{right}"], row["gold"] + row["system"])]


def _uses(row: Mapping[str, Any], reference: str | None) -> str:
    return f"{row['gold'] if reference else row['gold'] + row['system']:,}"


def _relations(rows: JsonRows, reference: str | None) -> list[Block]:
    def disputes(row: Mapping[str, Any]) -> int:
        return int(row["gold"] + row["system"] - row["with_head"] - row["system_with_head"])

    worst = sorted(rows, key=lambda row: -disputes(row))[:_RELATIONS]
    rates = ["Recall", "Precision"] if reference else ["F1"]
    header = [
        "Relation",
        *(["Reference", "Coders"] if reference else ["Uses"]),
        "Disputed",
        *rates,
        *(f"{name} with head" for name in rates),
    ]
    cells = [
        [
            row["label"],
            _uses(row, reference),
            *[f"{row['system']:,}"] * bool(reference),
            f"{disputes(row):,}",
            *_rates(row, "correct", reference),
            *_rates(row, "with_head", reference),
        ]
        for row in worst
    ]
    counting = "The reference's uses count once for each coder" if reference else "Uses count both coders of every pair"
    shown = (
        f"The {len(worst)} of {len(rows)} relations with most disputed uses come"
        if len(worst) < len(rows)
        else "The most disputed come"
    )
    reading = (
        f"{shown} first. {counting}; a disputed use is one, on either side, with another head or relation opposite it."
    )
    return [Text(reading), Table(header, cells, "l" + "r" * (len(header) - 1))]


def _places(tables: Tables, reference: str | None) -> list[Block]:
    rows = [(f"Head {_PLACES[row['direction']]}", row) for row in tables["directions"]]
    rows += [
        (f"Head {row['distance'].replace('-', ' to ').replace('>', 'over ')} away", row)
        for row in tables["distances"][1:]
    ]
    cells = [
        [name, _uses(row, reference), *_rates(row, "correct", reference)]
        for name, row in rows
        if row["gold"] or row["system"]
    ]
    header = ["Attachment", "Uses", *(["Recall", "Precision"] if reference else ["F1"])]
    reading = (
        "Distances are in words. Two sides agree here when they put a word in the same row, even under different heads."
    )
    return [Text(reading), Table(header, cells, "l" + "r" * (len(header) - 1))]


def _frames(rows: JsonRows, reference: str | None) -> list[Block]:
    if not rows:
        return [Text("No frame differs.")]
    header = [*(["Reference", "Coder"] if reference else ["One coder", "The other"]), "Times", "First at"]
    cells = [
        [row["gold"], row["system"], f"{row['count']:,}", "".join(row["examples"][:1]) or figures.DASH] for row in rows
    ]
    reading = (
        f"{FRAME_CREDIT} Two markers alone stand for the sentence, whose children are its roots. These "
        "differ most often."
    )
    return [Text(reading), figures.without_empty_columns(Table(header, cells, "llrl"))]


def _tags(tables: Tables, where: str) -> list[Block]:
    tags = [
        row
        for row in tables["tags"]
        if row["column"] == tables["tags"][0]["column"] and row["tag_right"] < row["tagged_by_both"]
    ]
    cells = [
        (f"Tag {quote(row['tag'])}", row["tagged_by_both"], row["tagged_by_both"] - row["tag_right"]) for row in tags
    ]
    cells = sorted(cells, key=lambda row: -row[2])[:_FEATURES]
    cells += [
        (f"Feature {quote(row['feature'])}", row["tokens"], row["differing"])
        for row in tables["features"][:_FEATURES]
        if row["differing"]
    ]
    if not cells:
        return []
    rows = [
        [name, f"{words:,}", f"{differing:,}", _share(words - differing, words)] for name, words, differing in cells
    ]
    reading = "The tags and features that differ most often. A word counts under the first side's tag."
    return [
        Heading(f"Tags and features {where}", 2),
        Text(reading),
        Table(["Tag or feature", "Words", "Differing", "Agreement"], rows, "lrrr"),
    ]


def _disputes(rows: JsonRows) -> list[Block]:
    def drawn(row: Mapping[str, Any]) -> Arcs:
        def own(coder: Mapping[str, Any]) -> list[Arc]:
            words = enumerate(zip(coder["heads"], coder["labels"], row["disputed"], strict=True))
            return [
                Arc(word, head - 1 if head else None, label, marked)
                for word, (head, label, marked) in words
                if head is not None
            ]

        first, second = ((named(coder["coder"]), own(coder)) for coder in row["coders"])
        return Arcs(f"Sentence {row['sentence']}", row["words"], (first, second))

    reading = (
        "These have most disagreements. An arrow leads from a head to its word, and carries the word's relation. "
        "Shaded words, "
        "with thick arrows, have another head or relation on the other side. Dots stand for words left out."
    )
    blocks: list[Block] = [Heading("Most disputed sentences", 2), Text(reading)] if rows else []
    for row in rows:
        blocks += [
            Text(" ".join(row["words"][:_QUOTED_WORDS]) + " …" * (len(row["words"]) > _QUOTED_WORDS), quiet=True),
            drawn(row),
        ]
    return blocks


def _ill_formed_table(rows: JsonRows) -> Table:
    counts = Counter((row["coder"], row["fault"]) for row in rows)
    cells = [
        [
            coder,
            fault,
            f"{count:,}",
            listing([row["sentence"] for row in rows if (row["coder"], row["fault"]) == (coder, fault)], 6),
        ]
        for (coder, fault), count in sorted(counts.items())
    ]
    return Table(["Coder", "Trees with", "Count", "Sentences"], cells, "llrl")


def _faults(tables: Tables) -> list[Block]:
    blocks: list[Block] = []
    if tables["ill_formed"]:
        blocks += [
            Heading("Ill-formed trees", 2),
            Text("These are scored as they are."),
            _ill_formed_table(tables["ill_formed"]),
        ]
    if rows := tables["left_out"]:
        pairs: dict[str, list[str]] = {}
        for row in rows:
            pairs.setdefault(listing(row["coders"]), []).append(row["sentence"])
        cells = [
            [pair, f"{len(own):,}", listing(own, _LISTED)]
            for pair, own in sorted(pairs.items(), key=lambda own: -len(own[1]))[:_RELATIONS]
        ]
        reading = (
            "These pairs' words differ in these sentences, which are left out of their scores. The JSON output "
            "has each file and line."
        )
        blocks += [Heading("Sentences left out", 2), Text(reading), Table(["Pair", "Count", "Sentences"], cells, "lrl")]
    return blocks


def summary(rows: Sequence[Estimate], tables: Tables, titles: Mapping[str, str]) -> list[Block]:
    overall = [
        f"{titles[row.measure]} is {figures.with_interval(row)}"
        for row in rows[1:3]
        if row.kind == "all" and row.label is None
    ]
    details = rows[0].details
    words = f", on {counted(round(details['tokens']), 'word')} of all pairs" if details else ""
    return [
        Text(f"Of all coders{words}: {'; '.join(overall)}."),
        *ranges_table(rows, titles, lambda name: name != "las_precision"),
    ]


PAGES = Pages(
    long_tables={
        "relations": (
            "Relations",
            "The words of each side of every pair, and how many have the same relation, and head.",
        )
    },
    how_to_read=how_to_read,
    method=method,
    report_blocks=pages,
    score_blocks=summary,
    confusion_noun="word",
    most_labels=12,
    other_measures=None,
    most_curves=3,
)
