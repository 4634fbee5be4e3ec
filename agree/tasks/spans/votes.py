"""Spans as votes: a point is a place where any coder has a span, with at most one span of each.

An answer is a span's offsets, words and label.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.core.counts import Ints
from agree.core.text import spelled
from agree.tasks.common.document_votes import DocumentVotes
from agree.tasks.common.votes import Answers, Points, Votes, one_label_each
from agree.tasks.spans.corpus import NO_VALUE, SpanCorpus
from agree.tasks.spans.matching import PairedSpans, near, overlapping
from agree.tasks.spans.sample import SpanSample
from agree.tasks.spans.texts import Texts

NO_SPAN = "no span"
_FORM = f"a label, the words and a label, offsets and a label such as 12-20 PLACE, or {NO_SPAN}"
_RANGE = r"[0-9]+(?:\.[0-9]+)?\s*[-–]\s*[0-9]+(?:\.[0-9]+)?"
_ANSWER = re.compile(rf"({_RANGE}(?:;{_RANGE})*)(?: s\b)?(?: “[^”]*”)? (.+)", re.DOTALL)
_QUOTED = 40
# Around a place, in characters or tokens: to show, and to search for the words of a decision.
_CONTEXT = {"character": (45, 200), "token": (8, 40), "position": (45, 200)}
Ranges = Sequence[tuple[int, int]]


def _offsets(texts: Texts, ranges: Ranges) -> str:
    return ";".join(f"{texts.written(start)}-{texts.written(end)}" for start, end in ranges) + " s" * (texts.scale > 1)


def _covered(texts: Texts, assignment: int, ranges: Ranges) -> str | None:
    return None if texts.texts[assignment] is None else " ".join(texts.slice(assignment, *own) or "" for own in ranges)


def _name(texts: Texts, assignment: int, ranges: Ranges, label: str) -> str:
    if (covered := _covered(texts, assignment, ranges)) is None:
        return f"{_offsets(texts, ranges)} {label}"
    words = re.sub(r"\s+", " ", covered).replace("”", '"')
    words = words if len(words) <= _QUOTED else f"{words[: _QUOTED // 2]}…{words[-_QUOTED // 2 :]}"
    return f"{_offsets(texts, ranges)} “{words}” {label}"


def _joined(pairs: Ints, submissions: dict[int, set[int]], size: int, chains: bool) -> Ints:
    """Join these pairs in turn, unless that gives a coder two spans. Returns each one's first."""
    root = list(range(size))
    for first, second in pairs.T.tolist():
        while chains and (root[first], root[second]) != (first, second):
            first, second = root[first], root[second]
        if first in submissions and second in submissions and submissions[first].isdisjoint(submissions[second]):
            first, second = sorted((first, second))
            root[second] = first
            submissions[first] |= submissions.pop(second)
    found = np.array(root, np.intp)
    while (found != found[found]).any():
        found = found[found]
    return found


def _places(corpus: SpanCorpus, rows: Ints) -> tuple[Ints, Ints]:
    """For each of these spans, one that gives the same answer, and the number of its location."""
    spans, document = corpus.spans, corpus.first_unit[corpus.spans.submission[rows]]
    _, first, atom = np.unique(document * (spans.identity.max(initial=0) + 1) + spans.identity[rows], True, True)
    models, owner = rows[first], np.unique(document[first], return_inverse=True)[1]
    line = PairedSpans(models, owner, owner * (int(corpus.texts.lengths.max(initial=0)) + corpus.tolerance + 2))
    candidates = [find(corpus, line, line) for find in (near, overlapping)[not corpus.tolerance :]]
    candidates = [own[:, own[0] < own[1]] for own in candidates]
    submissions: dict[int, set[int]] = {}
    involved = np.isin(atom, np.hstack(candidates))
    for number, submission in zip(atom[involved].tolist(), spans.submission[rows[involved]].tolist(), strict=True):
        submissions.setdefault(number, set()).add(submission)
    same = _joined(candidates[0], submissions, len(models), False) if corpus.tolerance else np.arange(len(models))
    ours, theirs = models[candidates[-1]]
    shared = np.minimum(spans.end[ours], spans.end[theirs]) - np.maximum(spans.start[ours], spans.start[theirs])
    whole = np.maximum(spans.end[ours], spans.end[theirs]) - np.minimum(spans.start[ours], spans.start[theirs])
    order = np.lexsort(
        (*candidates[-1][::-1], -shared / np.maximum(whole, 1), spans.label[ours] != spans.label[theirs])
    )
    root = _joined(same[candidates[-1][:, order]], submissions, len(models), True)[same]
    return models[same][atom], np.unique(root, return_inverse=True)[1][atom]


