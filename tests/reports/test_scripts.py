import io
import random
import subprocess
import sys

import pytest
from bidi import get_display
from pypdf import PdfReader

from reports.charts import draw
from reports.charts.drawing import Polyline, TextShape
from reports.document import Arc, Arcs, DrawnSegment, DrawnSpan, Heading, Passage, ReportDocument, Strip, Table, Text
from reports.pdf import render_pdf
from reports.typesetting import TextRuler, bidi, fonts, is_rtl
from reports.typesetting.graphemes import graphemes

HEBREW = "שלום עולם טוב"
SINDHI = "ڏاڍي ٻولي ڳالهه ڪڻڪ"
SAMPLES = ["Ωμέγα", "привет", "t͡ʃʰã", "שלום", "ٻولي", "سلام", "हिन्दी", "क्षत्रिय", "标注一致性", "テキスト", "한국어"]


def pdf(*blocks):
    return render_pdf(ReportDocument("Title", "", "", blocks))


def extracted(content):
    return subprocess.run(["pdftotext", "-", "-"], input=content, capture_output=True, check=True).stdout.decode()


def labels(drawing):
    return {shape.text: shape for shape in drawing.shapes if isinstance(shape, TextShape)}


def strokes(drawing, width):
    return [shape.points for shape in drawing.shapes if isinstance(shape, Polyline) and shape.width == width]


def glyphs(text):
    return [run.font.face.charToGlyph[ord(code)] for run in TextRuler().line(text).runs for code in run.codes]


def test_every_script_has_glyphs_and_can_be_searched():
    content, missing = pdf(*map(Text, SAMPLES))
    text = extracted(content).replace("\u200b", "")
    assert missing == set()
    assert [sample for sample in SAMPLES if sample not in text] == []


def test_the_order_of_mixed_text_is_that_of_an_independent_implementation():
    chance, mirrored = random.Random(0), str.maketrans("()[]", "||||")
    for _ in range(2000):
        text = "".join(chance.choices("abאבسن12٣ ,.-+%$()[]!", k=chance.randint(1, 12))).strip()
        for rtl in (False, True):
            shown = "".join(text[index] for index in bidi.visual_order(bidi.levels(text, rtl)))
            expected = get_display(text, base_dir="R" if rtl else "L")
            assert shown.translate(mirrored) == expected.translate(mirrored), text


def test_an_english_sentence_keeps_its_direction_and_the_order_of_its_quoted_names():
    text = "“אב”, “גד” 12 are the weakest labels"
    lefts = [left for left, _ in TextRuler().line(text).extents]
    assert not is_rtl(text)
    assert sorted("אבגד1w", key=lambda letter: lefts[text.index(letter)]) == list("באדג1w")


@pytest.mark.parametrize("letter", "بٻڀٺٽٿڃڄڇڦڪڱڳڻ")
def test_arabic_and_sindhi_letters_join(letter):
    assert glyphs(letter * 3) != glyphs(letter) * 3


def test_devanagari_forms_conjuncts_and_puts_the_short_i_first():
    assert len(glyphs("क्ष")) == 1
    assert glyphs("कि")[-1] == glyphs("क")[0]


def test_a_combining_mark_takes_no_room_and_stays_with_its_letter():
    ruler = TextRuler()
    assert ruler.width("ɛ̃", 10) == pytest.approx(ruler.width("ɛ", 10))
    assert {line[0] for line in ruler.wrap("ɛ̃" * 50, 10, 33)} == {"ɛ"}


@pytest.mark.parametrize(
    "expected",
    [
        pytest.param(["e\u0301\u0323", "t\u0361", "ʃ", "ɛ\u0303"], id="combining marks"),
        pytest.param(["👩\u200d👩\u200d👧", "👍🏽", "🇫🇷", "🇵🇰", "1\ufe0f\u20e3"], id="emoji sequences"),
        pytest.param(["क्ष", "त्रि", "य"], id="Devanagari"),
        pytest.param(["ಕ", "ನ್ನ", "ಡ"], id="Kannada"),
        pytest.param(["\u1019\u102c", "\u1005\u102c"], id="Myanmar vowel signs"),
        pytest.param(["א\u200f", "a\u200e", "b"], id="direction marks"),
    ],
)
def test_graphemes_stay_whole(expected):
    assert graphemes("".join(expected)) == expected


