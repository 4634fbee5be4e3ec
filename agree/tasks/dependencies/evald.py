"""The report of `evald`, as plain text."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, cast

from agree.core.estimates import Estimate
from agree.core.results import JsonRows, Results
from agree.core.text import capitalised, counted
from agree.tasks.dependencies.pages import FRAME_CREDIT, exclusions
from agree.version import VERSION
from reports.document import Block, Heading, Table, Text
from reports.plain import render_plain

_SMALL_LABEL_SET = 10
_TOP_CONFUSIONS = 5
_SCORES = {
    "las": "Labeled attachment score (LAS)",
    "uas": "Unlabeled attachment score (UAS)",
    "label_accuracy": "Label accuracy",
}
_SUBSETS = {"punctuation": "On punctuation alone", "with punctuation": "With punctuation"}
_EXAMPLES = "Errors at (sentence:word)"
Tables = Mapping[str, JsonRows]


@dataclass(frozen=True)
class Evaluation:
    """The outcome of `evald`."""

    scores: Sequence[Estimate]
    tables: Tables
    cited_settings: Mapping[str, Any]


def evald_text(results: Results) -> bytes:
    """In the output encoding. A character that it lacks is written as an escape."""
    evaluation = cast(Evaluation, results._analysis)
    tables, settings = evaluation.tables, evaluation.cited_settings
    blocks = [
        *_bookkeeping(evaluation),
        *_scores(evaluation),
        *_relations(tables["relations"]),
        *_classes(
            "direction",
            "Where the head lies. Correct means the same direction, even under another head.",
            tables["directions"],
        ),
        *_classes(
            "distance", "Words to the head. Correct means the same bin, even under another head.", tables["distances"]
        ),
        *_tags(tables["tags"]),
        *_features(tables["features"]),
        *_confusions(tables, settings.get("top_confusions", _TOP_CONFUSIONS)),
        *_frames(tables["frames"], bool(settings.get("frame_tokens"))),
        *_ill_formed(tables["ill_formed"]),
        *(_errors(tables["word_errors"]) if "word_errors" in tables else []),
    ]
    return render_plain(blocks).encode(settings.get("output_encoding", "utf-8"), "backslashreplace")


def _percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.2f}" if whole else "-"


def _table(header: Sequence[str], rows: JsonRows, cells: Sequence[Sequence[object]], align: str) -> Table:
    """With a last column of the rows' examples, if they have any."""
    if not any(row["examples"] for row in rows):
        return Table(header, [list(map(str, own)) for own in cells], align)
    return Table(
        [*header, _EXAMPLES],
        [[*map(str, own), ", ".join(row["examples"])] for own, row in zip(cells, rows, strict=True)],
        align + "l",
    )


def _bookkeeping(evaluation: Evaluation) -> list[Block]:
    files = [
        Text(
            f"{capitalised(row['side']) + ':':9} {row['file']} ({counted(row['sentences'], 'sentence')}, "
            f"{counted(row['tokens'], 'word')})"
        )
        for row in evaluation.tables["files"]
    ]
    cited = evaluation.cited_settings
    settings = "; ".join(f"{name} = {value}" for name, value in cited.items())
    return [
        Heading(f"evald (agree {VERSION})"),
        Text(f"Date:     {dt.datetime.now().astimezone():%Y-%m-%d %H:%M %z}"),
        *files,
        Text(f"Settings: {settings}"),
        Text(f"Scored:   {exclusions(cited.get('questions', {}).get('dependencies', {}) | dict(cited))}"),
    ]


def _scores(evaluation: Evaluation) -> list[Block]:
    aligned, counts = evaluation.cited_settings.get("align"), evaluation.tables["scores"]
    overall = {row.measure: row for row in evaluation.scores}
    titles = {own["name"]: capitalised(own["title"].replace("κ", "kappa")) for own in evaluation.tables["measures"]}

    def cells(row: Mapping[str, Any]) -> list[str]:
        sizes = [row["gold"], row["system"]] if aligned else [row["gold"]]
        right = row["correct"] + row["system_correct"] * bool(aligned)
        return [_SCORES[row["measure"]], str(row["correct"]), *map(str, sizes), _percent(right, sum(sizes))]

    def interval(name: str) -> str:
        row = overall.get(name)
        return (
            f"{100 * row.low:.2f} to {100 * row.high:.2f}"
            if row and row.low is not None and row.high is not None
            else "-"
        )

    header = ["Score", "Correct", *(["Gold", "System", "F1 %"] if aligned else ["Words", "%"])]
    align = "l" + "r" * (len(header) - 1)
    main = [[*cells(row), interval(row["measure"])] for row in counts if row["words"] == "scored"]
    blocks: list[Block] = [Heading("Scores", 2), Table([*header, "95% interval"], main, align + "r")]
    if ranged := next((row for row in overall.values() if row.low is not None), None):
        scope = ", and hold for these documents only" if ranged.holds_for else ""
        blocks.append(Text(f"The intervals rest on {counted(ranged.n, ranged.unit)}{scope}."))
    for words, title in _SUBSETS.items():
        if rows := [cells(row) for row in counts if row["words"] == words]:
            blocks += [Text(""), Table([title, *header[1:]], rows, align)]
    others = [
        [
            titles[name],
            *(f"{row.details[key]:.10g}" if key in (row.details or ()) else "-" for key in ("correct", "tokens")),
            row.undefined or _percent(row.value or 0, 1),
        ]
        for name, row in overall.items()
        if name not in _SCORES
    ]
    if others:
        blocks += [Text(""), Table(["Other scores", "Correct", "Words", "%"], others, "lrrr")]
    if aligned or "clas" in overall:
        blocks.append(
            Text("Where a score is F1, as CLAS, MLAS and BLEX always are, Words is the mean of both files' counts.")
        )
    return blocks


