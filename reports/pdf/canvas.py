"""A drawing as wide as the page, and the strokes that charts share."""

import math
from typing import Any, Literal

from reportlab.graphics.shapes import Circle, Drawing, Group, Line, Rect, String
from reportlab.lib.colors import Color

from reports.pdf.fonts import REGULAR, Lettering
from reports.pdf.style import ACCENT, INK, QUIET, RULE, WHITE, WIDTH

SIZE = 8.0


def round_step(span: float, most: int) -> float:
    """The smallest of 1, 2, 5, 10… times a power of ten that covers `span` in at most `most` steps."""
    power = 10.0 ** math.floor(math.log10(max(span, 1e-9) / most))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * most >= span - 1e-12)


class _Chart(Drawing):
    def getSpaceAfter(self) -> float:  # noqa: N802 (reportlab's name)
        return 8.0


class Canvas:
    def __init__(self, height: float, lettering: Lettering) -> None:
        self.drawing = _Chart(WIDTH, height, initialFontName=REGULAR)
        self._lettering = lettering

    def _string(
        self, x: float, y: float, text: str, anchor: Literal["start", "middle", "end"], colour: Color, size: float
    ) -> String:
        plain = self._lettering.plain(text)
        return String(x, y, plain, fontName=REGULAR, fontSize=size, fillColor=colour, textAnchor=anchor)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: Literal["start", "middle", "end"] = "middle",
        colour: Color = QUIET,
        size: float = SIZE,
    ) -> None:
        """`y` is the middle of the line."""
        self.drawing.add(self._string(x, y - 0.35 * size, text, anchor, colour, size))

    def slanted(
        self, x: float, y: float, text: str, degrees: float, anchor: Literal["start", "middle"], colour: Color
    ) -> None:
        group = Group(self._string(0, 0, text, anchor, colour, SIZE))
        group.translate(x, y)
        group.rotate(degrees)
        self.drawing.add(group)

    def line(
        self, start: tuple[float, float], end: tuple[float, float], colour: Color = RULE, width: float = 0.4
    ) -> None:
        self.drawing.add(Line(*start, *end, strokeColor=colour, strokeWidth=width))

    def dashes(self, start: tuple[float, float], end: tuple[float, float], first: bool) -> None:
        self.drawing.add(
            Line(*start, *end, strokeColor=INK, strokeWidth=0.6, strokeDashArray=[4, 2] if first else [1, 2])
        )

    def box(self, x: float, y: float, width: float, height: float, colour: Color) -> None:
        paint: dict[str, Any] = {"fillColor": colour, "strokeColor": None}
        self.drawing.add(Rect(x, y, width, height, **paint))

    def dot(self, x: float, y: float, hollow: bool) -> None:
        self.drawing.add(Circle(x, y, 2.6, fillColor=WHITE if hollow else ACCENT, strokeColor=ACCENT, strokeWidth=0.9))
