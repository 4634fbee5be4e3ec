"""Lay flowables out on numbered pages."""

import io
from collections.abc import Sequence
from typing import Any

from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, PageTemplate

from reports.document import Block, Document, Heading, Table, Text
from reports.pdf.flowables import Typesetter
from reports.pdf.fonts import REGULAR
from reports.pdf.style import MARGIN, PAGE, QUIET, WIDTH

_HEIGHT = PAGE[1] - 2 * MARGIN
# A longer table may run over the page, as long as its start stays with its heading.
_TABLE_KEPT_WHOLE = 260.0
_TABLE_START = 70.0


def render_pdf(document: Document) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that its font lacks. Equal documents give equal bytes."""
    typesetter = Typesetter()
    footer = typesetter.lettering.fitted(document.footer, 7.5, WIDTH - 50)

    def draw_footer(canvas: Canvas, _: Any) -> None:
        canvas.setFont(REGULAR, 7.5)
        canvas.setFillColor(QUIET)
        canvas.drawString(MARGIN, 0.55 * MARGIN, footer)
        canvas.drawRightString(MARGIN + WIDTH, 0.55 * MARGIN, f"Page {canvas.getPageNumber()}")

    output = io.BytesIO()
    frame = Frame(MARGIN, MARGIN, WIDTH, _HEIGHT, 0, 0, 0, 0)
    template = BaseDocTemplate(
        output,
        pagesize=PAGE,
        pageTemplates=[PageTemplate(frames=[frame], onPage=draw_footer)],
        title=document.title,
        author="",
        subject=document.subtitle,
        creator="agree",
        invariant=True,
        initialFontName=REGULAR,
    )
    story: list[Flowable] = [
        typesetter.paragraph(document.title, "title"),
        typesetter.paragraph(document.subtitle, "subtitle"),
    ]
    template.build(story + _story(document.blocks, typesetter))
    return output.getvalue(), typesetter.lettering.missing


def _story(blocks: Sequence[Block], typesetter: Typesetter) -> list[Flowable]:
    """Headings and the text under them stay on the page of the chart or table that they introduce."""
    story: list[Flowable] = []
    waiting: list[Flowable] = []
    for index, block in enumerate(blocks):
        flowables = typesetter.flowables(block)
        follows = next((later for later in blocks[index + 1 :] if not isinstance(later, Text)), None)
        if isinstance(block, Heading) or (isinstance(block, Text) and not isinstance(follows, Heading | None)):
            waiting += flowables
            continue
        first = _height(flowables[0])
        if isinstance(block, Table) and first > _TABLE_KEPT_WHOLE:
            first = _TABLE_START
        needed = first + sum(map(_height, waiting))
        story += [*([CondPageBreak(needed)] if waiting and needed < _HEIGHT else []), *waiting, *flowables]
        waiting = []
    return story + waiting


def _height(flowable: Flowable) -> float:
    return float(flowable.wrap(WIDTH, _HEIGHT)[1] + flowable.getSpaceBefore() + flowable.getSpaceAfter())
