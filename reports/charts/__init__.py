"""Charts as plain shapes, and the look and lettering that PDF and HTML share."""

from reports.charts import arcs, intervals, matrices, passages, plots, strips, trends
from reports.charts.drawing import Drawing
from reports.charts.lettering import Ruler
from reports.document import Arcs, Bars, Curves, Intervals, Matrix, Passage, Strip, Trend

Chart = Arcs | Bars | Curves | Intervals | Matrix | Passage | Strip | Trend


def draw(chart: Chart, ruler: Ruler) -> list[Drawing]:
    """Each drawing fits on a page."""
    match chart:
        case Arcs():
            return arcs.arcs(chart, ruler)
        case Bars():
            return plots.bars(chart, ruler)
        case Curves():
            return plots.curves(chart, ruler)
        case Intervals():
            return intervals.intervals(chart, ruler)
        case Matrix():
            return matrices.matrix(chart, ruler)
        case Passage():
            return passages.passage(chart, ruler)
        case Strip():
            return strips.strip(chart, ruler)
        case Trend():
            return trends.trend(chart, ruler)
