"""Weekly exports in which coders went back and edited old annotations."""

import polars as pl
import pytest

import agree
from tests.helpers import long_frame, matrix_frame, simulated, values
from tests.spans.helpers import BY_FOLDER, brat

QUICK = {"resamples": 0, "permutations": 99}


def weekly(name, *exports):
    campaign = agree.Campaign(name)
    for number, rows in enumerate(exports, 1):
        with_ids = rows.with_columns(key=pl.format("{}/{}", "item", "coder"))
        campaign.import_files(with_ids, round=str(number), annotation_id_col="key")
    return campaign


def batch(seed, first_item, **design):
    return matrix_frame(simulated(seed, 60, **design)).with_columns(pl.col("item") + first_item)


def corrected(rows, coders):
    return rows.with_columns(
        label=pl.when(pl.col("coder").is_in(coders)).then(pl.col("item") % 4 + 1).otherwise("label")
    )


def final(campaign):
    campaign.export("final.csv", final=True)
    return pl.read_csv("final.csv").select("label", "basis").rows()


@pytest.mark.parametrize("editors", [["c0", "c1", "c2"], ["c0", "c1", "c2", "c3"]])
def test_corrections_change_no_score_and_no_verdict(editors):
    first, second = batch(0, 0), batch(1, 100)
    plain = weekly("plain", first, pl.concat([first, second]))
    edited = weekly("edited", first, pl.concat([corrected(first, editors), second]))
    assert values(edited) == values(plain)
    for analysis in (
        lambda own: agree.coders(own, **QUICK),
        lambda own: agree.compare(own, rounds=(1, 2), **QUICK),
        lambda own: agree.compare(own, coders=("c0", "c3"), **QUICK),
        lambda own: agree.report(own, "r.html", repeats=1, **QUICK),
        lambda own: agree.report(own, "r.html", coder="c3", **QUICK),
        agree.plan,
    ):
        assert analysis(edited).results == analysis(plain).results
    changed = first.join(corrected(first, editors), on=first.columns, how="anti").height
    [warning] = [own for own in agree.score(edited, resamples=0).warnings if "edited" in own]
    assert warning.endswith(f": {changed} (in round '2')")
    assert warning in edited.status().warnings


def test_corrections_count_in_the_final_data():
    first, second = long_frame({"a": "xx", "b": "yx", "c": "yx"}), long_frame({"a": "..z", "b": "..z", "c": "..z"})
    campaign = weekly("c", first, pl.concat([long_frame({"a": "xx", "b": "xx", "c": "yx"}), second]))
    assert sorted(final(campaign)) == [("x", "majority"), ("x", "unanimous"), ("z", "unanimous")]


def test_a_week_of_a_few_corrections_is_not_the_latest_round():
    first = batch(0, 0)
    campaign = weekly("c", first, corrected(first, ["c0", "c1"]))
    results = agree.report(campaign, "r.html", repeats=1, **QUICK)
    assert {row.round for row in results.results} == {"1"}
    assert any("not independent" in own for own in results.warnings)


def test_a_second_pass_by_all_coders_is_scored_with_a_warning():
    campaign = agree.Campaign("c")
    for week, ends in (("1", (3, 9)), ("2", (8, 8))):
        for name, end in zip("ab", ends, strict=True):
            brat(f"in/{name}", "Ada Byron left.", [("PER", 0, end)])
        campaign.import_files("in", round=week, **BY_FOLDER)
    results = agree.report(campaign, "r.html", repeats=1, **QUICK)
    assert [results.get("span_f1", round=name).value for name in "12"] == [0, 1]
    assert any("not independent" in own for own in results.warnings)


def test_revised_files_stay_out_of_the_score_of_new_ones():
    campaign = agree.Campaign("c")
    for week, documents in (("1", {"d": (3, 9)}), ("2", {"d": (8, 8), "e": (3, 9)})):
        for document, ends in documents.items():
            for name, end in zip("ab", ends, strict=True):
                brat(f"in/{name}", "Ada Byron left.", [("PER", 0, end)], document)
        campaign.import_files("in", round=week, **BY_FOLDER)
    assert agree.score(campaign).get("span_f1", round="2").value == 0


def test_a_colleague_who_gets_to_old_items_brings_nobody_back():
    first, second = batch(0, 0), batch(1, 100).filter(pl.col("coder") != "c3")
    newcomer = first.filter(coder="c0").with_columns(coder=pl.lit("new"))
    rows = agree.coders(weekly("c", first, pl.concat([first, second, newcomer])), **QUICK).results
    latest = {row.coders[0]: (row["absent"], row["latest"]["round"], row["latest"]["n"]) for row in rows}
    assert [latest[name] for name in ("c0", "c3", "new")] == [(False, "2", 60), (True, "1", 60), (False, "2", 60)]


@pytest.mark.usefixtures("database")
def test_an_answer_that_is_changed_back_stands():
    exports = [long_frame({"a": answer + "z", "b": answer + "z"}) for answer in "xyxx"]
    campaign = weekly("c", *exports)
    assert sorted(final(campaign)) == [("x", "unanimous"), ("z", "unanimous")]
    assert [own["name"] for own in campaign.status().rounds] == ["1", "2", "3"]


def test_an_old_export_that_comes_again_changes_nothing_back():
    old, new = (
        long_frame({"a": answer, "b": answer}, date=f"2026-03-0{day} 10:00") for answer, day in (("x", 1), ("y", 8))
    )
    assert final(weekly("c", old, new, old)) == [("y", "unanimous")]
