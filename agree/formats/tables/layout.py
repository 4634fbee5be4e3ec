"""Find a table's header, and decide what each column means."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.core.text import as_number, name_key, quote, quoted, tidy
from agree.formats.files.patterns import compile_pattern, fields_of, literal_part
from agree.formats.tables.grid import Grid

# For each role, names in order of preference. Two columns of equal preference can't be told apart.
_CODERS = ["coder", "annotator", "rater", "worker", "judge", "labeler", "labeller"]
USUAL_NAMES: dict[str, list[list[str]]] = {
    "item": [["itemid"], ["item"], ["id"], ["key", "unit", "unitid", "taskid", "uid"]],
    "coder": [[f"{name}{ending}" for name in _CODERS for ending in ("", "id", "name")]],
    "label": [
        ["label", "labels"],
        [
            "rating",
            "answer",
            "annotation",
            "category",
            "class",
            "code",
            "tag",
            "value",
            "score",
            "judgment",
            "judgement",
        ],
    ],
    "round": [["round", "roundid"], ["week", "wave"]],
    "document": [["documentid", "docid"], ["document", "doc"]],
    "team": [["team"], ["group"]],
    "date": [["annotatedat", "timestamp"], ["updatedat"], ["createdat"], ["date"]],
    "text": [["text"], ["sentence"], ["utterance"], ["tweet"], ["headline"]],
    "question": [],
    "annotation_id": [],
}
_TIME_ENDINGS = (
    "",
    "time",
    "s",
    "(s)",
    "sec",
    "seconds",
    "ms",
    "(ms)",
    "timems",
    "time(s)",
    "time(ms)",
    "timess.msec",
    "timemsec",
    "timehh:mm:ss.ms",
)
_SEGMENT_NAMES = USUAL_NAMES | {
    "document": [*USUAL_NAMES["document"], ["recording"], ["file", "filename"]],
    "text": [["word"], ["token"], ["form"], ["text"]],
    "start": [[name + ending for name in ("start", "begin", "onset")] for ending in _TIME_ENDINGS] + [["tmin", "xmin"]],
    "end": [[name + ending for name in ("end", "stop", "offset")] for ending in _TIME_ENDINGS] + [["tmax", "xmax"]],
    "mark": [["boundary", "isboundary"], ["break"]],
}
_SPAN_NAMES = USUAL_NAMES | {
    "document": [*_SEGMENT_NAMES["document"], ["textid"]],
    "label": [*USUAL_NAMES["label"], ["type", "entity", "entitytype"]],
    "start": [["startoffset", "beginoffset", "startchar", "charstart"], *_SEGMENT_NAMES["start"]],
    "end": [["endoffset", "endchar", "charend"], *_SEGMENT_NAMES["end"]],
}
_WORD_ENDING = re.compile(r"[ _\-.](?i:word|token)$")


def _flat(*roles: list[list[str]]) -> set[str]:
    return {name for tiers in roles for tier in tiers for name in tier}


_ALL_USUAL = _flat(*USUAL_NAMES.values())
_LABEL_NAMES = _flat(USUAL_NAMES["label"])
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "confidence"}
# Without ids, any wording of the item helps to check that rows line up.
_WORDINGS = ("response", "prompt", "content", "question")
_ID_ENDING = re.compile(r"(?:[ _\-.](?i:id)|[a-z]I[dD])$")
_HEADER_ROWS = 30
_RIGHT_ANSWER = re.compile("gold|truth|reference|correct|expected", re.IGNORECASE)
_LONGEST_NAME = 200
_WIDE_SHOWN = 10
UNNAMED_QUESTIONS = {"labels": "label", "segments": "segments", "dependencies": "dependencies", "spans": "spans"}


@dataclass(frozen=True)
class AnswerColumn:
    index: int
    question: str
    # Whether the question's name says nothing, as `label` does, so that it may join another file's.
    generic: bool = False
    coder: str | None = None


@dataclass
class Layout:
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
    return any(name_key(name) in _flat(USUAL_NAMES["item"]) or _ID_ENDING.search(name) for name in header)


def _usual_names(settings: Settings) -> dict[str, list[list[str]]]:
    return {"segments": _SEGMENT_NAMES, "spans": _SPAN_NAMES}.get(settings.task or "", USUAL_NAMES)


def wide_expression(pattern: str, loosely: bool = False, option: str = "--wide") -> str:
    """Loosely, `label_{coder}` matches `Label A` too."""
    expression = compile_pattern(pattern, ("coder", "question"), option)
    return "(?i)" + re.sub(r"_|\\[ -]", "[ _-]", expression) if loosely else expression


def find_header(grid: Grid, settings: Settings) -> tuple[int, list[str]]:
    """The row with most column names that we know, and its cells. A given header is row -1."""
    if grid.header is not None:
        return -1, [tidy(name) for name in grid.header]
    rows = [[tidy(cell or "") for cell in row] for row in grid.cells.head(_HEADER_ROWS).iter_rows()]
    named = {name_key(name) for role in USUAL_NAMES for name in _named_columns(settings, role)}
    wide = [re.compile(wide_expression(pattern, loosely=True)) for pattern in settings.wide]
    usual = _flat(*_usual_names(settings).values())
    fullest = max((sum(map(bool, row)) for row in rows), default=0)

    def likeness(index: int) -> tuple[int, bool, int]:
        cells = set(rows[index]) - {""}
        keys = {name_key(cell) for cell in cells}
        coders = sum(any(pattern.fullmatch(cell) for pattern in wide) for cell in cells)
        known = 2 * len(keys & named) + len(keys & usual - named) + min(coders, 2)
        # Without this, a row with the label `answer` would outrank the header `utterance_id,act`.
        if not known and all(as_number(cell) is None for cell in cells):
            known = int(len(cells) > 1 and names_items(rows[index]))
        return known, 2 * sum(map(bool, rows[index])) > fullest, -index

    best = max(range(len(rows)), key=likeness, default=0)
    return best, rows[best] if rows else []


class LayoutFinder:
    """Options first, then usual names, then what is left."""

    def __init__(
        self, header: Sequence[str], place: str, settings: Settings, given: Mapping[str, str], reference: bool
    ):
        """`given` has the fields of the path. A `reference` file may lack what only coders' files have."""
        self._header, self._place, self._settings = header, place, settings
        self._given, self._reference = given, reference
        self._keys = [name_key(name) for name in header]
        self._usual, self._task = _usual_names(settings), "segments" if settings.task == "segments" else "labels"
        self._layout = Layout()
        self._taken: set[int] = set()

    def find(self) -> Layout:
        roles, settings = self._layout.roles, self._settings
        for role in USUAL_NAMES:
            self._claim(role, [index for name in _named_columns(settings, role) for index in self._named(name, role)])
        self._claim_usual([role for role in self._usual if role not in ("coder", "label")])
        if settings.task == "spans":
            return self._find_spans()
        is_long = all(set(self._keys).intersection(*USUAL_NAMES[role][:1]) for role in ("coder", "label"))
        if "wide" in settings.flags or not is_long:
            self._find_wide()
        if not self._layout.answers:
            self._claim_usual(["coder", "label"])
        if self._task == "segments":
            self._find_segments()
            return self._layout
        if "item" not in roles:
            self._infer_item()
        if not self._layout.answers:
            self._find_long()
        if "item" not in roles and "text" not in roles:
            self._claim("text", [i for name in _WORDINGS for i in self._free() if self._keys[i] == name][:1])
        self._layout.unused = self._free()
        self._note_doubts()
        return self._layout

    def _find_spans(self) -> Layout:
        self._claim_usual(["coder", "label"])
        if not self._layout.roles.keys() >= {"start", "end"}:
            remedy = "Call them start and end, or start_ms and end_ms. For a tag on each token, add --format bio."
            raise self._refusal("no columns say where each span starts and ends", remedy)
        if "item" not in self._layout.roles and "document" not in self._layout.roles:
            self._infer_item()
        self._layout.unused = self._free()
        if "label" not in self._layout.roles and self._layout.unused:
            self._layout.doubts.append(
                "Files whose spans have no label, although there are more columns (see --label-col)"
            )
        return self._layout

    def _find_segments(self) -> None:
        """Tokens with a column of marks, or else, with no answer column, segments from `start` to `end`."""
        roles = self._layout.roles
        if "text" not in roles:
            self._claim("text", [index for index in self._free() if _WORD_ENDING.search(self._header[index])][:1])
        if "item" not in roles:
            self._claim("item", [index for index in self._free() if _ID_ENDING.search(self._header[index])])
        if not self._layout.answers and "mark" in roles and not self._settings.label_col:
            self._layout.answers.append(AnswerColumn(roles.pop("mark")[0], UNNAMED_QUESTIONS["segments"], True))
        elif not self._layout.answers and ("mark" in roles or not roles.keys() >= {"start", "end"}):
            self._find_long()
        self._layout.unused = self._free()

    def _note_doubts(self) -> None:
        layout, rest = self._layout, [i for i in self._layout.unused if self._keys[i] not in _REMARKS]
        label, ids = layout.answers[0], [i for i in rest if _ID_ENDING.search(self._header[i])]
        if "item" not in layout.roles and all(
            _flat(_SEGMENT_NAMES[role]) & set(self._keys) for role in ("start", "end")
        ):
            layout.doubts.append(
                "Files with start and end columns that were read as labels (see --task segments or --task spans)"
            )
        if label.coder is not None:
            return
        rivals = [self._header[index] for index in rest if index not in ids]
        if rivals and not self._settings.label_col and self._keys[label.index] in USUAL_NAMES["label"][1]:
            chosen = quote(self._header[label.index])
            layout.doubts.append(
                f"Files whose labels were taken from {chosen}, not {quoted(rivals, 4)} (see --label-col)"
            )
        if ids and not self._settings.item_col and not layout.roles.keys() & {"coder", "text"}:
            chosen, others = quote(self._header[layout.roles["item"][0]]), quoted(self._header[i] for i in ids)
            layout.doubts.append(f"Files whose rows were matched on {chosen}, not {others} (see --item-col)")

    def _free(self) -> list[int]:
        return [index for index, name in enumerate(self._header) if name and index not in self._taken]

    def _claim(self, role: str, columns: list[int]) -> None:
        if columns:
            self._layout.roles[role] = list(dict.fromkeys(columns))
            self._taken.update(columns)

    def _refusal(self, fault: str, remedy: str) -> AgreeError:
        return AgreeError(f"{self._place}: {fault}. Its columns are {quoted(filter(None, self._header))}. {remedy}")

    def _named(self, name: str, role: str) -> list[int]:
        found = [index for index, own in enumerate(self._header) if own == name]
        found = found or [index for index, key in enumerate(self._keys) if key == name_key(name)]
        option = f"--{role.replace('_', '-')}-col"
        if len(found) > 1:
            raise self._refusal(f"{len(found)} columns are called {quote(name)}", "Rename all but one.")
        if not found and not (self._reference and role not in ("item", "document")) and role not in self._given:
            source = "" if f"{role}_col" in self._settings.flags else ", which stands in the settings file"
            raise self._refusal(f"there is no column {quote(name)}", f"Correct {option}{source}.")
        return found

    def _claim_usual(self, roles: Sequence[str]) -> None:
        for role in roles:
            for names in self._usual[role]:
                found = [index for index in self._free() if self._keys[index] in names]
                if role in self._layout.roles or not found:
                    continue
                if len(found) > 1 and role not in self._given:
                    rivals = [self._header[index] for index in found]
                    options = " or ".join(f"--{role}-col {shlex.quote(name)}" for name in dict.fromkeys(rivals))
                    remedy = (
                        f"Add {options}." if len(set(rivals)) > 1 and role in USUAL_NAMES else "Rename all but one."
                    )
                    raise self._refusal(f"the {role} could be in {quoted(rivals)}", remedy)
                self._claim(role, found[:1])

    def _infer_item(self) -> None:
        """A lone column such as `tweet_id` is the item: lining rows up by position would be a worse guess."""
        ids = [index for index in self._free() if _ID_ENDING.search(self._header[index])]
        if len(ids) > 1:
            options = " or ".join(f"--item-col {shlex.quote(self._header[index])}" for index in ids)
            raise self._refusal("several columns could hold the item", f"Add {options}, or several for a compound id.")
        self._claim("item", ids)

    def _find_wide(self) -> None:
        for pattern in self._settings.wide:
            free, expression = self._free(), wide_expression(pattern)
            if expression == re.escape(pattern):
                free += [index for index in self._taken if self._header[index] == pattern]
            else:
                free = [index for index in free if self._keys[index] not in _REMARKS]
            for attempt in (expression, wide_expression(pattern, loosely=True)):
                matches = {index: re.fullmatch(attempt, self._header[index]) for index in free}
                if found := {index: fields_of(match) for index, match in matches.items() if match}:
                    break
            self._layout.wide_patterns += [pattern] * bool(found)
            stem = literal_part(pattern) if "{coder}" in pattern else ""
            generic = not stem or name_key(stem) in _ALL_USUAL
            for index, fields in found.items():
                question = fields.get("question", UNNAMED_QUESTIONS[self._task] if generic else stem)
                coder = fields.get("coder", self._header[index])
                self._layout.answers.append(AnswerColumn(index, question, generic and "question" not in fields, coder))
                self._taken.add(index)
        answers = [(column.question, column.coder) for column in self._layout.answers]
        if len(set(answers)) < len(answers):
            twice = next(coder for question, coder in answers if answers.count((question, coder)) > 1)
            raise self._refusal(f"coder {quote(twice or '')} has two columns for one question", "Rename one.")
        if self._settings.wide and not answers and not self._reference:
            raise self._refusal(f"no column matches --wide {quoted(self._settings.wide)}", "Correct the pattern.")

    def _find_long(self) -> None:
        roles = self._layout.roles
        if "label" not in roles:
            rest = [index for index in self._free() if self._keys[index] not in _REMARKS]
            if len(rest) != 1 or not roles.keys() & {"item", "text", "coder", "document"}:
                raise self._refusal("it is not clear which column holds the labels", self._options_for(rest))
            self._claim("label", rest)
        asked = {name_key(name): name for name in self._settings.label_col}
        for index in roles.pop("label"):
            key, name = self._keys[index], self._header[index]
            generic = (key in _LABEL_NAMES or self._reference) and key not in asked
            spelled = name if name in self._settings.label_col else asked.get(key, name)
            unnamed = key if self._task == "labels" else UNNAMED_QUESTIONS[self._task]
            self._layout.answers.append(AnswerColumn(index, unnamed if generic else spelled, generic))

    def _options_for(self, candidates: Sequence[int]) -> str:
        if self._task == "segments":
            return (
                "For a row per token, name its marks with --label-col or --wide. For a row per segment, call the "
                "columns start and end, or start_ms and end_ms. For one segment a line, add --format lines."
            )
        is_data = not self._layout.roles and any(as_number(name) is not None for name in self._header)
        hint = "If this line is data, put a header above it or name the --format, such as audacity. " * is_data
        short = (self._header[index] for index in candidates if len(self._header[index]) <= _LONGEST_NAME)
        names = list(map(shlex.quote, short)) or ["NAME"]
        roles = [role for role in ("item", "coder") if role not in self._layout.roles and role not in self._given]
        others = "".join(f", --{role}-col NAME for the {role}s" for role in roles)
        # A column of right answers would give perfect agreement.
        example = next((name for name in reversed(names) if not _RIGHT_ANSWER.search(name)), "NAME")
        remedy = f"{hint}Add --label-col NAME for each question (such as --label-col {example}){others}"
        if "coder" in roles and len(names) > 1:
            each = " ".join(f"--wide {name}" for name in names) + " or " if len(names) <= _WIDE_SHOWN else ""
            return f"{remedy}; or, if each coder has a column, {each}a pattern such as --wide 'label_{{coder}}'."
        return f"{remedy}."
