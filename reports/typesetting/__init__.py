"""Text in any script: which font has it, which way it runs, how wide it is and where it may break."""

from reports.typesetting.bidi import is_rtl
from reports.typesetting.ruler import TextRuler, on_one_line

__all__ = ["TextRuler", "is_rtl", "on_one_line"]
