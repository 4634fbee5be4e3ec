"""A drawing as SVG. Its text is in logical order, for the browser to shape."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from itertools import groupby

from reports.charts.drawing import Circle, Drawing, Label, Path
from reports.charts.lettering import Ruler
from reports.charts.lettering.bidi import levels
from reports.charts.style import WHITE, WIDTH

# All about as wide as the font that the drawings are measured in.
FONTS = "FiraGO, 'Fira Sans', Helvetica, Arial, 'Liberation Sans', sans-serif"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def svg(drawing: Drawing) -> str:
    """It also stands alone as a file."""
    parts = [f'<rect width="100%" height="100%" fill="{WHITE}"/>']
    for shape in drawing.shapes:
        match shape:
            case Label():
                labels = _words(shape, drawing.ruler) if shape.pinned else [shape]
                parts += [_text(label, drawing.height) for label in labels]
            case Path():
                parts.append(_path(shape, drawing.height))
            case Circle():
                place = f'cx="{shape.x:.1f}" cy="{drawing.height - shape.y:.1f}" r="{shape.radius}"'
                parts.append(f'<circle {place} fill="{shape.fill}" stroke="{shape.stroke}" stroke-width="0.8"/>')
    box = f'viewBox="-2 0 {WIDTH + 4:g} {drawing.height:.1f}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box} font-family="{FONTS}">{"".join(parts)}</svg>'


def printable(text: str) -> str:
    """Control characters, which a browser would drop, as their code points."""
    return _NOT_XML.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)


def _text(label: Label, height: float) -> str:
    """`textLength` holds any font to the room that was measured."""
    y = height - label.y
    place = f'x="{label.x + label.width * label.leftward:.1f}" y="{y:.1f}"'
    look = f'font-size="{label.size:.3g}" fill="{label.colour}"' + ' font-weight="bold"' * label.bold
    length = f' textLength="{label.width:.1f}" lengthAdjust="spacingAndGlyphs"' * (len(label.text) > 1)
    turn = f' transform="rotate({-label.degrees:g} {label.x:.1f} {y:.1f})"' * bool(label.degrees)
    direction = ' direction="rtl"' * label.leftward
    return f"<text {place} {look}{length}{turn}{direction}>{escape(printable(label.text))}</text>"


def _words(label: Label, ruler: Ruler) -> Iterator[Label]:
    """Each word where it was measured, since another font would share the line out differently."""
    extents = ruler.line(label.text, label.bold, label.leftward).extents
    runs = [
        None if own == " " else level for own, level in zip(label.text, levels(label.text, label.leftward), strict=True)
    ]
    for level, group in groupby(range(len(runs)), runs.__getitem__):
        if level is not None:
            places = list(group)
            edges = [label.size * edge for place in places for edge in extents[place]]
            word, left = label.text[places[0] : places[-1] + 1], min(edges)
            yield replace(label, x=label.x + left, text=word, width=max(edges) - left, leftward=level % 2 == 1)


def _path(path: Path, height: float) -> str:
    points = " ".join(f"{x:.1f},{height - y:.1f}" for x, y in path.points)
    stroke = f' stroke="{path.stroke}" stroke-width="{path.width}"' if path.stroke else ""
    dashes = f' stroke-dasharray="{" ".join(map(str, path.dashes))}"' if path.dashes else ""
    return f'<{"polygon" if path.fill else "polyline"} points="{points}" fill="{path.fill or "none"}"{stroke}{dashes}/>'
