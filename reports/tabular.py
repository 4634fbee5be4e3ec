"""What a chart shows, as a table, for an output that has no drawings."""

from reports.document import Arcs, Bars, Curves, Intervals, Matrix, Passage, Strip, Table, Trend


def _number(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:,.{digits}f}".replace("-", "−")


def _place(value: float) -> str:
    return _number(value, 2 if value % 1 else 0)


def as_table(block: Table | Trend | Intervals | Matrix | Bars | Curves | Strip | Passage | Arcs) -> tuple[str, Table]:
    """And its title, if it has one."""
    match block:
        case Table():
            return "", block
        case Trend():
            rows = [[own.name, *map(_number, (own.value, own.low, own.high))] for own in block.points]
            return "", Table([block.x_title, block.y_title, "Low", "High"], rows, "lrrr")
        case Intervals():
            rows = [[own.name, *map(_number, (own.value, own.low, own.high)), own.text] for own in block.points]
            return "", Table(["", block.axis_title, "Low", "High", ""], rows, "lrrrl")
        case Matrix():
            rows = [
                [name, *(cell.text if cell else "" for cell in row)]
                for name, row in zip(block.rows, block.cells, strict=True)
            ]
            return "", Table(["", *block.columns], rows, "l" + "r" * len(block.columns))
        case Bars():
            return "", Table(
                [block.x_title, block.y_title], [[name, _number(count, 0)] for name, count in block.bars], "lr"
            )
        case Curves():
            lines = {f"{plot.title}: {name}": dict(line) for plot in block.plots for name, line in plot.lines.items()}
            rates = sorted({rate for line in lines.values() for rate in line})
            rows = [[name, *(_number(line.get(rate)) for rate in rates)] for name, line in lines.items()]
            return "", Table([block.x_title, *(f"{rate:.0%}" for rate in rates)], rows, "l" + "r" * len(rates))
        case Strip():
            rows = [
                [name, _place(own.end), own.mark or "", own.text]
                for name, lane in block.lanes
                for own in lane
                if own.mark is not None and own.end <= block.end
            ]
            return ": ".join(filter(None, (block.title, " ".join(block.words)))), Table(
                ["Coder", "Boundary at", "Type", "Label before it"], rows, "lrll"
            )
        case Passage():
            rows = [
                [
                    name,
                    block.text[max(int(own.start), 0) : int(own.end)]
                    if block.text
                    else f"{_place(own.start)} to {_place(own.end)}",
                    own.label,
                    "disputed" * own.marked,
                ]
                for name, lane in block.lanes
                for own in lane
            ]
            return ": ".join(filter(None, (block.title, block.text))), Table(
                ["Coder", "Span", "Label", ""], rows, "llll"
            )
        case Arcs():
            sides = [{arc.word: arc for arc in arcs if arc.marked} for _, arcs in block.sides]
            rows = [
                [
                    block.words[word],
                    *(
                        f"{own[word].label} of {'the root' if (head := own[word].head) is None else block.words[head]}"
                        if word in own
                        else ""
                        for own in sides
                    ),
                ]
                for word in sorted({*sides[0], *sides[1]})
            ]
            return f"{block.title}: {' '.join(block.words)}", Table(
                ["Word", *(name for name, _ in block.sides)], rows, "lll"
            )
