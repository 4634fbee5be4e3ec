from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import agree
from agree.core.errors import AgreeError
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import file_source
from agree.formats.tools import cas, webanno_tsv

CASES = Path(__file__).parents[4] / "shared/data/spans/inception-project-tsv/tsv3_cases"
SPAN, ENTITY = "webanno.custom.Span", "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
HEADER = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Entity|identifier|value\n\n\n"
BODY = (
    "#Text=😊 New York\n"
    "1-1\t0-2\t😊\t_\t_\t\n"
    "1-2\t3-6\tNew\thttp://kb/1[1]|*[2]\tLOC[1]|a\\|b\\[3\\][2]\t\n"
    "1-3\t7-11\tYork\thttp://kb/1[1]\tLOC[1]\t\n\n"
    "#Sentence.id=s2\n#Text=a_b\n#Text=go go\n"
    "2-1\t13-16\ta\\_b\t_\t_\t\n"
    "2-1.1\t15-16\tb\t*\t*\t\n"
    "2-2\t17-19\tgo\t*\t\\*\t\n"
    "2-3\t20-22\tgo\t*\t\\*\t\n"
)
SPANS = [(2, 5, "a|b[3]"), (2, 10, "LOC"), (14, 15, None), (16, 18, "*"), (19, 21, "*")]


def spans(study, coder):
    rows = study.judgments.filter(coder=coder).drop_nulls("span")
    return sorted(rows.select("start", "end", "label").rows(), key=lambda row: row[:2])


def reasons(study):
    return {notice.reason: notice.count for notice in study.notices}


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\t\n", "\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_spans_are_in_code_points_however_the_file_was_saved(write, saved):
    study = agree.read(write("a.tsv", saved(HEADER + BODY)))
    assert list(study.questions) == ["Entity.value"]
    assert spans(study, "a") == SPANS
    assert reasons(study)["Not scored, and passed over: values of Entity.identifier (see --layer)"] == 1


def test_text_between_sentences_is_padded():
    assert webanno_tsv.parse(HEADER + BODY, "a.tsv").text == "😊 New York  a_b\ngo go"


def test_a_file_without_the_layer_has_nothing_marked(write):
    write("x/a.tsv", HEADER + "#Text=go\n1-1\t0-2\tgo\t*\tV\n")
    write("x/b.tsv", "#FORMAT=WebAnno TSV 3.3\n\n\n#Text=go\n1-1\t0-2\tgo\t\n")
    rows = agree.read("x").judgments.filter(coder="b")
    assert rows.select("question", "skipped", "span").rows() == [("Entity.value", False, None)]


def test_folders_name_documents_and_the_curation_is_the_reference(write):
    for path in ("annotation/d.txt/a", "annotation/d.txt/INITIAL_CAS", "curation/d.txt/CURATION_USER"):
        write(f"x/{path}.tsv", HEADER + BODY)
    study = agree.read("x")
    assert {name: own.role for name, own in study.coders.items()} == {"a": "coder", "CURATION_USER": "reference"}
    assert set(study.judgments["document"]) == {"d.txt"}
    assert [count for reason, count in reasons(study).items() if "came with the document" in reason] == [5]
    assert any("coders' own work" in reason for reason in reasons(study))


def test_relations_chains_and_slots_are_counted():
    document = webanno_tsv.parse(
        "#FORMAT=WebAnno TSV 3.2\n#T_SP=c.Event|ROLE_c.Event:args_c.Link|c.Event\n"
        "#T_CH=c.CorefLink|referenceRelation|referenceType\n#T_RL=c.Cause|BT_c.Event\n\n#Text=a b\n"
        "1-1\t0-1\ta\tx;y\t1-2;1-2\t*->1-1\t*[1]\t_\n1-2\t2-3\tb\t_\t*\t*->1-2\t*[1]\t1-1\n",
        "a.tsv",
    )
    assert [mark[:2] for mark in document.layers["c.Event"].marks] == [(0, 1), (2, 3)]
    assert document.unscored == {"slots of Event": 2, "chain links of CorefLink": 2, "relations of Cause": 1}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("😊\t_\t_", "😊\t_", "line 6: the row has 4 columns, and the header calls for 5"),
        ("3-6", "3-x", "line 7: .* doesn't begin with a token's number"),
        ("3-6", "6-3", "line 7: the token ends at 3"),
        ("7-11", "6-10", "line 8: the #Text= line doesn't have 'York' at 6-10"),
        ("13-16", "90000000013-90000000016", "line 13: the offset 90,000,000,013 lies far beyond"),
        ("13-16", "9-12", "line 13: the sentence starts at 9"),
        ("\tLOC[1]\t", "\tPER[1]\t", r"line 8: the annotation \[1\] has other values than on line 7"),
        ("|*[2]", "|*[4]", "line 7: the columns of Entity list different annotations"),
        ("#Text=😊 New York\n", "", "line 5: no #Text= line"),
        ("2-3\t20-22\tgo\t*\t\\*\t\n", "", "line 15: the file ends in the middle of a sentence"),
        (BODY, "#Text=cut", "line 5: the file ends"),
    ],
)
def test_faults_are_located(write, old, new, message):
    with pytest.raises(AgreeError, match=f"a.tsv, {message}"):
        agree.read(write("a.tsv", (HEADER + BODY).replace(old, new)))


def contents(document, moved=lambda start, end: (start, end)):
    marks = ((name, mark) for name, layer in document.layers.items() for mark in layer.marks)
    return Counter((name, *moved(mark.start, mark.end), *sorted(mark.values.items())) for name, mark in marks)


def as_tsv_keeps_it(text, start, end):
    """White space at a span's edges is lost. An empty span in white space moves to the end of the token before it,
    or else to the start of the first."""
    if covered := text[start:end].strip():
        return text.index(covered, start), text.index(covered, start) + len(covered)
    if text[start : start + 1].strip():
        return start, start
    return (len(text[:start].rstrip()) or len(text) - len(text.lstrip()),) * 2


@pytest.mark.skipif(not CASES.exists(), reason="needs INCEpTION's own examples")
def test_the_tools_own_examples_equal_their_xmi_twins():
    parser, outcomes = cas.Parser(FoundFiles([], None, ExitStack())), Counter()
    for path in sorted(CASES.glob("*.tsv")):
        ours = webanno_tsv.parse(path.read_bytes().decode(), path.name)
        twin = parser.parse(file_source(path.with_suffix(".xmi")))
        assert [own.strip() for own in ours.text.rstrip()] == [own.strip() for own in twin.text.rstrip()], path.name
        assert +ours.unscored == +twin.unscored, path.name
        # Some twins were written from different layers: the header says Span where the XMI says NamedEntity.
        if renamed := SPAN in ours.layers and ENTITY in twin.layers:
            twin.layers[SPAN] = twin.layers.pop(ENTITY)
        if contents(ours) == contents(twin):
            outcomes["identical but for the layer's name" if renamed else "identical"] += 1
        else:
            assert contents(ours) == contents(twin, partial(as_tsv_keeps_it, twin.text)), path.name
            outcomes["equal under the rule"] += 1
    assert outcomes == {"identical": 31, "identical but for the layer's name": 35, "equal under the rule": 7}
