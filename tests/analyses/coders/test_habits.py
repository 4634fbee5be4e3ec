"""Coders' labels, confusions, repeats, trends, groups and copies."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

import agree
from agree.analyses.coders.habits import _design_effects
from agree.stats.corrections import holm
from agree.stats.matched import mcnemar_p, stuart_maxwell
from tests.helpers import from_table, long_frame
from tests.simulation import HEADLINES, Week, campaign

TASKS = pytest.mark.parametrize("task", HEADLINES)
# Stuart (1955): the unaided vision of 7,477 women's right and left eyes.
VISION = [[1520, 266, 124, 66], [234, 1512, 432, 78], [117, 362, 1772, 205], [36, 82, 179, 492]]


def tables(source, **options):
    return agree.coders(source, resamples=0, permutations=199, **options).tables


def test_stuarts_published_example():
    first, second = tables(from_table(VISION))["label_mix"]
    assert (first["chi_squared"], first["df"]) == (approx(11.96, abs=0.005), 3)
    assert first["p"] == approx(second["p"]) == approx(stats.chi2.sf(11.9566, 3), rel=1e-3)


def test_labels_that_never_meet_are_tested_apart():
    table = np.array([[0, 9, 0, 0, 0], [1, 0, 0, 0, 0], [0, 0, 0, 2, 0], [0, 0, 6, 0, 0], [0, 0, 0, 0, 0.0]])
    assert stuart_maxwell(table)[:2] == approx((64 / 10 + 16 / 8, 2))


def test_with_two_coders_label_use_is_mcnemars_exact_test():
    use = {(row["coder"], row["label"]): row for row in tables(from_table([[30, 18], [4, 40]]))["label_use"]}
    row = use["A", "1"]
    assert (row["given"], row["by_colleagues"], row["compared"]) == (48, 34, 92)
    assert row["p"] == approx(stats.binomtest(4, 22).pvalue) == mcnemar_p(18, 4)
    assert (row["verdict"], use["B", "1"]["verdict"]) == ("more than colleagues", "less than colleagues")


@pytest.mark.parametrize("seed", range(3))
def test_holm_equals_statsmodels(seed):
    p = np.round(np.random.default_rng(seed).random(9) ** 3, 2).tolist()
    assert holm(p) == approx(multipletests(p, method="holm")[1])


def test_colleagues_use_is_their_mean_on_the_same_items():
    use = tables(long_frame({"a": "xxy.", "b": "xyyx", "c": "yy.x"}))["label_use"]
    of_x = next(row for row in use if (row["coder"], row["label"]) == ("a", "x"))
    assert (of_x["given"], of_x["by_colleagues"], of_x["compared"]) == (2, 0.5, 3)


@TASKS
def test_a_habit_is_laid_at_the_right_door(task):
    profiles = tables(campaign(1, task, [Week(0.05, 1_200, 3, habits={0: (1, 6, 0.7)})]))
    verdicts = {(row["coder"], row["label"], row["verdict"][:4]) for row in profiles["label_use"] if row["verdict"]}
    assert verdicts == {("c0", "1", "less"), ("c0", "6", "more")}
    assert [row["coder"] for row in profiles["label_mix"] if row["p_adjusted"] < 0.05] == ["c0"]
    worst = profiles["coder_confusions"][0]
    assert (worst["coder"], worst["given"], worst["by_colleagues"], len(worst["examples"])) == ("c0", "6", "1", 2)


def test_one_odd_document_is_no_habit():
    ratings = {"a": "x" * 40 + "xy" * 100, "b": "y" * 40 + "xy" * 100}
    frame = long_frame(ratings).with_columns(document=(pl.col("item") - 1) // 40)
    assert not any(row["verdict"] for row in tables(frame)["label_use"])
    assert any(row["verdict"] for row in tables(frame, ignore_documents=True)["label_use"])


def test_the_order_of_rows_moves_no_last_digit():
    coder, label, cluster = np.indices((20, 6, 12)).reshape(3, -1)
    sevenths = np.random.default_rng(1).integers(-6, 7, len(coder)) / 7
    rows = pl.DataFrame({"coder": coder, "label": label, "cluster": cluster, "excess": sevenths, "len": 1 / 7})
    first, second = (_design_effects(order, np.full(20, 12)) for order in (rows, rows.reverse()))
    assert first == second


def test_a_habit_in_each_of_a_few_documents_is_found():
    ratings = {
        "a": ("x" * 5 + "xyz" * 5) * 3 + ("x" * 4 + "zxyz" * 4) * 3,
        "b": ("y" * 5 + "xyz" * 5) * 3 + ("y" * 4 + "zxyz" * 4) * 3,
    }
    profiles = tables(long_frame(ratings).with_columns(document=(pl.col("item") - 1) // 20))
    assert [row["label"] for row in profiles["label_use"] if row["coder"] == "a" and row["verdict"]] == ["x", "y"]
    assert profiles["label_mix"][0]["p_adjusted"] < 0.01


def test_confusions_are_against_most_of_the_others_and_have_their_text():
    frame = long_frame({"a": "xxxz", "b": "yyxx", "c": "yyxy", "d": "yxxw"}).with_columns(text=pl.format("t{}", "item"))
    confusions = [row for row in tables(frame)["coder_confusions"] if row["coder"] == "a"]
    assert [(row["given"], row["by_colleagues"], row["count"]) for row in confusions] == [("x", "y", 2)]
    assert [example["text"] for example in confusions[0]["examples"]] == ["t1", "t2"]


def test_self_agreement_counts_repeats_in_and_across_rounds():
    first = long_frame({"a": "xxyy", "b": "xxyy"}, round="1", annotated_at="2026-01-05")
    again = long_frame({"a": "xy"}, round="1", annotated_at="2026-01-06")
    later = long_frame({"a": "..yx", "b": "x..."}, round="2", annotated_at="2026-01-12")
    repeats = tables(pl.concat([first, first.head(1), again, later]))["self_agreement"]
    assert [(row["coder"], row["value"], row["repeats"]) for row in repeats] == [("a", 0.5, 4), ("b", 1.0, 1)]
    assert (repeats[0]["low"], repeats[0]["high"]) == approx(
        tuple(stats.binomtest(2, 4).proportion_ci(method="wilson"))
    )


def test_self_agreement_on_boundaries_ignores_what_only_others_marked(write):
    for week, marks in (("1", ("100100", "010010")), ("2", ("100010", "001000"))):
        write(
            f"{week}/story.csv",
            "round,id,c_a,c_b\n" + "".join(f"{week},{n},{marks[0][n]},{marks[1][n]}\n" for n in range(6)),
        )
    repeats = tables(["1/story.csv", "2/story.csv"], task="segments", wide="c_{coder}")["self_agreement"]
    assert [(row["value"], row["repeats"]) for row in repeats] == [(approx(1 / 3), 3), (0, 3)]


@TASKS
def test_trends_follow_each_coder(task):
    weeks = [Week(0.05, 800, 4), Week(np.array([[0.05], [0.05], [0.05], [0.4]]), 800, 4)]
    trends = tables(campaign(2, task, weeks))["coder_trends"]
    falls = [row["change"]["value"] for row in trends]
    assert (int(np.argmin(falls)), trends[3]["change"]["verdict"]) == (3, "lower")
    assert [figure["round"] for figure in trends[0]["rounds"]] == ["1", "2"]


@TASKS
def test_schools_are_grouped_and_careful_coders_are_not(task):
    schools = Week(0.05, 1_600, 5, habits={0: (1, 6, 0.9), 2: (1, 6, 0.9)})
    [alike] = tables(campaign(3, task, [schools]))["coder_groups"]
    assert alike["groups"] == [["c0", "c2"], ["c1", "c3", "c4"]]
    care = Week(np.array([[0.02], [0.02], [0.3], [0.3]]), 1_600, 4)
    assert tables(campaign(3, task, [care]))["coder_groups"] == []


@TASKS
def test_a_copy_is_warned_of(task):
    results = agree.coders(campaign(4, task, [Week(0.15, 600, 4, copies={2: 0})]), resamples=0)
    assert [row["coders"] for row in results.tables["possible_copies"]] == [["c0", "c2"]]
    assert any("may have copied" in warning for warning in results.warnings)


def test_two_coders_who_are_simply_right_are_cleared_by_the_reference():
    weeks = [Week(np.array([[0.0], [0.0], [0.3], [0.3]]), 600, 4)]
    assert tables(campaign(5, "labels", weeks))["possible_copies"]
    assert not tables(campaign(5, "labels", weeks, reference=True))["possible_copies"]


def test_two_identical_coders_alone_are_suspect_only_on_much_varied_work():
    assert tables(long_frame({"a": "xyz" * 30, "b": "xyz" * 30}))["possible_copies"][0]["usual"] is None
    assert not tables(long_frame({"a": "xyz" * 10, "b": "xyz" * 10}))["possible_copies"]


def test_a_model_is_compared_with_people_and_changes_nothing_of_theirs():
    people = {"a": "xyxyxyxyxyxyxyxyxyxy", "b": "xyxyxyxyxyxyxyxyxyyy", "c": "xyxyxyxyxyxyxyxyxxxy"}
    stored = agree.Campaign("c")
    stored.import_files(long_frame(people | {"llm": "x" * 20}))
    stored.set_coder("llm", role="model")
    with_model, without = tables(stored), tables(long_frame(people))
    assert [row["coder"] for row in with_model["label_use"] if row["verdict"]] == ["llm", "llm"]
    for name, keys in (("label_use", ("given", "by_colleagues")), ("coder_confusions", ("given", "count"))):
        of_people = [[row[key] for key in keys] for row in with_model[name] if row["coder"] != "llm"]
        assert of_people == [[row[key] for key in keys] for row in without[name]]


@TASKS
def test_teams_are_compared_in_every_task(task):
    apart = Week(0.05, 800, 4, habits={0: (1, 6, 1), 2: (1, 6, 1)})
    rows = tables(campaign(6, task, [Week(0.05, 800, 4), apart]))["teams"]
    assert {row["teams"]: row["verdict"] for row in rows if row["kind"] == "test"}["between"] == "lower"


def test_teams_that_merely_drift_apart_agree_no_better_within():
    rng = np.random.default_rng(0)
    leanings = {"a": 0.9, "b": 0.9, "c": 0.1, "d": 0.1}
    frame = long_frame(
        {name: np.where(rng.random(400) < leaning, "x", "y").tolist() for name, leaning in leanings.items()}
    )
    within, between = tables(frame.with_columns(team=pl.col("coder") < "c"))["teams"]
    assert (within["value"], between["value"]) == approx((0, -0.64), abs=0.1)


def test_habits_dont_depend_on_the_seed():
    study = campaign(1, "labels", [Week(0.2, 300, 5, habits={0: (1, 6, 0.5)})])
    assert tables(study)["label_use"] == tables(study, seed=1)["label_use"]
