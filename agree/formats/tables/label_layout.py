"""Which columns of a table of labels hold the items and the answers."""

import re
import shlex
from collections.abc import Sequence

from agree.core.text import as_number, quote, quoted
from agree.formats.tables.layout import EDGE_NAMES, ID_ENDING, REMARKS, USUAL_NAMES, LayoutFinder, flattened

# Without ids, any wording of the item helps to check that rows line up.
_WORDINGS = ("response", "prompt", "content", "question")
_RIGHT_ANSWER = re.compile("gold|truth|reference|correct|expected", re.IGNORECASE)
_EDGES_AS_LABELS = "Files with start and end columns that were read as labels (see --task segments or --task spans)"
_LONGEST_NAME = 200
_WIDE_SHOWN = 10


class LabelLayoutFinder(LayoutFinder):
    usual_names = USUAL_NAMES
    unnamed_question = "label"

    def _find_rest(self) -> None:
        roles = self._layout.roles
        self._find_coders()
        if "item" not in roles:
            self._infer_item()
        if not self._layout.answers:
            self._find_long()
        if "item" not in roles and "text" not in roles:
            self._claim("text", [i for name in _WORDINGS for i in self._free() if self._keys[i] == name][:1])

    def _unnamed(self, key: str) -> str:
        return key

    def _note_doubts(self) -> None:
        layout = self._layout
        rest = [i for i in self._layout.unused if self._keys[i] not in REMARKS]
        label = layout.answers[0]
        ids = [i for i in rest if ID_ENDING.search(self._header[i])]
        has_edges = all(flattened(EDGE_NAMES[role]) & set(self._keys) for role in ("start", "end"))
        if has_edges and "item" not in layout.roles:
            layout.doubts.append(_EDGES_AS_LABELS)
        if label.coder is not None:
            return
        rivals = [self._header[index] for index in rest if index not in ids]
        if rivals and not self._settings.label_col and self._keys[label.index] in USUAL_NAMES["label"][1]:
            chosen, others = quote(self._header[label.index]), quoted(rivals, 4)
            layout.doubts.append(f"Files whose labels were taken from {chosen}, not {others} (see --label-col)")
        if ids and not self._settings.item_col and not layout.roles.keys() & {"coder", "text"}:
            chosen, others = quote(self._header[layout.roles["item"][0]]), quoted(self._header[i] for i in ids)
            layout.doubts.append(f"Files whose rows were matched on {chosen}, not {others} (see --item-col)")

    def _options_for(self, candidates: Sequence[int]) -> str:
        is_data = not self._layout.roles and any(as_number(name) is not None for name in self._header)
        hint = "If this line is data, put a header above it or name the --format, such as audacity. " if is_data else ""
        short = (self._header[index] for index in candidates if len(self._header[index]) <= _LONGEST_NAME)
        names = list(map(shlex.quote, short)) or ["NAME"]
        roles = [role for role in ("item", "coder") if role not in self._layout.roles and role not in self._path_fields]
        others = "".join(f", --{role}-col NAME for the {role}s" for role in roles)
        # A column of right answers would give perfect agreement.
        example = next((name for name in reversed(names) if not _RIGHT_ANSWER.search(name)), "NAME")
        remedy = f"{hint}Add --label-col NAME for each question (such as --label-col {example}){others}"
        if "coder" in roles and len(names) > 1:
            each = " ".join(f"--wide {name}" for name in names) + " or " if len(names) <= _WIDE_SHOWN else ""
            return f"{remedy}; or, if each coder has a column, {each}a pattern such as --wide 'label_{{coder}}'."
        return f"{remedy}."
