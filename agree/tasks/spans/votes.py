"""Spans as ballots: a point is a place where any coder has a span, with at most one span of each.

An answer is a span's offsets, words and label.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.core.counts import Ints
from agree.core.text import spelled
from agree.tasks.common.pairing import DocumentVotes
from agree.tasks.common.votes import Answers, Votes, one_label_each
from agree.tasks.spans.corpus import NO_VALUE, Board
from agree.tasks.spans.matching import Side, near, overlapping
from agree.tasks.spans.texts import Texts

NO_SPAN = "no span"
_FORM = f"a label, the words and a label, offsets and a label such as 12-20 PLACE, or {NO_SPAN}"
_RANGE = r"[0-9]+(?:\.[0-9]+)?\s*[-–]\s*[0-9]+(?:\.[0-9]+)?"
_ANSWER = re.compile(rf"({_RANGE}(?:;{_RANGE})*)(?: s\b)?(?: “[^”]*”)? (.+)", re.DOTALL)
_QUOTED = 40
# Around a place, in characters or tokens: to show, and to search for the words of a decision.
_CONTEXT = {"character": (45, 200), "token": (8, 40), "position": (45, 200)}
Pieces = Sequence[tuple[int, int]]


def _offsets(texts: Texts, pieces: Pieces) -> str:
    return ";".join(f"{texts.written(start)}-{texts.written(end)}" for start, end in pieces) + " s" * (texts.scale > 1)


def _covered(texts: Texts, slot: int, pieces: Pieces) -> str | None:
    return None if texts.texts[slot] is None else " ".join(texts.slice(slot, *own) or "" for own in pieces)


def _name(texts: Texts, slot: int, pieces: Pieces, label: str) -> str:
    if (covered := _covered(texts, slot, pieces)) is None:
        return f"{_offsets(texts, pieces)} {label}"
    words = re.sub(r"\s+", " ", covered).replace("”", '"')
    words = words if len(words) <= _QUOTED else f"{words[: _QUOTED // 2]}…{words[-_QUOTED // 2 :]}"
    return f"{_offsets(texts, pieces)} “{words}” {label}"


def _joined(pairs: Ints, tracks: dict[int, set[int]], size: int, chains: bool) -> Ints:
    """Join these pairs in turn, unless that gives a coder two spans. Returns each one's first."""
    root = list(range(size))
    for first, second in pairs.T.tolist():
        while chains and (root[first], root[second]) != (first, second):
            first, second = root[first], root[second]
        if first in tracks and second in tracks and tracks[first].isdisjoint(tracks[second]):
            first, second = sorted((first, second))
            root[second] = first
            tracks[first] |= tracks.pop(second)
    found = np.array(root, np.intp)
    while (found != found[found]).any():
        found = found[found]
    return found


def _places(board: Board, rows: Ints) -> tuple[Ints, Ints]:
    """For each of these spans, one that gives the same answer, and the number of its spot."""
    spans, document = board.spans, board.first_unit[board.spans.track[rows]]
    _, first, atom = np.unique(document * (spans.identity.max(initial=0) + 1) + spans.identity[rows], True, True)
    models, owner = rows[first], np.unique(document[first], return_inverse=True)[1]
    line = Side(models, owner, owner * (int(board.texts.lengths.max(initial=0)) + board.tolerance + 2))
    candidates = [find(board, line, line) for find in (near, overlapping)[not board.tolerance :]]
    candidates = [own[:, own[0] < own[1]] for own in candidates]
    tracks: dict[int, set[int]] = {}
    involved = np.isin(atom, np.hstack(candidates))
    for number, track in zip(atom[involved].tolist(), spans.track[rows[involved]].tolist(), strict=True):
        tracks.setdefault(number, set()).add(track)
    same = _joined(candidates[0], tracks, len(models), False) if board.tolerance else np.arange(len(models))
    ours, theirs = models[candidates[-1]]
    shared = np.minimum(spans.end[ours], spans.end[theirs]) - np.maximum(spans.start[ours], spans.start[theirs])
    whole = np.maximum(spans.end[ours], spans.end[theirs]) - np.minimum(spans.start[ours], spans.start[theirs])
    order = np.lexsort(
        (*candidates[-1][::-1], -shared / np.maximum(whole, 1), spans.label[ours] != spans.label[theirs])
    )
    root = _joined(same[candidates[-1][:, order]], tracks, len(models), True)[same]
    return models[same][atom], np.unique(root, return_inverse=True)[1][atom]


