"""Text in any script: which font has it, which way it runs, how wide it is and where it may break."""

from reports.charts.lettering.bidi import reads_leftward
from reports.charts.lettering.ruler import Ruler, on_one_line

__all__ = ["Ruler", "on_one_line", "reads_leftward"]
