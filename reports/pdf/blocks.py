"""Lay out a document's blocks as flowables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reports.charts import draw
from reports.charts.contents import headings_after, headings_by_key
from reports.charts.drawing import Drawing
from reports.charts.logo import Logo
from reports.charts.parts import even_parts
from reports.charts.style import ACCENT, INK, PANEL, QUIET, RULE, TONES, WHITE, WIDTH, tint
from reports.document import Block, Card, Chart, Contents, Heading, Link, Links, PageBreak, ReportDocument, Table, Text
from reports.pdf.flowables import (
    Flowable,
    PageLink,
    PlacedText,
    TextStyle,
    keep_together,
    row_of,
    with_spacing,
    wrap_column,
)
from reports.pdf.tables import table
from reports.typesetting import TextRuler, on_one_line

# Font sizes.
_BODY, _SMALL = 9.5, 8.5
_PAGE_NUMBER_WIDTH = 40.0
_CONTENTS_ROW = 12.5
_MOST_CONTENTS_ENTRIES = 60


def title_flowables(document: ReportDocument, logo: Logo | None, ruler: TextRuler) -> list[Flowable]:
    """Lay out the title and the subtitle, leaving room for the logo at their right."""
    room = WIDTH - (logo.width + 14 if logo else 0)
    title = _paragraph(document.title, TextStyle(21, bold=True), ruler, room)
    subtitle = _paragraph(document.subtitle, TextStyle(11, colour=QUIET), ruler, room)
    return with_spacing(title, 0, 2) + with_spacing(subtitle, 0, 12)


def _paragraph(text: str, style: TextStyle, ruler: TextRuler, room: float = WIDTH) -> list[Flowable]:
    return row_of(wrap_column(text, 0, room, style, ruler), ruler)


def block_flowables(blocks: Sequence[Block], ruler: TextRuler) -> list[Flowable]:
    """Lay out the blocks. Headings and the text under them stay on the page of the chart or table they introduce."""
    flowables: list[Flowable] = []
    targets = headings_by_key(blocks)
    for index, block in enumerate(blocks):
        laid_out = _lay_out(blocks, index, targets, ruler)
        next_not_text = next((later for later in blocks[index + 1 :] if not isinstance(later, Text)), None)
        introduces = isinstance(block, Text) and not isinstance(next_not_text, Heading | PageBreak | None)
        if _is_footnote(blocks, index) and flowables:
            flowables[-1].keep_with_next = True
        elif isinstance(block, Heading) or introduces:
            laid_out[-1].keep_with_next = True
        flowables += laid_out
    return flowables


def _is_footnote(blocks: Sequence[Block], index: int) -> bool:
    """Return whether a block is an aside under a table or chart, and so must stay on the same page as it."""
    block = blocks[index]
    following = blocks[index + 1] if index + 1 < len(blocks) else None
    is_aside = isinstance(block, Text) and block.quiet
    under_figure = index > 0 and isinstance(blocks[index - 1], Table | Chart)
    return is_aside and under_figure and isinstance(following, Text | Heading | PageBreak | None)


def _lay_out(
    blocks: Sequence[Block], index: int, targets: Mapping[str | None, int], ruler: TextRuler
) -> list[Flowable]:
    match block := blocks[index]:
        case Heading():
            if block.level == 1:
                flowables = with_spacing(_paragraph(block.text, TextStyle(15, bold=True, colour=ACCENT), ruler), 18, 2)
            else:
                flowables = with_spacing(_paragraph(block.text, TextStyle(11, bold=True), ruler), 12, 4)
            flowables[0].heading = index
            return flowables
        case Text():
            style = TextStyle(_SMALL, colour=QUIET) if block.quiet else TextStyle(_BODY)
            return with_spacing(_paragraph(block.text, style, ruler), 0, 6)
        case Links():
            return with_spacing(_links(block, targets, ruler), 2, 10)
        case Contents():
            return with_spacing(_contents(headings_after(blocks, index), ruler), 4, 10)
        case PageBreak():
            return [Flowable(Drawing(0, ruler), starts_page=True)]
        case Card():
            return with_spacing(_card(block, ruler), 4, 10)
        case Table():
            return table(block, ruler)
        case _:
            return [Flowable(drawing, space_after=8) for drawing in draw(block, ruler)]


def _card(card: Card, ruler: TextRuler) -> list[Flowable]:
    verdict_width = min(ruler.width(card.verdict, 10, bold=True), 0.45 * WIDTH)
    texts = wrap_column(card.title, 8, WIDTH - verdict_width - 32, TextStyle(11.5, bold=True, colour=WHITE), ruler)
    verdict_style = TextStyle(10, bold=True, colour=WHITE, anchor="end")
    texts += wrap_column(card.verdict, WIDTH - 8 - verdict_width, verdict_width, verdict_style, ruler)
    flowables = row_of(texts, ruler, padding=5, fill=TONES[card.tone])
    for question, answer in card.answers:
        texts = wrap_column(question, 8, 90, TextStyle(_BODY, bold=True), ruler)
        texts += wrap_column(answer, 108, WIDTH - 116, TextStyle(_BODY), ruler)
        flowables += with_spacing(row_of(texts, ruler, padding=5, fill=PANEL), 0, 1)
    return keep_together(flowables)


def _links(block: Links, targets: Mapping[str | None, int], ruler: TextRuler) -> list[Flowable]:
    size, padding = (_BODY, 4.5) if block.numbered else (_SMALL, 2.5)
    lead_width = min(max((ruler.width(link.lead, size, bold=True) for link in block.links), default=0), 0.33 * WIDTH)
    flowables: list[Flowable] = []
    for number, link in enumerate(block.links, 1):
        if block.numbered:
            rows = with_spacing(row_of(_numbered_link(number, link, ruler), ruler, padding, tint(ACCENT, 0.09)), 0, 1.5)
        else:
            texts = wrap_column(link.lead, 0, lead_width, TextStyle(size, bold=True), ruler)
            room = WIDTH - lead_width - 10 - _PAGE_NUMBER_WIDTH
            texts += wrap_column(link.text, lead_width + 10, room, TextStyle(size), ruler)
            rows = row_of(texts, ruler, padding)
            rows[-1].drawing.line((0, 0), (WIDTH, 0), RULE, 0.3)
        if link.key in targets:
            top = rows[0].drawing.height
            right = WIDTH - 6 if block.numbered else WIDTH
            y = top - padding - 0.675 * size
            area = (right - _PAGE_NUMBER_WIDTH, 0, right, top)
            rows[0].page_links.append(PageLink(targets[link.key], *area, y=y, size=size, prefix="p. "))
        flowables += rows
    if len(flowables) > 1:
        flowables[0].keep_with_next = True
    return flowables


def _numbered_link(number: int, link: Link, ruler: TextRuler) -> list[PlacedText]:
    """Place a numbered link: its number, its bold lead, and its text, which runs on from the lead's last line."""
    left, room = 26.0, WIDTH - 32 - _PAGE_NUMBER_WIDTH
    lead = wrap_column(on_one_line(link.lead), left, room, TextStyle(_BODY, bold=True), ruler)
    last = lead[-1]
    # After a right-aligned (right-to-left) lead, a full indent pushes the text to the next line.
    indent = room if last.style.anchor == "end" else ruler.width(last.text and last.text + " ", _BODY, bold=True)
    text = wrap_column(link.text, left, room, TextStyle(_BODY), ruler, indent=indent)
    numeral = PlacedText(0, left - 9, str(number), TextStyle(_BODY, bold=True, colour=ACCENT, anchor="end"))
    return [numeral, *lead, *(replace(placed, line=placed.line + last.line) for placed in text)]


def _contents(entries: Sequence[tuple[int, Heading]], ruler: TextRuler) -> list[Flowable]:
    """Lay out the table of contents in two columns, each read downwards."""
    flowables = []
    width = WIDTH / 2 - 12
    for part in even_parts(len(entries), _MOST_CONTENTS_ENTRIES):
        rows = math.ceil(len(part) / 2)
        flowable = Flowable(Drawing(_CONTENTS_ROW * rows, ruler), space_after=8)
        for entry, (index, heading) in enumerate(entries[part.start : part.stop]):
            column, line = divmod(entry, rows)
            left, floor = (WIDTH - width) * column, _CONTENTS_ROW * (rows - 1 - line)
            y = floor + _CONTENTS_ROW / 2
            bold = heading.level == 1
            indent = 0 if bold else 10
            room = width - indent - 24
            flowable.drawing.text(left + indent, y, heading.text, "start", INK, size=_SMALL, room=room, bold=bold)
            flowable.drawing.line((left + indent, floor), (left + width, floor), RULE, 0.3)
            area = (left, floor, left + width, floor + _CONTENTS_ROW)
            flowable.page_links.append(PageLink(index, *area, y=y, size=_SMALL))
        flowables.append(flowable)
    return flowables