def span_votes(board: Board, chosen: Ints, round_of: Ints) -> Votes:
    """`round_of` has each slot's."""
    spans, rows = board.spans, board.spans_of(chosen)
    models, location_of = _places(board, rows)
    poll = DocumentVotes(board.first_unit, board.slot, chosen, location_of, spans.track[rows])
    first, location, slot, point = rows[poll.first], poll.location, poll.slot, poll.point
    distinct, given = np.unique(models, return_inverse=True)
    answer = poll.answers(given, len(distinct))
    owners = zip(
        distinct.tolist(), board.slot[spans.track[distinct]].tolist(), spans.label[distinct].tolist(), strict=True
    )
    names = [
        *(_name(board.texts, own, spans.pieces(span), board.labels[label]) for span, own, label in owners),
        NO_SPAN,
    ]
    size = len(board.labels)
    answers = Answers(
        names,
        np.append(spans.label[distinct], size),
        [*board.labels, NO_SPAN],
        board.labels,
        one_label_each(size + 1, size),
        _FORM,
        "other boundaries",
        len(distinct),
        faults=("missed", "wrong label", "wrong boundary"),
    )
    start, end = spans.start[first], spans.end[first]
    np.minimum.at(start, location_of, spans.start[rows])
    np.maximum.at(end, location_of, spans.end[rows])
    points = Places(board, slot, start[location], end[location], point, np.append(distinct, -1)[answer])
    unit, coder = board.unit[first][location], board.coder[poll.voter]
    return Votes("place", answers, points, unit, location, round_of[slot], point, coder, answer, board.units_of(chosen))


