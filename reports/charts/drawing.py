"""Shapes on a strip as wide as the page, in points from its bottom left corner. Both PDF and SVG paint these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reports.charts.lettering import Ruler, reads_leftward
from reports.charts.style import ACCENT, INK, QUIET, RULE, WHITE, WIDTH

SIZE = 8.0
SMALL = 6.5
Anchor = Literal["start", "middle", "end"]
Place = tuple[float, float]
_SHARE_BEFORE = {"start": 0.0, "middle": 0.5, "end": 1.0}
_DASHES = ((4.0, 2.0), (1.0, 2.0), (5.0, 2.0, 1.0, 2.0), (8.0, 3.0))


@dataclass(frozen=True)
class Label:
    """One line of text in logical order, placed by the left end of its baseline."""

    x: float
    y: float
    text: str
    width: float
    size: float
    colour: str
    leftward: bool
    bold: bool = False
    degrees: float = 0.0
    # Marks point at its words, so no font may move them.
    pinned: bool = False


@dataclass(frozen=True)
class Path:
    """Closed if it has a fill."""

    points: Sequence[Place]
    stroke: str | None = None
    width: float = 0.4
    fill: str | None = None
    dashes: Sequence[float] = ()


@dataclass(frozen=True)
class Circle:
    x: float
    y: float
    radius: float
    stroke: str
    fill: str


Shape = Label | Path | Circle


class Drawing:
    def __init__(self, height: float, ruler: Ruler) -> None:
        self.height = height
        self.ruler = ruler
        self.shapes: list[Shape] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: Anchor = "middle",
        colour: str = QUIET,
        size: float = SIZE,
        room: float = WIDTH,
        bold: bool = False,
        leftward: bool | None = None,
    ) -> None:
        """`y` is the middle of the line. The text is shortened to its room, and kept within the drawing."""
        if text := self.ruler.fitted(text, size, room, bold):
            width = self.ruler.width(text, size, bold)
            left = max(0.0, min(x - _SHARE_BEFORE[anchor] * width, WIDTH - width))
            leftward = reads_leftward(text) if leftward is None else leftward
            self.shapes.append(Label(left, y - 0.35 * size, text, width, size, colour, leftward, bold))

    def slanted(self, x: float, y: float, text: str) -> None:
        self.shapes.append(Label(x, y, text, self.ruler.width(text, SIZE), SIZE, INK, reads_leftward(text), degrees=45))

    def y_title(self, bottom: float, top: float, text: str) -> None:
        text = self.ruler.fitted(text, SIZE, top - bottom + 12)
        width = self.ruler.width(text, SIZE)
        self.shapes.append(
            Label(8, (bottom + top - width) / 2, text, width, SIZE, QUIET, reads_leftward(text), degrees=90)
        )

    def line(self, start: Place, end: Place, colour: str = RULE, width: float = 0.4) -> None:
        self.shapes.append(Path([start, end], colour, width))

    def dashes(self, start: Place, end: Place, pattern: int) -> None:
        self.shapes.append(Path([start, end], INK, 0.6, dashes=_DASHES[pattern % len(_DASHES)]))

    def box(self, x: float, y: float, width: float, height: float, colour: str, outline: str | None = None) -> None:
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        self.shapes.append(Path(corners, outline, 0.6, colour))

    def dot(self, x: float, y: float, hollow: bool) -> None:
        self.shapes.append(Circle(x, y, 2.6, ACCENT, WHITE if hollow else ACCENT))
