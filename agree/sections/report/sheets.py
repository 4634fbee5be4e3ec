"""The tables that are too long for pages."""

from collections.abc import Mapping, Sequence
from typing import Any

from agree.analyses.coders.deviation import CoderDeviation
from agree.analyses.coders.teams import TeamChange, TeamEstimate
from agree.analyses.report.review import Review
from agree.core.estimates import Contrast, Row
from agree.core.results import JsonRows
from agree.core.text import capitalised
from agree.formats.sheets.decisions import suggestion, votes_text
from agree.sections.report.methods import without_folder
from reports.document import LongTable

_FIGURES = (
    "Question",
    "Round",
    "Measure",
    "Kind",
    "Coders",
    "Label",
    "Value",
    "Low",
    "High",
    "N",
    "Unit",
    "Holm p",
    "Verdict",
    "Note",
)
_WHOLE_TABLES = {
    "label_use": (
        "Label use",
        "How often a coder gave a label under the current guideline, and the average colleague on the same material.",
    ),
    "boundary_errors": ("Boundaries", "Each coder against the reference, or else the average colleague."),
    "relations": ("Relations", "The words of each side of every pair, and how many have the same relation, and head."),
    "span_errors": ("Spans by coder", "Each coder against the reference, or else the average colleague."),
    "span_errors_by_label": ("Spans by label", "A span counts once for each coder that it is compared with."),
}


def _sheet(title: str, reading: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> LongTable:
    """Without columns that are empty throughout."""
    kept = [index for index in range(len(header)) if not rows or any(row[index] not in (None, "") for row in rows)]
    return LongTable(
        title, reading, [header[index] for index in kept], [[row[index] for index in kept] for row in rows]
    )


def _whole(title: str, reading: str, rows: JsonRows) -> LongTable:
    keys = [key for key in rows[0] if key != "examples"]
    return _sheet(
        title,
        reading,
        [capitalised(key.replace("_", " ")) for key in keys],
        [[row[key] for key in keys] for row in rows],
    )


def _figure(row: Row) -> list[Any]:
    when, p = (" to ".join(row.between), row.p_adjusted) if isinstance(row, Contrast) else (row.round, None)
    if isinstance(row, CoderDeviation):
        p = row.p_adjusted
    who = f"{row.teams} teams" if isinstance(row, TeamEstimate | TeamChange) else ", ".join(row.coders) or "all"
    subject = [row.question, when, row.measure, row.kind, who, row.label]
    return [*subject, row.value, row.low, row.high, row.n, row.unit, p, row.verdict, row.remark]


def appendix(review: Review, tables: Mapping[str, JsonRows]) -> list[LongTable]:
    """Returns the sheets. Some of them show one of the JSON `tables` as it is."""
    questions = review.questions
    figures: list[Row] = [
        *review.rows,
        *(row for asked in questions for row in asked.profiles.deviations),
        *(row for asked in questions for row in asked.profiles.teams.rows),
        *(row for asked in questions for change in asked.guidelines for row in change.rows),
    ]
    disputes = [
        [
            *(own.question.name, row["rank"], row["document"], row["item"], row["place"], row["text"], row.get("kind")),
            *(votes_text(row["answers"], len(row["answers"])), suggestion(row), row["decision"]),
        ]
        for own in questions
        for row in own.disagreements.all_points
    ]
    people = [
        [
            *(row[key] for key in ("question", "coder", "role", "team", "annotated", "shared", "median_seconds")),
            *((row[key] or {}).get("value") for key in ("with_colleagues", "team_without")),
        ]
        for row in tables["coders"]
    ]
    confusions = [
        [own.question.name, *met]
        for own in questions
        for met in sorted(own.latest.confusions, key=lambda met: -met[2])
        if met[0] != met[1]
    ]
    shortened = without_folder(review)
    notices = [
        [shortened(notice.reason), notice.count, shortened(notice.file), shortened(notice.place)]
        for notice in review.notices
    ]
    return [
        _sheet(
            "Disagreements",
            "Every disagreement of the latest round, worst first. To record decisions, use `agree disagreements -o`.",
            ["Question", "Rank", "Document", "Item", "Place", "Text", "Kind", "Answers", "Suggested", "Decision"],
            disputes,
        ),
        _sheet(
            "Figures",
            "Each round, pair, label, coder and test, with its 95% interval.",
            _FIGURES,
            list(map(_figure, figures)),
        ),
        _sheet(
            "Coders",
            "The rounds under the current guideline.",
            [
                "Question",
                "Coder",
                "Role",
                "Team",
                "Annotated",
                "Also by a colleague",
                "Median seconds",
                "With others",
                "Team without",
            ],
            people,
        ),
        _sheet(
            "Confusions",
            "How often two answers met in the latest round.",
            ["Question", "One coder", "The other", "Times"],
            confusions,
        ),
        *(_whole(title, reading, tables[name]) for name, (title, reading) in _WHOLE_TABLES.items() if tables.get(name)),
        _sheet(
            "Problems",
            "Every place where something was skipped or looked wrong.",
            ["Problem", "Count", "File", "Place"],
            notices,
        ),
    ]