@dataclass(frozen=True, eq=False)
class Places:
    board: Board
    # For each point: its slot, and the outer edges of all its spans.
    slot: Ints
    start: Ints
    end: Ints
    # For each vote: its point, and its span or -1.
    point: Ints
    span: Ints

    def _located(self, points: Ints) -> pl.DataFrame:
        """Stacked spans have the same edges, and are numbered."""
        texts, every = self.board.texts, pl.DataFrame({"slot": self.slot, "start": self.start, "end": self.end})
        rows = every.with_columns(turn=pl.int_range(pl.len()).over("slot", "start", "end"))[points]
        places = [
            _offsets(texts, [(start, end)]) + f" ({turn + 1})" * bool(turn) for _, start, end, turn in rows.rows()
        ]
        documents = pl.Series(texts.documents, dtype=pl.String).gather(rows["slot"])
        return rows.with_columns(document=documents, item=pl.lit(""), place="at " + pl.Series(places, dtype=pl.String))

    def _context(self, slot: int, start: int, end: int) -> str | None:
        texts = self.board.texts
        if texts.texts[slot] is None:
            return None
        reach, gap = _CONTEXT[texts.noun][0], " " * (texts.noun == "token")
        before, inside, after = (
            texts.slice(slot, *own) for own in ((start - reach, start), (start, end), (end, end + reach))
        )
        return re.sub(r"\s+", " ", f"{before}{gap}[{inside}]{gap}{after}").strip()

    def described(self, points: Ints) -> pl.DataFrame:
        rows = self._located(points)
        contexts = pl.Series(
            [self._context(*own) for own in rows.select("slot", "start", "end").rows()], dtype=pl.String
        )
        return rows.select("document", "item", "place", text=contexts)

    def current(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A place grows when another coder's wider span joins it."""
        if not rows.height:
            return rows
        known, keys = self._located(np.arange(len(self.slot))), ["document", "place"]
        edges = pl.col("place").str.extract_groups(r"^at ([0-9.]+)-([0-9.]+)").struct
        low, high = ((edges[side].cast(pl.Float64, strict=False) * self.board.texts.scale).round() for side in (0, 1))
        lost = rows.select(keys).unique().join(known, on=keys, how="anti").with_columns(low=low, high=high)
        around = lost.join(known.join(rows, on=keys, how="anti").rename({"place": "now"}), on="document")
        around = around.filter(pl.col("start") <= pl.col("low"), pl.col("high") <= pl.col("end"))
        clear = around.filter(pl.len().over(keys) == 1, pl.len().over("document", "now") == 1).select(*keys, "now")
        moved = rows.join(clear, on=keys, how="left", maintain_order="left")
        return moved.with_columns(place=pl.coalesce("now", "place")).drop("now")

    def _parsed(self, answer: str) -> tuple[Pieces, str] | None:
        if not (found := _ANSWER.fullmatch(answer)):
            return None
        numbers = [round(float(own) * self.board.texts.scale) for own in re.findall(r"[0-9.]+", found[1])]
        return list(zip(numbers[::2], numbers[1::2], strict=True)), found[2]

    def _agreed_extent(self, point: int) -> Pieces | None:
        spans = self.span[slice(*np.searchsorted(self.point, [point, point + 1]))]
        extents = {tuple(self.board.spans.pieces(span)) for span in spans[spans >= 0].tolist()}
        return extents.pop() if len(extents) == 1 else None

    def _found(self, point: int, words: str) -> Pieces | None:
        """The one place where these words overlap the point."""
        texts, slot, (start, end) = (
            self.board.texts,
            int(self.slot[point]),
            (int(own[point]) for own in (self.start, self.end)),
        )
        if (text := texts.texts[slot]) is None or not words.split():
            return None
        reach, expression = _CONTEXT[texts.noun][1], r"\s+".join(map(re.escape, words.split()))
        expression = rf"(?<!\S){expression}(?!\S)" if texts.noun == "token" else expression
        found = [
            own.span()
            for own in re.compile(expression).finditer(
                text, *(texts.in_characters(slot, at) for at in (start - reach, end + reach))
            )
        ]
        if texts.noun == "token":
            found = [(text.count(" ", 0, left), text.count(" ", 0, right) + 1) for left, right in found]
        found = [(left, right) for left, right in found if left < end and start < right]
        return found if len(found) == 1 else None

    def understood(self, point: int, written: str, labels: Sequence[str]) -> str | None:
        texts, slot, labels = self.board.texts, int(self.slot[point]), [*self.board.labels, *labels]
        cuts = [(written[: own.start()], written[own.end() :]) for own in re.finditer(" ", written)]
        pieces, label = self._parsed(written) or (None, written)
        if pieces is None and spelled(written, labels):
            pieces = self._agreed_extent(point)
        elif pieces is None:
            words, label = next((own for own in cuts if spelled(own[1], labels)), ("", ""))
            pieces = self._found(point, words.removeprefix("“").removesuffix("”"))
        longest = texts.lengths[slot] if texts.texts[slot] is not None else np.inf
        if not pieces or not (known := spelled(label, labels)) or not all(a <= b <= longest for a, b in pieces):
            return None
        return _name(texts, slot, sorted(pieces), known)

    def settled(self, answers: pl.Series, doubts: Ints) -> pl.DataFrame:
        """A row for each span. An undecided one has the outer edges of its place, and no label."""
        texts, rows = self.board.texts, []
        for point in answers.ne_missing(NO_SPAN).arg_true():
            slot = int(self.slot[point])
            pieces, label = self._parsed(answers[point] or "") or (
                [(int(self.start[point]), int(self.end[point]))],
                None,
            )
            edges = map(texts.written, (pieces[0][0], max(end for _, end in pieces)))
            several = _offsets(texts, pieces) if len(pieces) > 1 else None
            rows.append(
                (
                    texts.documents[slot],
                    *edges,
                    several,
                    _covered(texts, slot, pieces),
                    label,
                    point,
                    int(doubts[point]),
                )
            )
        kinds = dict.fromkeys(("document", "start", "end", "fragments", "text", "label"), pl.String)
        table = pl.DataFrame(rows, kinds | {"point": pl.Int64, "doubt": pl.Int64}, orient="row")
        table = table.with_columns(pl.col("label").replace(NO_VALUE, None))
        return table if table["fragments"].count() else table.drop("fragments")
