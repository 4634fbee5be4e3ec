"""One restrained look. The colours differ in lightness too, so they survive grey printing."""

from reportlab.lib.colors import Color, HexColor
from reportlab.lib.pagesizes import A4

from reports.document import Tone

PAGE = A4
MARGIN = 54.0
WIDTH = PAGE[0] - 2 * MARGIN

INK = HexColor("#1c2430")
QUIET = HexColor("#566070")
RULE = HexColor("#d5dae1")
PANEL = HexColor("#f4f6f9")
WHITE = HexColor("#ffffff")
ACCENT = HexColor("#1f5c99")
TONES: dict[Tone, Color] = {
    "good": HexColor("#16705a"),
    "open": HexColor("#8a6100"),
    "bad": HexColor("#b3430e"),
    "neutral": ACCENT,
}
SERIES = (ACCENT, TONES["bad"], TONES["good"], HexColor("#c08a00"), HexColor("#7a4a9e"), HexColor("#4f9fd6"))


def tint(colour: Color, strength: float) -> Color:
    """From white at 0 to the colour itself at 1."""
    red, green, blue = (1 - strength * (1 - channel) for channel in colour.rgb())
    return Color(red, green, blue)
