"""Find a table's header, and decide what each column means."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.core.text import as_number, name_key, quote, quoted, tidy
from agree.formats.contents import FileJudgments
from agree.formats.files.patterns import compile_pattern, fields_of, literal_part
from agree.formats.registry import table_for
from agree.formats.tables.grid import Grid

if TYPE_CHECKING:
    from agree.formats.tables.rows import TableBody

_CODERS = ["coder", "annotator", "rater", "worker", "judge", "labeler", "labeller"]
_ANSWERS = ["rating", "answer", "annotation", "category", "class", "code", "tag", "value", "score"]
# For each role, names in order of preference. Two columns of equal preference can't be told apart.
USUAL_NAMES: dict[str, list[list[str]]] = {
    "item": [["itemid"], ["item"], ["id"], ["key", "unit", "unitid", "taskid", "uid"]],
    "coder": [[f"{name}{ending}" for name in _CODERS for ending in ("", "id", "name")]],
    "label": [["label", "labels"], [*_ANSWERS, "judgment", "judgement"]],
    "round": [["round", "roundid"], ["week", "wave"]],
    "document": [["documentid", "docid"], ["document", "doc"]],
    "team": [["team"], ["group"]],
    "date": [["annotatedat", "timestamp"], ["updatedat"], ["createdat"], ["date"]],
    "text": [["text"], ["sentence"], ["utterance"], ["tweet"], ["headline"]],
    "question": [],
    "annotation_id": [],
}

_TIME_UNITS = ("", "time", "s", "(s)", "sec", "seconds", "ms", "(ms)")
_UNITS_AFTER_TIME = ("ms", "(s)", "(ms)", "ss.msec", "msec", "hh:mm:ss.ms")
_TIME_ENDINGS = [*_TIME_UNITS, *(f"time{unit}" for unit in _UNITS_AFTER_TIME)]
# For tables whose rows are parts of a text or a recording.
EDGE_NAMES = {
    "document": [*USUAL_NAMES["document"], ["recording"], ["file", "filename"]],
    "start": [[name + ending for name in ("start", "begin", "onset")] for ending in _TIME_ENDINGS] + [["tmin", "xmin"]],
    "end": [[name + ending for name in ("end", "stop", "offset")] for ending in _TIME_ENDINGS] + [["tmax", "xmax"]],
}


def flattened(*roles: list[list[str]]) -> set[str]:
    return {name for tiers in roles for tier in tiers for name in tier}


_ALL_USUAL = flattened(*USUAL_NAMES.values())
_LABEL_NAMES = flattened(USUAL_NAMES["label"])
REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "confidence"}
ID_ENDING = re.compile(r"(?:[ _\-.](?i:id)|[a-z]I[dD])$")
_HEADER_ROWS = 30


@dataclass(frozen=True)
class AnswerColumn:
    index: int
    question: str
    # Whether the question has a generic name, such as `label`, and so may be merged with another file's question.
    generic: bool = False
    coder: str | None = None


@dataclass
class Layout:
    """What each column of a table means. Columns are known by their index, and `roles` are keys of `USUAL_NAMES`."""

    answers: list[AnswerColumn] = field(default_factory=list)
    roles: dict[str, list[int]] = field(default_factory=dict)
    unused: list[int] = field(default_factory=list)
    wide_patterns: list[str] = field(default_factory=list)
    # Choices that could have gone another way, as reasons for a warning.
    doubts: list[str] = field(default_factory=list)


def _named_columns(settings: Settings, role: str) -> tuple[str, ...]:
    named: str | tuple[str, ...] | None = getattr(settings, f"{role}_col", None)
    return (named,) if isinstance(named, str) and named else tuple(named or ())


def names_items(header: Sequence[str]) -> bool:
    return any(name_key(name) in flattened(USUAL_NAMES["item"]) or ID_ENDING.search(name) for name in header)


def wide_expression(pattern: str, loosely: bool = False, option: str = "--wide") -> str:
    """Return a pattern as a regular expression. With `loosely`, `label_{coder}` matches `Label A` too."""
    expression = compile_pattern(pattern, ("coder", "question"), option)
    return "(?i)" + re.sub(r"_|\\[ -]", "[ _-]", expression) if loosely else expression


def find_header(grid: Grid, settings: Settings) -> tuple[int, list[str]]:
    """Return the index and cells of the row with the most known column names. A separate header is row -1."""
    if grid.header is not None:
        return -1, [tidy(name) for name in grid.header]
    rows = [[tidy(cell or "") for cell in row] for row in grid.cells.head(_HEADER_ROWS).iter_rows()]
    named = {name_key(name) for role in USUAL_NAMES for name in _named_columns(settings, role)}
    wide = [re.compile(wide_expression(pattern, loosely=True)) for pattern in settings.wide]
    usual = flattened(*table_for(settings.task).finder.usual_names.values())
    most_cells = max((sum(map(bool, row)) for row in rows), default=0)

    def fitness(index: int) -> tuple[int, bool, int]:
        cells = set(rows[index]) - {""}
        keys = {name_key(cell) for cell in cells}
        coders = sum(any(pattern.fullmatch(cell) for pattern in wide) for cell in cells)
        score = 2 * len(keys & named) + len(keys & usual - named) + min(coders, 2)
        # Without this, a row with the label `answer` would outrank the header `utterance_id,act`.
        if not score and all(as_number(cell) is None for cell in cells):
            score = int(len(cells) > 1 and names_items(rows[index]))
        return score, 2 * sum(map(bool, rows[index])) > most_cells, -index

    best = max(range(len(rows)), key=fitness, default=0)
    return best, rows[best] if rows else []


class LayoutFinder:
    """Gives each column its role: by the options first, then by usual names, then from what is left.

    Each task that can be read from a table has a subclass.
    """

    usual_names: ClassVar[Mapping[str, list[list[str]]]]
    unnamed_question: ClassVar[str]

    def __init__(self, body: "TableBody", stem: str | None, path_fields: Mapping[str, str], settings: Settings):
        self._header, self._place = body.header, body.header_place
        self._path_fields, self._settings = path_fields, settings
        # The reference's file may lack columns that the options name for the coders' files.
        self._is_reference = settings.reference is not None and path_fields.get("coder", stem) == settings.reference
        self._keys = [name_key(name) for name in body.header]
        self._layout = Layout()
        self._taken: set[int] = set()

    def find(self) -> Layout:
        settings = self._settings
        for role in USUAL_NAMES:
            self._claim(role, [index for name in _named_columns(settings, role) for index in self._lookup(name, role)])
        self._claim_usual([role for role in self.usual_names if role not in ("coder", "label")])
        self._find_rest()
        self._layout.unused = self._free()
        self._note_doubts()
        return self._layout

    def _find_rest(self) -> None:
        """Find the answers, and whatever else the task needs, among the columns that are still free."""
        raise NotImplementedError

    def _note_doubts(self) -> None:
        """Add to the layout the choices that could have gone another way."""

    def _options_for(self, candidates: Sequence[int]) -> str:
        """Return the options to suggest when it isn't clear which of these columns holds the answers."""
        raise NotImplementedError

    def _generic_name(self, key: str) -> str:
        """Return the question's name for a column with a generic name, `key`, such as `label`."""
        return self.unnamed_question

    def _find_coders(self) -> None:
        """Find a column for each coder (a wide table), or else a column of coders and one of labels (a long table)."""
        is_long = all(set(self._keys).intersection(*USUAL_NAMES[role][:1]) for role in ("coder", "label"))
        if "wide" in self._settings.flags or not is_long:
            self._find_wide()
        if not self._layout.answers:
            self._claim_usual(["coder", "label"])

    def _free(self) -> list[int]:
        return [index for index, name in enumerate(self._header) if name and index not in self._taken]

    def _claim(self, role: str, columns: list[int]) -> None:
        if columns:
            self._layout.roles[role] = list(dict.fromkeys(columns))
            self._taken.update(columns)

    def _refusal(self, fault: str, remedy: str) -> AgreeError:
        return AgreeError(f"{self._place}: {fault}. Its columns are {quoted(filter(None, self._header))}. {remedy}")

    def _lookup(self, name: str, role: str) -> list[int]:
        """Return the column that an option names, in a list that is empty if this file may lack it."""
        columns = [index for index, heading in enumerate(self._header) if heading == name]
        columns = columns or [index for index, key in enumerate(self._keys) if key == name_key(name)]
        option = f"--{role.replace('_', '-')}-col"
        if len(columns) > 1:
            raise self._refusal(f"{len(columns)} columns are called {quote(name)}", "Rename all but one.")
        may_lack_it = (self._is_reference and role not in ("item", "document")) or role in self._path_fields
        if not columns and not may_lack_it:
            source = "" if f"{role}_col" in self._settings.flags else ", which stands in the settings file"
            raise self._refusal(f"there is no column {quote(name)}", f"Correct {option}{source}.")
        return columns

    def _claim_usual(self, roles: Sequence[str]) -> None:
        for role in roles:
            for names in self.usual_names[role]:
                columns = [index for index in self._free() if self._keys[index] in names]
                if role in self._layout.roles or not columns:
                    continue
                if len(columns) > 1 and role not in self._path_fields:
                    rivals = [self._header[index] for index in columns]
                    options = " or ".join(f"--{role}-col {shlex.quote(name)}" for name in dict.fromkeys(rivals))
                    can_be_named = len(set(rivals)) > 1 and role in USUAL_NAMES
                    remedy = f"Add {options}." if can_be_named else "Rename all but one."
                    raise self._refusal(f"the {role} could be in {quoted(rivals)}", remedy)
                self._claim(role, columns[:1])

    def _infer_item(self) -> None:
        """Take a lone column such as `tweet_id` as the item. Lining rows up by position would be a worse guess."""
        ids = [index for index in self._free() if ID_ENDING.search(self._header[index])]
        if len(ids) > 1:
            options = " or ".join(f"--item-col {shlex.quote(self._header[index])}" for index in ids)
            raise self._refusal("several columns could hold the item", f"Add {options}, or several for a compound id.")
        self._claim("item", ids)

    def _find_wide(self) -> None:
        """Take the columns that --wide matches as answers, each of one coder."""
        for pattern in self._settings.wide:
            free, expression = self._free(), wide_expression(pattern)
            if expression == re.escape(pattern):
                # A plain name takes its column even if that already has a role.
                free += [index for index in self._taken if self._header[index] == pattern]
            else:
                free = [index for index in free if self._keys[index] not in REMARKS]
            for attempt in (expression, wide_expression(pattern, loosely=True)):
                matches = {index: re.fullmatch(attempt, self._header[index]) for index in free}
                if fields_by_column := {index: fields_of(match) for index, match in matches.items() if match}:
                    break
            if fields_by_column:
                self._layout.wide_patterns.append(pattern)
            literal = literal_part(pattern) if "{coder}" in pattern else ""
            generic = not literal or name_key(literal) in _ALL_USUAL
            for index, fields in fields_by_column.items():
                question = fields.get("question", self.unnamed_question if generic else literal)
                coder = fields.get("coder", self._header[index])
                self._layout.answers.append(AnswerColumn(index, question, generic and "question" not in fields, coder))
                self._taken.add(index)
        answers = [(column.question, column.coder) for column in self._layout.answers]
        if len(set(answers)) < len(answers):
            twice = next(coder for question, coder in answers if answers.count((question, coder)) > 1)
            raise self._refusal(f"coder {quote(twice or '')} has two columns for one question", "Rename one.")
        if self._settings.wide and not answers and not self._is_reference:
            raise self._refusal(f"no column matches --wide {quoted(self._settings.wide)}", "Correct the pattern.")

    def _find_long(self) -> None:
        """Take the label columns as answers, or else the only column that is left."""
        roles = self._layout.roles
        if "label" not in roles:
            rest = [index for index in self._free() if self._keys[index] not in REMARKS]
            if len(rest) != 1 or not roles.keys() & {"item", "text", "coder", "document"}:
                raise self._refusal("it is not clear which column holds the labels", self._options_for(rest))
            self._claim("label", rest)
        asked = {name_key(name): name for name in self._settings.label_col}
        for index in roles.pop("label"):
            key, name = self._keys[index], self._header[index]
            generic = (key in _LABEL_NAMES or self._is_reference) and key not in asked
            spelled = name if name in self._settings.label_col else asked.get(key, name)
            self._layout.answers.append(AnswerColumn(index, self._generic_name(key) if generic else spelled, generic))


@dataclass(frozen=True)
class TaskTable:
    """How one task is read from a table. `fields` come from the path or the sheet's name; a frame has no `stem`."""

    finder: type[LayoutFinder]
    reader: Callable[["TableBody", Layout, str | None, Mapping[str, str], Settings], FileJudgments]

    def read(self, body: "TableBody", stem: str | None, fields: Mapping[str, str], settings: Settings) -> FileJudgments:
        return self.reader(body, self.finder(body, stem, fields, settings).find(), stem, fields, settings)