def _retrieval(row: Mapping[str, Any], right: str) -> list[object]:
    return [row[right], _percent(row[right], row["gold"]), _percent(row[f"system_{right}"], row["system"])]


def _relations(rows: JsonRows) -> list[Block]:
    header = ["DEPREL", "Gold", "System", "Label right", "Recall", "Precision", "And head", "Recall", "Precision"]
    cells = [
        [row["label"], row["gold"], row["system"], *_retrieval(row, "correct"), *_retrieval(row, "with_head")]
        for row in rows
    ]
    return [Heading("Precision and recall per DEPREL", 2), _table(header, rows, cells, "lrrrrrrrr")]


def _classes(key: str, reading: str, rows: JsonRows) -> list[Block]:
    cells = [[row[key], row["gold"], row["system"], *_retrieval(row, "correct")] for row in rows]
    table = _table([capitalised(key), "Gold", "System", "Correct", "Recall", "Precision"], rows, cells, "lrrrrr")
    return [Heading(f"Precision and recall per {key} of the head", 2), Text(reading), table]


def _tags(tags: JsonRows) -> list[Block]:
    blocks: list[Block] = []
    for column, own in groupby(tags, lambda row: row["column"].upper()):
        rows = list(own)
        rights = ("head_right", "label_right", "both_right")
        cells = [
            [
                row["tag"],
                row["tokens"],
                *(cell for key in rights for cell in (row[key], _percent(row[key], row["tokens"]))),
            ]
            for row in rows
        ]
        header = [f"Gold {column}", "Words", "Head", "%", "DEPREL", "%", "Both", "%"]
        blocks += [Heading(f"Accuracy per {column}", 2), _table(header, rows, cells, "lrrrrrrr")]
    return blocks


def _features(rows: JsonRows) -> list[Block]:
    cells = [
        [row["feature"], str(row["tokens"]), str(row["differing"]), _percent(row["differing"], row["tokens"])]
        for row in rows
        if row["differing"]
    ]
    return (
        [Heading("Features that differ", 2), Table(["Feature", "Words with it", "Differing", "%"], cells, "lrrr")]
        if cells
        else []
    )


def _confusions(tables: Tables, top: int) -> list[Block]:
    rows, relations = tables["relation_confusions"], tables["relations"]
    if not rows:
        return [Heading("DEPREL confusions", 2), Text("None.")]
    if len(relations) < _SMALL_LABEL_SET:
        counts = {(row["gold"], row["system"]): row["count"] for row in rows} | {
            (row["label"],) * 2: row["correct"] for row in relations
        }
        labels = [row["label"] for row in relations]
        matrix = [[gold, *(str(counts.get((gold, system), ".")) for system in labels)] for gold in labels]
        places = [
            Text(f"{row['gold']} as {row['system']}: {', '.join(row['examples'])}") for row in rows if row["examples"]
        ]
        return [
            Heading("DEPREL confusions", 2),
            Table(["Gold \\ system", *labels], matrix, "l" + "r" * len(labels)),
            *places,
        ]
    blocks: list[Block] = []
    for side, other in (("gold", "system"), ("system", "gold")):
        totals = {row["label"]: row[side] for row in relations}
        by_label: dict[str, JsonRows] = {label: [] for label in totals}
        for row in rows:
            by_label[row[side]].append(row)
        shown = [row for own in by_label.values() for row in own[:top]]
        cells = [[row[side], row[other], row["count"], _percent(row["count"], totals[row[side]])] for row in shown]
        table = _table([capitalised(side), capitalised(other), "Words", f"% of {side}"], shown, cells, "llrr")
        blocks += [Heading(f"For each {side} DEPREL, the top {top} other {other} DEPRELs", 2), table]
    return blocks


def _frames(rows: JsonRows, with_tokens: bool) -> list[Block]:
    reading = (
        FRAME_CREDIT + " subj> and <subj are the right DEPREL on a child to the right or left of gold's." * with_tokens
    )
    table = _table(
        ["Times", "Gold | system"], rows, [[row["count"], f"{row['gold']} | {row['system']}"] for row in rows], "rl"
    )
    return [Heading("Frame confusions", 2), Text(reading), table if rows else Text("None.")]


def _ill_formed(rows: JsonRows) -> list[Block]:
    cells = [[row["coder"], row["sentence"], str(row["line"]), row["fault"]] for row in rows]
    return (
        [Heading("Ill-formed trees, scored as they are", 2), Table(["File", "Sentence", "Line", "Has"], cells, "llrl")]
        if rows
        else []
    )


def _errors(rows: JsonRows) -> list[Block]:
    def arc(row: Mapping[str, Any], side: str) -> str:
        return "no such word" if row[f"{side}_head"] is None else f"{row[f'{side}_label']} of {row[f'{side}_head']}"

    lines = []
    for sentence, own in groupby(rows, lambda row: row["sentence"]):
        lines += [
            f"Sentence {sentence}",
            *(f"  {row['word']} {row['form']}: gold {arc(row, 'gold')}, system {arc(row, 'system')}" for row in own),
        ]
    return [Heading("Errors by sentence", 2), Text("\n".join(lines) or "None.")]
