"""Render a document by filling in the template page.html."""

import base64
import hashlib
import json
import math
import re
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from reports.charts import draw, style
from reports.charts.contents import headings_after, headings_by_key
from reports.charts.logo import read_logo
from reports.document import LongTable, ReportDocument
from reports.html.svg import FONTS, printable, svg
from reports.typesetting import TextRuler, is_rtl

_QUOTED = re.compile("(?<=“)([^“”]+)(?=”)")


def render_html(document: ReportDocument) -> bytes:
    """Return the HTML file; equal documents give equal bytes. Raise ValueError for an unreadable or huge logo."""
    logo = None if document.logo is None else read_logo(document.logo)
    ruler = TextRuler(spell_missing=False)
    script, css = _source("tables.js"), _css(document)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "drawings": lambda chart: [Markup(svg(drawing)) for drawing in draw(chart, ruler)],
        "direction": lambda text: "rtl" if is_rtl(text) else "ltr",
        "shown": _escaped,
        "rows_json": _rows_json,
    }
    page = environment.from_string(_source("page.html")).render(
        document=document,
        logo=logo and f"data:image/png;base64,{base64.b64encode(logo.png).decode()}",
        targets=headings_by_key(document.blocks),
        headings_after=headings_after,
        policy=f"default-src 'none'; img-src data:; style-src {_policy_hash(css)}; script-src {_policy_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
        css=Markup(css),
        script=Markup(script),
    )
    return page.encode("utf-8", "replace")


def _source(name: str) -> str:
    return (files("reports.html") / name).read_text(encoding="utf-8")


def _css(document: ReportDocument) -> str:
    values = {"ink": style.INK, "quiet": style.QUIET, "rule": style.RULE, "panel": style.PANEL, "fonts": FONTS}
    values |= {"accent": style.ACCENT, "wash": style.tint(style.ACCENT, 0.09)}
    variables = "".join(f"--{name}: {value}; " for name, value in [*values.items(), *style.TONES.items()])
    return f":root {{ {variables}}}\n@page {{ size: {document.paper}; margin: 19mm; }}\n{_source('page.css')}"


def _policy_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _escaped(text: str) -> Markup:
    """Escape text, and isolate quoted names so that right-to-left ones keep their places in a sentence."""
    # Splitting on a group puts the quoted names at the odd indexes.
    parts = enumerate(_QUOTED.split(printable(text)))
    return Markup().join(Markup("<bdi>{}</bdi>").format(part) if index % 2 else part for index, part in parts)


def _rows_json(sheet: LongTable) -> Markup:
    """Write a long table's rows for the script. A float is wrapped in a list, as JavaScript can't tell 1.0 from 1."""

    def cell(value: str | float | None) -> object:
        if isinstance(value, float):
            if math.isnan(value):
                return None
            return [value] if math.isfinite(value) else str(value)
        return value

    rows = [[cell(value) for value in row] for row in sheet.rows]
    # Without a `<`, nothing can end the script element or start a comment in it.
    return Markup(json.dumps(rows, ensure_ascii=False, separators=(",", ":"), default=str).replace("<", "\\u003c"))
