import json

import pytest

import agree
from agree.core.errors import AgreeError
from agree.core.notices import as_warnings

START = "2024-05-08_19-00-16"


def decision(session, view, answer="accept", **more):
    record = {"text": "Rain in Oslo", "_input_hash": -5, "_task_hash": 9, "_view_id": view, "answer": answer}
    return record | {"_annotator_id": session, "_session_id": session, **more}


def chose(session, *accept, options="xy", **more):
    return decision(session, "choice", options=[{"id": option} for option in options], accept=accept, **more)


def place(start=8, end=12):
    return {"start": start, "end": end, "label": "LOC"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def read(write):
    return lambda *records, **options: agree.read(write("out.jsonl", lines(*records)), **options)


def answers(study, *columns):
    return sorted(study.judgments.filter(skipped=False).select(*columns, "label").rows(), key=str)


def test_only_the_latest_accepted_choice_counts(read):
    twice = [chose("d-a", "x", _timestamp=20), chose("d-a", "y", _timestamp=10)]
    study = read(*twice, chose("d-b", "y", answer="reject"), chose("d-c", "y", answer="ignore"), chose("d-e"))
    assert answers(study, "question", "coder", "item") == [
        ("label", "a", "-5", "x"),
        ("label", "e", "-5", "(nothing marked)"),
    ]
    assert study.judgments.filter(coder="a")["tool_id"].to_list() == ["9@20"]


def test_multiple_choice_is_a_set(read):
    assert read(chose("d-a", "x", config={"choice_style": "multiple"})).questions["label"].scale == "set"


def test_binary_questions_have_their_subject_in_the_item(read):
    study = read(
        decision("d-a", "classification", label="WET"),
        decision("d-a", "classification", "reject", label="DRY"),
        decision("d-a", "ner", "reject", spans=[place()]),
    )
    assert answers(study, "item") == [("-5 DRY", "reject"), ("-5 LOC[8:12]", "reject"), ("-5 WET", "accept")]


def test_blocks_mix_choices_and_spans(read):
    marked = chose("d-a", "x", _view_id="blocks", spans=[place(), {"start": 0, "end": 4}], relations=[{}])
    study = read(marked, chose("d-b", "y", _view_id="blocks"))
    rows = study.judgments.filter(question="spans", skipped=False)
    assert rows.drop_nulls("start").select("coder", "start", "end", "label").rows() == [("a", 8, 12, "LOC")]
    assert set(rows["coder"]) == {"a", "b"}
    assert set(study.questions) == {"label", "spans"}
    assert "relations: 1" in str(as_warnings(study.notices))


def test_audio_spans_are_in_seconds(read):
    rows = read(decision("d-a", "audio_manual", audio_spans=[place(0.5, 1.25)])).judgments
    assert rows.drop_nulls("start").select("start", "end").rows() == [(0.5, 1.25)]
    assert set(rows["measured_in"].drop_nulls()) == {"seconds"}


@pytest.mark.parametrize(("session", "coder"), [("ner-a", "a"), ("ner-v2-a", "ner-v2-a"), ("a", "a")])
def test_a_name_does_not_depend_on_other_coders(read, session, coder):
    assert list(read(chose(session, "x")).coders) == [coder]
    assert coder in read(chose(session, "x"), chose(session[:-1] + "b", "x")).coders


@pytest.mark.parametrize(
    ("second", "names"),
    [(chose("e-a", "y"), ["d", "e"]), (chose("d-a", "p", options="pq"), ["label (p, q)", "label (x, y)"])],
)
def test_tasks_on_the_same_inputs_stay_apart(read, second, names):
    assert list(read(chose("d-a", "x"), second).questions) == names


def test_a_dataset_for_each_coder_is_one_task(read):
    assert list(read(chose("d-a", "x"), chose("e-b", "y")).questions) == ["label"]


def test_unnamed_sessions_need_a_file_for_each_coder(write):
    write("in/a.jsonl", lines(chose(START, "x", _timestamp=1)))
    with pytest.raises(AgreeError, match=r"\?session=NAME"):
        agree.read("in")
    write("in/b.jsonl", lines(chose(None, "y")))
    assert answers(agree.read("in"), "coder") == [("a", "x"), ("b", "y")]
    write("in/b.jsonl", lines(chose(START, "x", _timestamp=1)))
    with pytest.raises(AgreeError, match="not two coders"):
        agree.read("in")


def test_a_review_is_the_reference(read):
    versions = [chose("d-a", "x", sessions=["d-a", "d-b"]), chose("d-c", "y", sessions=["d-c"])]
    study = read(chose("final-a", "y", _view_id="review", view_id="choice", versions=versions))
    assert answers(study, "coder") == [("a", "x"), ("b", "x"), ("c", "y"), ("review", "y")]
    assert study.coders["review"].role == "reference"


def test_items_from_a_field(read):
    assert answers(read(chose("d-a", "x", meta={"key": 7}), item_col="key"), "item") == [("7", "x")]


@pytest.mark.parametrize("fault", [{"answer": "maybe"}, {"accept": [[]]}, {"_timestamp": 1e30}, {"options": 3}])
def test_faults_are_located(read, fault):
    with pytest.raises(AgreeError, match=rf"out\.jsonl, line 2: '{next(iter(fault))}' should be"):
        read(chose("d-a", "x"), chose("d-b", "x") | fault)