def test_chinese_wraps_without_spaces_but_never_before_its_punctuation():
    ruler, text = TextRuler(), "我们讨论，标注。" * 9
    lines = ruler.wrap(text, 10, 45)
    assert "".join(lines) == text
    assert all(ruler.width(line, 10) <= 45 and line[0] not in "，。" for line in lines)


def test_wrapped_hebrew_starts_on_the_top_line_at_the_right():
    content, _ = pdf(Table(["a"], [[f"ראשון {f'{HEBREW} ' * 20}אחרון"]], "l"))
    listing = subprocess.run(["pdftotext", "-tsv", "-", "-"], input=content, capture_output=True, check=True).stdout
    rows = [line.split("\t") for line in listing.decode().splitlines()[1:]]
    words = sorted((round(float(row[7])), -float(row[6]), row[11][::-1]) for row in rows if not row[11].isascii())
    assert (words[0][2], words[-1][2]) == ("ראשון", "אחרון")
    assert words[0][0] < words[-1][0]


@pytest.mark.parametrize("text", [HEBREW, SINDHI])
def test_the_first_word_of_a_leftward_passage_is_marked_at_the_right(text):
    ruler, first = TextRuler(), text.split()[0]
    [drawing] = draw(Passage("", 0, len(text), [("A", [DrawnSpan(0, len(first), "x", True)])], text), ruler)
    line, [[(start, _), (end, _)]] = labels(drawing)[text], strokes(drawing, 2.8)
    assert end == pytest.approx(line.x + line.width, abs=0.5)
    assert end - start == pytest.approx(ruler.width(first, line.size), abs=1)


def test_a_span_over_a_change_of_direction_is_marked_in_pieces():
    text = f"{HEBREW} ab cd {HEBREW}"
    [drawing] = draw(Passage("", 0, len(text), [("A", [DrawnSpan(10, 16, "x", True)])], text), TextRuler())
    assert len(strokes(drawing, 2.8)) == 2


def test_leftward_strips_and_arcs_run_from_the_right():
    words = SINDHI.split()
    [strip] = draw(Strip("", 0, 4, [("A", [DrawnSegment(1, ""), DrawnSegment(4, None)])], words), TextRuler())
    [arcs] = draw(Arcs("", words, (("A", [Arc(0, 2, "x", True)]), ("B", []))), TextRuler())
    for drawing in (strip, arcs):
        assert sorted(words, key=lambda word: -labels(drawing)[word].x) == words
    [[(boundary, _), _]], [arc] = strokes(strip, 1.8), strokes(arcs, 1.3)
    assert labels(strip)[words[1]].x < boundary < labels(strip)[words[0]].x
    assert arc[-1][0] == pytest.approx(labels(arcs)[words[0]].x + labels(arcs)[words[0]].width / 2)


def test_a_character_that_no_font_has_is_spelt_and_returned():
    content, missing = pdf(Text("a\U00013000b\x07"))
    assert missing == {"\U00013000", "\x07"}
    assert "a[U+13000]b[U+0007]" in extracted(content)


def test_chinese_without_the_extra_is_spelt(monkeypatch):
    monkeypatch.setattr(fonts, "find_spec", lambda _: None)
    content, missing = pdf(Text("中"))
    assert missing == {"中"}
    assert "[U+4E2D]" in PdfReader(io.BytesIO(content)).pages[0].extract_text()


def test_the_bytes_do_not_depend_on_what_was_rendered_before():
    pdf(Text("मराठी مرحبا"))
    script = "import sys; from reports.document import *; from reports.pdf import render_pdf; "
    script += f"sys.stdout.buffer.write(render_pdf(ReportDocument('Title', '', '', [Text({SINDHI!a})]))[0])"
    fresh = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert pdf(Text(SINDHI))[0] == fresh


def test_stray_marks_joiners_and_surrogates_are_harmless():
    odd = "\u0301\u200d \u200f\udcff \u202e שלום\u200c (\u200d)"
    assert render_pdf(ReportDocument(odd, odd, odd, [Heading(odd), Text("\u200f")]))[1] == {"\udcff"}
