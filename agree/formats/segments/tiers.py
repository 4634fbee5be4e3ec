"""Choose among a file's tiers, and snap their boundaries to the tokens of a base tier."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_lines
from agree.core.settings import Settings
from agree.core.text import name_key, quote, quoted, tidy
from agree.formats.contents import FileJudgments
from agree.formats.files.patterns import check_kept_apart, fields_of, literal_part
from agree.formats.files.sources import SourceFile
from agree.formats.segments.stretches import UNNAMED, Interval, Segmentations, Stretch, from_intervals, from_points
from agree.formats.tables.layout import wide_expression
from agree.formats.tools.annotations import UNNAMED_SPANS, Span, Stamp, ToolAnnotations
from agree.tasks.segments.storage import EDGE, PAUSE


@dataclass
class Tier:
    name: str
    intervals: list[Interval]
    start: float = 0.0
    # None where the file doesn't say how long the recording is.
    end: float | None = None
    has_points: bool = False
    # These matter only if the tier is used.
    notices: list[Notice] = field(default_factory=list)

    @property
    def is_untouched(self) -> bool:
        """Praat gives a new tier one empty interval."""
        whole = [(self.start, self.end, "")]
        return not self.intervals or [(i.start, i.end, i.text.strip()) for i in self.intervals] == whole

    def stretches(self, file: str, notices: list[Notice]) -> list[Stretch]:
        notices += self.notices
        if self.has_points:
            return from_points(self.intervals, file, notices, self.start, self.end)
        return from_intervals(self.intervals, file, notices, self.start, self.end)

    def spans(self, notices: list[Notice]) -> list[Span]:
        """Praat fills the gaps between spans with empty intervals. ELAN has none, so there they are spans."""
        notices += self.notices
        gapless = self.end is not None and not self.has_points
        return [
            Span(((round(own.start, 6), round(own.end, 6)),), own.text, line=own.line)
            for own in self.intervals
            if tidy(own.text) or not gapless
        ]


@dataclass(frozen=True)
class _Choice:
    tier: Tier
    question: str
    coder: str | None = None


def read_tiers(
    tiers: Sequence[Tier], source: SourceFile, settings: Settings
) -> tuple[Segmentations, list[FileJudgments]]:
    """The segments, and a table of spans if there are any."""
    segmentations, collector, file, choices = (
        Segmentations(),
        ToolAnnotations(),
        source.name,
        _chosen(tiers, source.name, settings),
    )
    marking: set[str] = set()
    for choice in choices:
        own, as_spans = (
            settings.for_question(choice.question),
            UNNAMED_SPANS if choice.question == UNNAMED else choice.question,
        )
        if choice.tier.is_untouched:
            reason = "Tiers with nothing on them, which count as not annotated"
            segmentations.notices.append(Notice(reason, file, f"tier {quote(choice.tier.name)}"))
        elif settings.for_question(as_spans).task == "spans":
            spans = choice.tier.spans(segmentations.notices)
            marking |= {choice.coder} if choice.coder else set()
            check_kept_apart("coder", marking, file, source.fields)
            stamp = Stamp(file, 1, source.stem, ({"coder": choice.coder} if choice.coder else {}) | source.fields)
            collector.marks(stamp, as_spans, source.fields.get("document", ""), spans, None, "seconds", choice.tier.end)
        elif (stretches := choice.tier.stretches(file, segmentations.notices)) and own.base_tier:
            tokens = _tokens(
                _one(tiers, own.base_tier, file, "base_tier", settings), own.missing, file, segmentations.notices
            )
            segmentations.add_frame(
                _snapped(stretches, tokens, file, segmentations.notices), question=choice.question, coder=choice.coder
            )
        else:
            segmentations.add(stretches, question=choice.question, coder=choice.coder)
    by_file = "coder" not in source.fields and not choices[0].coder
    names = [tier.name for tier in tiers]
    return segmentations, [
        replace(own, stem=source.stem, named_after_file=by_file, header=names) for own in collector.tables()
    ]


def _refusal(tiers: Sequence[Tier], file: str, fault: str, remedy: str) -> AgreeError:
    return AgreeError(f"{file} {fault}. Its tiers are {quoted(tier.name for tier in tiers)}. {remedy}")


def _called(tiers: Sequence[Tier], name: str) -> list[Tier]:
    exactly = [tier for tier in tiers if tidy(tier.name) == name]
    return exactly or [tier for tier in tiers if name_key(tier.name) == name_key(name)]


def _correct(option: str, settings: Settings) -> str:
    return (
        "Correct "
        f"--{option.replace('_', '-')}{'' if option in settings.flags else ', which stands in the settings file'}."
    )


def _one(tiers: Sequence[Tier], name: str, file: str, option: str, settings: Settings) -> Tier:
    found = _called(tiers, name)
    if len(found) > 1:
        raise _refusal(tiers, file, f"has {len(found)} tiers called {quote(name)}", "Rename all but one.")
    if not found:
        raise _refusal(tiers, file, f"has no tier {quote(name)}", _correct(option, settings))
    return found[0]


def _chosen(tiers: Sequence[Tier], file: str, settings: Settings) -> list[_Choice]:
    """A plain name is a question. A pattern finds coders, as `--wide` does among columns."""
    own = {} if "tier" in settings.flags else settings.questions
    wanted: dict[str, str | None] = dict.fromkeys(settings.tier)
    wanted |= {pattern: question for question, known in own.items() for pattern in known.tier}
    base_names = [settings.base_tier, *(known.base_tier for known in settings.questions.values())]
    bases = {id(tier) for name in base_names if name for tier in _called(tiers, name)}
    free = [tier for tier in tiers if id(tier) not in bases]
    if not wanted:
        free = [tier for tier in free if not tier.is_untouched] or free
    if not wanted and len(free) != 1:
        remedy = "Name the one to score with --tier, or, if each coder has a tier, a pattern such as --tier '{coder}'."
        raise _refusal(tiers, file, "doesn't say which tier holds the segments", remedy)
    choices = [] if wanted else [_Choice(free[0], UNNAMED)]
    for pattern, question in wanted.items():
        if _called(tiers, pattern) or not re.search(r"\*|\{.*\}", pattern):
            choices.append(_Choice(_one(tiers, pattern, file, "tier", settings), question or pattern or UNNAMED))
        elif matching := _matching(free, pattern, question):
            choices += matching
        elif "{coder}" not in pattern or len(wanted) == 1:
            raise _refusal(tiers, file, f"has no tier that matches {quote(pattern)}", _correct("tier", settings))
    owners = [(choice.question, choice.coder) for choice in choices]
    if not owners or len(set(owners)) < len(owners):
        fault = "has two tiers for one coder and question" if owners else f"has no tier that matches {quoted(wanted)}"
        raise _refusal(tiers, file, fault, _correct("tier", settings))
    return choices


def _matching(tiers: Sequence[Tier], pattern: str, question: str | None) -> list[_Choice]:
    stem = literal_part(pattern).strip("@") if "{coder}" in pattern else ""
    for loosely in ("{coder}" in pattern, True):
        expression = wide_expression(pattern, loosely, "--tier")
        matches = [(tier, fields_of(match)) for tier in tiers if (match := re.fullmatch(expression, tidy(tier.name)))]
        if matches:
            break
    by_file = "{question}" in pattern and "{coder}" not in pattern
    return [
        _Choice(
            tier,
            fields.get("question", question or stem or UNNAMED),
            None if by_file else fields.get("coder", tidy(tier.name)),
        )
        for tier, fields in matches
    ]


def _tokens(base: Tier, silences: Sequence[str], file: str, notices: list[Notice]) -> list[Stretch]:
    """Each interval is a token, and each silence between them one more."""
    stretches = [] if base.has_points else base.stretches(file, notices)
    stretches = [stretch._replace(label=None) if stretch.label in silences else stretch for stretch in stretches]
    if not any(stretch.label for stretch in stretches):
        raise AgreeError(f"{file}: the base tier {quote(base.name)} has no words. Name an interval tier of tokens.")
    tokens = stretches[:1]
    for stretch in stretches[1:]:
        if stretch.label is None and tokens[-1].label is None:
            tokens[-1] = tokens[-1]._replace(end=stretch.end)
        else:
            tokens.append(stretch)
    return tokens


def _snapped(stretches: Sequence[Stretch], tokens: Sequence[Stretch], file: str, notices: list[Notice]) -> pl.DataFrame:
    """A row for each token. Where the coder stopped before the tokens do, the rest is one more segment."""
    edges = np.array([tokens[0].start, *(token.end for token in tokens)])
    if stretches[0].start > edges[0]:
        stretches = [Stretch(edges[0], stretches[0].start, None, PAUSE, EDGE, stretches[0].line), *stretches]
    times = np.array([stretch.end for stretch in stretches])
    nearest = np.searchsorted(np.round((edges[:-1] + edges[1:]) / 2, 7), times)
    labels: list[str | None] = [None] * len(tokens)
    marks: list[str | None] = [None] * len(tokens)
    marked_at: list[float | None] = [None] * len(tokens)
    lost, left = [], 0
    for stretch, right in zip(stretches, nearest.tolist(), strict=True):
        if right == left and stretch.text != PAUSE:
            lost.append(stretch.line)
        labels[left:right] = [stretch.label] * (right - left)
        if 0 < right < len(tokens):
            marks[right - 1] = marks[right - 1] or stretch.boundary or EDGE
            earlier = marked_at[right - 1]
            if earlier is None or abs(stretch.end - edges[right]) > abs(earlier - edges[right]):
                marked_at[right - 1] = stretch.end
        left = right
    notices += at_lines("Segments dropped because both their edges snap to the same token edge", file, lost)
    columns = {
        "start": edges[:-1],
        "end": edges[1:],
        "position": np.arange(1, len(tokens) + 1),
        "text": [token.label or PAUSE for token in tokens],
        "line": [token.line for token in tokens],
    }
    own = {"label": labels, "boundary": marks, "marked_at": marked_at}
    return pl.DataFrame(
        columns | own, schema_overrides={"label": pl.String, "boundary": pl.String, "marked_at": pl.Float64}
    )
