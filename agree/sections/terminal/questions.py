"""What the printed summaries of all analyses share."""

from dataclasses import dataclass
from typing import Any

from agree.core.results import JsonRows, Result, Results
from reports.document import Heading, Text


@dataclass(frozen=True)
class QuestionPart:
    """One question's share of some results. `facts` is its row of the table `questions`."""

    heading: Heading
    facts: dict[str, Any]
    rows: list[Result]
    tables: dict[str, JsonRows]


def by_question(results: Results) -> list[QuestionPart]:
    """The tables are cut to the question's latest round."""
    parts = []
    for own in results.tables["questions"]:
        rows = [row for row in results.results if row.question == own["name"]]
        keys = own["name"], rows[-1].round
        tables = {
            name: [row for row in table if (row.get("question"), row.get("round")) == keys]
            for name, table in results.tables.items()
        }
        kind = f"{own['scale']} scale" if own["scale"] else own["task"]
        parts.append(QuestionPart(Heading(own["name"] + f" ({kind})" * (kind != own["name"])), own, rows, tables))
    return parts


def measure_titles(results: Results) -> dict[str, str]:
    return {measure["name"]: measure["title"] for measure in results.tables["measures"]}


def signature(results: Results) -> Text:
    return Text(f"\nagree {results.version}, seed {results.settings['seed']}. Add --json for every figure.", quiet=True)