def span_votes(sample: SpanSample, coders: Sequence[str], prevailing: Sequence[str]) -> Votes:
    corpus, chosen = sample.corpus, sample.submitted_by(coders)
    spans, rows = corpus.spans, corpus.spans_of(chosen)
    models, location_of = _places(corpus, rows)
    voting = DocumentVotes(sample.submissions, chosen, location_of, spans.submission[rows])
    first, location, assignment, point = rows[voting.first_mark], voting.location, voting.assignment, voting.point
    distinct, given = np.unique(models, return_inverse=True)
    answer = voting.answer_of_votes(given, len(distinct))
    owners = zip(
        distinct.tolist(),
        corpus.assignment[spans.submission[distinct]].tolist(),
        spans.label[distinct].tolist(),
        strict=True,
    )
    names = [
        *(_name(corpus.texts, own, spans.ranges(span), corpus.labels[label]) for span, own, label in owners),
        NO_SPAN,
    ]
    size = len(corpus.labels)
    answers = Answers(
        names,
        np.append(spans.label[distinct], size),
        [*corpus.labels, NO_SPAN],
        corpus.labels,
        one_label_each(size + 1, size),
        _FORM,
        "other boundaries",
        len(distinct),
        faults=("missed", "wrong label", "wrong boundary"),
    )
    start, end = spans.start[first], spans.end[first]
    np.minimum.at(start, location_of, spans.start[rows])
    np.maximum.at(end, location_of, spans.end[rows])
    points = Places(corpus, assignment, start[location], end[location], point, np.append(distinct, -1)[answer])
    return voting.votes("place", answers, points, given, corpus.unit[first])


