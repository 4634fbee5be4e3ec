"""How much to annotate twice."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import agree
from tests.helpers import long_frame
from tests.simulation import HEADLINES, Week, campaign


@pytest.mark.parametrize("task", HEADLINES)
def test_a_round_of_the_planned_size_has_the_wanted_width(task):
    [plan] = agree.plan(campaign(1, task, [Week(decisions=3_000)]), width=0.06).tables["plan"]
    size = round(plan["for_width"] * 3_000 / plan["items"])
    rows = [agree.plan(campaign(seed, task, [Week(decisions=size)])).results[0] for seed in range(2, 8)]
    assert np.mean([row.high - row.low for row in rows]) == approx(0.06, rel=0.15)


def test_half_the_width_or_change_takes_about_four_times_as_much():
    study = campaign(1, "labels", [Week()])
    wide, narrow = (agree.plan(study, width=goal, change=goal).tables["plan"][0] for goal in (0.04, 0.02))
    assert narrow["for_width"] / wide["for_width"] == approx(4, rel=0.01)
    assert narrow["for_change"] / wide["for_change"] == approx(4, rel=0.1)


def test_thin_pairs_and_labels():
    ratings = {"a": "xy" * 35 + "zzz", "b": "xy" * 34 + "yxzzz", "c": "xyx"}
    tables = agree.plan(long_frame(ratings), labels="x,y,z,w").tables
    assert [(row["coders"], row["lacking"]) for row in tables["thin_pairs"]] == [(["a", "c"], 17), (["b", "c"], 17)]
    assert [(row["label"], row["support"], row["needed"]) for row in tables["thin_labels"]] == [
        ("w", 0, None),
        ("z", 3, 730),
    ]


@pytest.mark.parametrize(
    ("ratings", "reason"),
    [
        ({"a": "xy" * 9}, "two coders"),
        ({"a": "xy" * 9, "b": "xy" * 9}, "perfect"),
        ({"a": "xyx", "b": "xyy"}, "too little"),
    ],
)
def test_no_size_without_a_spread(ratings, reason, write, run):
    [plan] = agree.plan(long_frame(ratings)).tables["plan"]
    assert plan["for_width"] is None
    assert reason in run(f"plan {write('r.csv', long_frame(ratings).write_csv())}").out


def test_a_score_of_zero_has_no_plan_and_still_gets_its_report():
    starts = {"ann": 0, "ben": 40}
    spans = pl.DataFrame(
        {"document": number, "coder": coder, "start": start, "end": start + 5, "label": "name"}
        for number in range(8)
        for coder, start in starts.items()
    )
    results = agree.report(spans, "report.html", task="spans")
    assert results.get("span_f1").value == 0
    assert results.tables["plan"][0]["undefined"] == "agreement this low can't drop any further"
