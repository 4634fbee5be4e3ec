"""Who enters the tables of each task."""

import pytest

import agree
from tests.tasks.dependencies.helpers import conllu, simulated
from tests.tasks.segments.helpers import masses_file, simulated_documents
from tests.tasks.spans.helpers import random_spans


def files(task, write):
    if task == "segments":
        return masses_file(simulated_documents(0, coders=4))
    if task == "spans":
        return write("spans.csv", random_spans(0, coders=4).write_csv())
    return [write(f"c{n}.conllu", conllu(trees)) for n, trees in enumerate(simulated(0, rates=(0, 0.2, 0.2, 0.2)))]


def scored_with_roles(task, write):
    campaign = agree.Campaign("campaign")
    campaign.import_files(files(task, write), task=task, reference="c0")
    campaign.set_coder("c2", role="model")
    campaign.set_coder("c3", role="adjudication")
    return agree.score(campaign, resamples=0)


@pytest.mark.parametrize(("task", "table"), [("segments", "boundary_errors"), ("spans", "span_errors")])
def test_an_adjudicator_has_no_errors_against_the_reference(task, table, write):
    assert [row["coder"] for row in scored_with_roles(task, write).tables[table]] == ["c1", "c2"]


def test_an_adjudicators_words_are_not_pooled_against_the_reference(write):
    results = scored_with_roles("dependencies", write)
    pooled = next(row for row in results.tables["scores"] if row["measure"] == "las")
    pairs = [results.get("las", coders=("c0", name)) for name in ("c1", "c2")]
    assert [pooled["correct"], pooled["gold"]] == [sum(row[key] for row in pairs) for key in ("correct", "tokens")]
