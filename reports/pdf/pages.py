"""Write the pages, with their footers, links and bookmarks. All are laid out first, so page numbers are known."""

import io
from collections.abc import Mapping
from typing import Any

from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from reports.charts.drawing import Drawing
from reports.charts.lettering import Ruler, on_one_line
from reports.charts.lettering.fonts import main_font
from reports.charts.logo import read_logo
from reports.charts.style import ACCENT, WIDTH
from reports.document import Document, Heading
from reports.pdf.bands import Band
from reports.pdf.blocks import block_bands, title_bands
from reports.pdf.pagination import paginate
from reports.pdf.painter import Painter

_PAPERS = {"a4": A4, "letter": LETTER}
_MARGIN = 54.0
_FOOTER = 7.5


def render_pdf(document: Document) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that no font has. Equal documents give equal bytes.

    Raises ValueError for a logo that is unreadable or huge.
    """
    logo = None if document.logo is None else read_logo(document.logo)
    ruler, paper, output = Ruler(), _PAPERS[document.paper], io.BytesIO()
    left, top = (paper[0] - WIDTH) / 2, paper[1] - _MARGIN
    pages = paginate(title_bands(document, logo, ruler) + block_bands(document.blocks, ruler), top - _MARGIN)
    numbers = {band.heading: number for number, page in enumerate(pages, 1) for band, _ in page}
    canvas = _canvas(document, output)
    painter = Painter(canvas, ruler)
    if logo:
        corner = (left + WIDTH - logo.width, top - logo.height)
        canvas.drawImage(ImageReader(io.BytesIO(logo.png)), *corner, logo.width, logo.height)
    for number, page in enumerate(pages, 1):
        for band, depth in page:
            bottom = top - depth - band.drawing.height
            _link(canvas, band, numbers, left, bottom)
            painter.paint(band.drawing, left, bottom)
            if band.heading is not None:
                canvas.bookmarkHorizontalAbsolute(str(band.heading), top - depth + 6)
        painter.paint(_footer(document.footer, f"Page {number} of {len(pages)}", ruler), left, 0.5 * _MARGIN)
        canvas.showPage()
    _outline(canvas, document)
    canvas.save()
    return output.getvalue(), painter.missing


def _canvas(document: Document, output: io.BytesIO) -> Canvas:
    # Otherwise the file would name Helvetica, unembedded. The stubs mistake this argument for a number.
    font: Any = main_font(bold=False).fontName
    canvas = Canvas(output, _PAPERS[document.paper], invariant=True, initialFontName=font)
    canvas.setTitle(_encodable(document.title))
    canvas.setSubject(_encodable(document.subtitle))
    canvas.setAuthor("")
    canvas.setCreator("agree")
    return canvas


def _link(canvas: Canvas, band: Band, numbers: Mapping[int | None, int], left: float, bottom: float) -> None:
    for own in band.pointers:
        band.drawing.text(own.right, own.y, f"{own.prefix}{numbers[own.heading]}", "end", ACCENT, own.size)
        area = (left + own.left, bottom + own.bottom, left + own.right, bottom + own.top)
        canvas.linkRect("", str(own.heading), area)


def _footer(text: str, page: str, ruler: Ruler) -> Drawing:
    drawing = Drawing(10, ruler)
    drawing.text(0, 5, text, "start", size=_FOOTER, room=WIDTH - 80)
    drawing.text(WIDTH, 5, page, "end", size=_FOOTER)
    return drawing


def _outline(canvas: Canvas, document: Document) -> None:
    """An outline may not skip a level, though headings may."""
    above: list[int] = []
    for index, block in enumerate(document.blocks):
        if isinstance(block, Heading):
            above = [level for level in above if level < block.level]
            canvas.addOutlineEntry(_encodable(block.text) or " ", str(index), len(above))
            above.append(block.level)


def _encodable(text: str) -> str:
    """A name from an undecodable file name has lone surrogates."""
    return on_one_line(text).encode("utf-8", "replace").decode()
