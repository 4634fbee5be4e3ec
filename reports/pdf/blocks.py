"""A document's blocks as bands."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reports.charts import Chart, draw
from reports.charts.contents import headings_after, headings_by_key
from reports.charts.drawing import Drawing
from reports.charts.lettering import Ruler, on_one_line
from reports.charts.logo import Logo
from reports.charts.parts import even_parts
from reports.charts.style import ACCENT, INK, PANEL, QUIET, RULE, TONES, WHITE, WIDTH, tint
from reports.document import Block, Card, Contents, Document, Heading, Link, Links, PageBreak, Table, Text
from reports.pdf.bands import Band, Piece, Pointer, Style, column, held_together, row, spaced
from reports.pdf.tables import table

_BODY, _SMALL = 9.5, 8.5
_PAGE_NUMBER = 40.0
_CONTENTS_ROW = 12.5
_MOST_CONTENTS = 60


def title_bands(document: Document, logo: Logo | None, ruler: Ruler) -> list[Band]:
    """They leave room for the logo at their right."""
    room = WIDTH - (logo.width + 14 if logo else 0)
    bands = spaced(row(column(document.title, 0, room, Style(21, bold=True), ruler), ruler), 0, 2)
    return bands + spaced(row(column(document.subtitle, 0, room, Style(11, colour=QUIET), ruler), ruler), 0, 12)


def block_bands(blocks: Sequence[Block], ruler: Ruler) -> list[Band]:
    """Headings and the text under them stay on the page of the chart or table that they introduce."""
    bands: list[Band] = []
    targets = headings_by_key(blocks)
    for index, block in enumerate(blocks):
        own = _bands(blocks, index, targets, ruler)
        follows = next((later for later in blocks[index + 1 :] if not isinstance(later, Text)), None)
        introduces = isinstance(block, Text) and not isinstance(follows, Heading | PageBreak | None)
        if _is_footnote(blocks, index) and bands:
            bands[-1].with_next = True
        elif isinstance(block, Heading) or introduces:
            own[-1].with_next = True
        bands += own
    return bands


def _is_footnote(blocks: Sequence[Block], index: int) -> bool:
    """An aside that ends a table or chart, and so stays with that."""
    block, after = blocks[index], blocks[index + 1] if index + 1 < len(blocks) else None
    under = index > 0 and isinstance(blocks[index - 1], Table | Chart)
    return isinstance(block, Text) and block.quiet and under and isinstance(after, Text | Heading | PageBreak | None)


def _bands(blocks: Sequence[Block], index: int, targets: Mapping[str | None, int], ruler: Ruler) -> list[Band]:
    match block := blocks[index]:
        case Heading():
            style, before, after = (Style(15, True, ACCENT), 18, 2) if block.level == 1 else (Style(11, True), 12, 4)
            bands = spaced(row(column(block.text, 0, WIDTH, style, ruler), ruler), before, after)
            bands[0].heading = index
            return bands
        case Text():
            style = Style(_SMALL, colour=QUIET) if block.quiet else Style(_BODY)
            return spaced(row(column(block.text, 0, WIDTH, style, ruler), ruler), 0, 6)
        case Links():
            return spaced(_links(block, targets, ruler), 2, 10)
        case Contents():
            return spaced(_contents(headings_after(blocks, index), ruler), 4, 10)
        case PageBreak():
            return [Band(Drawing(0, ruler), starts_page=True)]
        case Card():
            return spaced(_card(block, ruler), 4, 10)
        case Table():
            return table(block, ruler)
        case _:
            return [Band(drawing, after=8) for drawing in draw(block, ruler)]


def _card(card: Card, ruler: Ruler) -> list[Band]:
    verdict = min(ruler.width(card.verdict, 10, bold=True), 0.45 * WIDTH)
    pieces = column(card.title, 8, WIDTH - verdict - 32, Style(11.5, True, WHITE), ruler)
    pieces += column(card.verdict, WIDTH - 8 - verdict, verdict, Style(10, True, WHITE, "end"), ruler)
    bands = row(pieces, ruler, 5, TONES[card.tone])
    for question, answer in card.answers:
        pieces = column(question, 8, 90, Style(_BODY, bold=True), ruler)
        bands += spaced(row(pieces + column(answer, 108, WIDTH - 116, Style(_BODY), ruler), ruler, 5, PANEL), 0, 1)
    return held_together(bands)


def _links(block: Links, targets: Mapping[str | None, int], ruler: Ruler) -> list[Band]:
    size, padding = (_BODY, 4.5) if block.numbered else (_SMALL, 2.5)
    leads = min(max((ruler.width(link.lead, size, bold=True) for link in block.links), default=0), 0.33 * WIDTH)
    bands: list[Band] = []
    for number, link in enumerate(block.links, 1):
        if block.numbered:
            own = spaced(row(_to_do(number, link, ruler), ruler, padding, tint(ACCENT, 0.09)), 0, 1.5)
        else:
            pieces = column(link.lead, 0, leads, Style(size, bold=True), ruler)
            pieces += column(link.text, leads + 10, WIDTH - leads - 10 - _PAGE_NUMBER, Style(size), ruler)
            own = row(pieces, ruler, padding)
            own[-1].drawing.line((0, 0), (WIDTH, 0), RULE, 0.3)
        if link.key in targets:
            top, right = own[0].drawing.height, WIDTH - 6 * block.numbered
            y = top - padding - 0.675 * size
            own[0].pointers.append(Pointer(targets[link.key], right - _PAGE_NUMBER, 0, right, top, y, size, "p. "))
        bands += own
    if len(bands) > 1:
        bands[0].with_next = True
    return bands


def _to_do(number: int, link: Link, ruler: Ruler) -> list[Piece]:
    left, room = 26.0, WIDTH - 32 - _PAGE_NUMBER
    lead = column(on_one_line(link.lead), left, room, Style(_BODY, bold=True), ruler)
    last = lead[-1]
    indent = room if last.style.anchor == "end" else ruler.width(last.text and last.text + " ", _BODY, bold=True)
    text = column(link.text, left, room, Style(_BODY), ruler, indent)
    numeral = Piece(0, left - 9, str(number), Style(_BODY, True, ACCENT, "end"))
    return [numeral, *lead, *(replace(piece, line=piece.line + last.line) for piece in text)]


def _contents(entries: Sequence[tuple[int, Heading]], ruler: Ruler) -> list[Band]:
    """In two columns, each read downwards."""
    bands, width = [], WIDTH / 2 - 12
    for part in even_parts(len(entries), _MOST_CONTENTS):
        rows = math.ceil(len(part) / 2)
        band = Band(Drawing(_CONTENTS_ROW * rows, ruler), after=8)
        for place, (index, heading) in enumerate(entries[part.start : part.stop]):
            side, line = divmod(place, rows)
            left, floor, main = (WIDTH - width) * side, _CONTENTS_ROW * (rows - 1 - line), heading.level == 1
            y, indent = floor + _CONTENTS_ROW / 2, 0 if main else 10
            band.drawing.text(left + indent, y, heading.text, "start", INK, _SMALL, width - indent - 24, main)
            band.drawing.line((left + indent, floor), (left + width, floor), RULE, 0.3)
            band.pointers.append(Pointer(index, left, floor, left + width, floor + _CONTENTS_ROW, y, _SMALL))
        bands.append(band)
    return bands
