"""Bands: the strips that pages are filled with, and text wrapped into them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reports.charts.drawing import Anchor, Drawing
from reports.charts.lettering import Ruler, on_one_line, reads_leftward
from reports.charts.parts import even_parts
from reports.charts.style import INK, WIDTH

_LEADING = 1.35
# Taller text is cut into bands of a few lines, between which a page may end.
_MOST_LINES_WHOLE, _LINES_A_BAND = 12, 4
_KEPT_WHOLE = 260.0


@dataclass(frozen=True)
class Pointer:
    """A clickable area, with the page number of a heading at its right end once that is known."""

    heading: int
    left: float
    bottom: float
    right: float
    top: float
    # The middle of the number's line.
    y: float
    size: float
    prefix: str = ""


@dataclass
class Band:
    drawing: Drawing
    before: float = 0.0
    after: float = 0.0
    with_next: bool = False
    starts_page: bool = False
    # The index of the heading that starts here.
    heading: int | None = None
    # Goes above this band if it is the first on its page.
    header: "Band | None" = None
    pointers: list[Pointer] = field(default_factory=list)


@dataclass(frozen=True)
class Style:
    size: float
    bold: bool = False
    colour: str = INK
    anchor: Anchor = "start"


@dataclass(frozen=True)
class Piece:
    """Text on one line of a row."""

    line: int
    x: float
    text: str
    style: Style
    leftward: bool = False


def column(text: str, left: float, room: float, style: Style, ruler: Ruler, indent: float = 0.0) -> list[Piece]:
    """Wrapped text. A line feed starts a new line, and long text that reads leftward keeps to the right."""
    pieces: list[Piece] = []
    for paragraph in text.split("\n"):
        paragraph, leftward = on_one_line(paragraph), reads_leftward(paragraph)
        lines = ruler.wrapped(paragraph, style.size, room, style.bold, 0.0 if pieces else indent)
        at_right = style.anchor == "end" or (leftward and ruler.width(paragraph, style.size, style.bold) > room / 2)
        own = Style(style.size, style.bold, style.colour, "end") if at_right else style
        for line in lines:
            x = left + (room if at_right else 0.0 if pieces else indent)
            pieces.append(Piece(len(pieces), x, line.rstrip(" "), own, leftward))
    return pieces


def row(pieces: Sequence[Piece], ruler: Ruler, padding: float = 0.0, fill: str | None = None) -> list[Band]:
    count = 1 + max((piece.line for piece in pieces), default=0)
    leading = _LEADING * max((piece.style.size for piece in pieces), default=0.0)
    bands = []
    places: dict[int, tuple[Drawing, float]] = {}
    for part in even_parts(count, count if count <= _MOST_LINES_WHOLE else _LINES_A_BAND):
        above, below = padding * (part.start == 0), padding * (part.stop == count)
        drawing = Drawing(above + leading * len(part) + below, ruler)
        if fill:
            # The bleed hides the seam that viewers show between two fills.
            bleed = 0.3 * (part.stop < count)
            drawing.box(0, -bleed, WIDTH, drawing.height + bleed, fill)
        places |= {line: (drawing, below + leading * (part.stop - line - 0.5)) for line in part}
        bands.append(Band(drawing))
    for piece in pieces:
        (drawing, y), own = places[piece.line], piece.style
        drawing.text(piece.x, y, piece.text, own.anchor, own.colour, own.size, bold=own.bold, leftward=piece.leftward)
    return bands


def spaced(bands: list[Band], before: float, after: float) -> list[Band]:
    if bands:
        bands[0].before, bands[-1].after = before, after
    return bands


def held_together(bands: list[Band]) -> list[Band]:
    """A short block stays on one page. A long one leaves no stub at either end."""
    whole = sum(band.drawing.height for band in bands) <= _KEPT_WHOLE
    for band in bands[:-1] if whole else [*bands[:-1][:2], *bands[-2:-1]]:
        band.with_next = True
    return bands