@dataclass(frozen=True, eq=False)
class Places(Points):
    corpus: SpanCorpus
    # For each point: its assignment, and the outer edges of all its spans.
    assignment: Ints
    start: Ints
    end: Ints
    # For each vote: its point, and its span or -1.
    point: Ints
    span: Ints

    def _located(self, points: Ints) -> pl.DataFrame:
        """Stacked spans have the same edges, and are numbered."""
        texts, every = (
            self.corpus.texts,
            pl.DataFrame({"assignment": self.assignment, "start": self.start, "end": self.end}),
        )
        rows = every.with_columns(turn=pl.int_range(pl.len()).over("assignment", "start", "end"))[points]
        places = [
            _offsets(texts, [(start, end)]) + f" ({turn + 1})" * bool(turn) for _, start, end, turn in rows.rows()
        ]
        documents = pl.Series(texts.documents, dtype=pl.String).gather(rows["assignment"])
        return rows.with_columns(document=documents, item=pl.lit(""), place="at " + pl.Series(places, dtype=pl.String))

    def _context(self, assignment: int, start: int, end: int) -> str | None:
        texts = self.corpus.texts
        if texts.texts[assignment] is None:
            return None
        reach, gap = _CONTEXT[texts.noun][0], " " * (texts.noun == "token")
        before, inside, after = (
            texts.slice(assignment, *own) for own in ((start - reach, start), (start, end), (end, end + reach))
        )
        return re.sub(r"\s+", " ", f"{before}{gap}[{inside}]{gap}{after}").strip()

    def described(self, points: Ints) -> pl.DataFrame:
        rows = self._located(points)
        contexts = pl.Series(
            [self._context(*own) for own in rows.select("assignment", "start", "end").rows()], dtype=pl.String
        )
        return rows.select("document", "item", "place", text=contexts)

    def current(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A place grows when another coder's wider span joins it."""
        if not rows.height:
            return rows
        known, keys = self._located(np.arange(len(self.assignment))), ["document", "place"]
        edges = pl.col("place").str.extract_groups(r"^at ([0-9.]+)-([0-9.]+)").struct
        low, high = ((edges[side].cast(pl.Float64, strict=False) * self.corpus.texts.scale).round() for side in (0, 1))
        lost = rows.select(keys).unique().join(known, on=keys, how="anti").with_columns(low=low, high=high)
        around = lost.join(known.join(rows, on=keys, how="anti").rename({"place": "now"}), on="document")
        around = around.filter(pl.col("start") <= pl.col("low"), pl.col("high") <= pl.col("end"))
        clear = around.filter(pl.len().over(keys) == 1, pl.len().over("document", "now") == 1).select(*keys, "now")
        moved = rows.join(clear, on=keys, how="left", maintain_order="left")
        return moved.with_columns(place=pl.coalesce("now", "place")).drop("now")

    def _parsed(self, answer: str) -> tuple[Ranges, str] | None:
        if not (found := _ANSWER.fullmatch(answer)):
            return None
        numbers = [round(float(own) * self.corpus.texts.scale) for own in re.findall(r"[0-9.]+", found[1])]
        return list(zip(numbers[::2], numbers[1::2], strict=True)), found[2]

    def _agreed_extent(self, point: int) -> Ranges | None:
        spans = self.span[slice(*np.searchsorted(self.point, [point, point + 1]))]
        extents = {tuple(self.corpus.spans.ranges(span)) for span in spans[spans >= 0].tolist()}
        return extents.pop() if len(extents) == 1 else None

    def _found(self, point: int, words: str) -> Ranges | None:
        """The one place where these words overlap the point."""
        texts, assignment, (start, end) = (
            self.corpus.texts,
            int(self.assignment[point]),
            (int(own[point]) for own in (self.start, self.end)),
        )
        if (text := texts.texts[assignment]) is None or not words.split():
            return None
        reach, expression = _CONTEXT[texts.noun][1], r"\s+".join(map(re.escape, words.split()))
        expression = rf"(?<!\S){expression}(?!\S)" if texts.noun == "token" else expression
        found = [
            own.span()
            for own in re.compile(expression).finditer(
                text, *(texts.in_characters(assignment, at) for at in (start - reach, end + reach))
            )
        ]
        if texts.noun == "token":
            found = [(text.count(" ", 0, left), text.count(" ", 0, right) + 1) for left, right in found]
        found = [(left, right) for left, right in found if left < end and start < right]
        return found if len(found) == 1 else None

    def understood(self, point: int, written: str, labels: Sequence[str]) -> str | None:
        texts, assignment, labels = self.corpus.texts, int(self.assignment[point]), [*self.corpus.labels, *labels]
        cuts = [(written[: own.start()], written[own.end() :]) for own in re.finditer(" ", written)]
        ranges, label = self._parsed(written) or (None, written)
        if ranges is None and spelled(written, labels):
            ranges = self._agreed_extent(point)
        elif ranges is None:
            words, label = next((own for own in cuts if spelled(own[1], labels)), ("", ""))
            ranges = self._found(point, words.removeprefix("“").removesuffix("”"))
        longest = texts.lengths[assignment] if texts.texts[assignment] is not None else np.inf
        if not ranges or not (known := spelled(label, labels)) or not all(a <= b <= longest for a, b in ranges):
            return None
        return _name(texts, assignment, sorted(ranges), known)

    def settled(self, answers: pl.Series, doubts: Ints) -> pl.DataFrame:
        """A row for each span. An undecided one has the outer edges of its place, and no label."""
        texts, rows = self.corpus.texts, []
        for point in answers.ne_missing(NO_SPAN).arg_true():
            assignment = int(self.assignment[point])
            ranges, label = self._parsed(answers[point] or "") or (
                [(int(self.start[point]), int(self.end[point]))],
                None,
            )
            edges = map(texts.written, (ranges[0][0], max(end for _, end in ranges)))
            several = _offsets(texts, ranges) if len(ranges) > 1 else None
            rows.append(
                (
                    texts.documents[assignment],
                    *edges,
                    several,
                    _covered(texts, assignment, ranges),
                    label,
                    point,
                    int(doubts[point]),
                )
            )
        kinds = dict.fromkeys(("document", "start", "end", "fragments", "text", "label"), pl.String)
        table = pl.DataFrame(rows, kinds | {"point": pl.Int64, "doubt": pl.Int64}, orient="row")
        table = table.with_columns(pl.col("label").replace(NO_VALUE, None))
        return table if table["fragments"].count() else table.drop("fragments")
