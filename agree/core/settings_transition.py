"""TRANSITIONAL: keeps the old ways of reading settings working. Delete this file when nothing uses them."""

from collections.abc import Mapping
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from agree.core.declaring import split_labels
from agree.core.options import SETTINGS_FILE, TREE_FIELDS, FileOptions, QuestionOptions

if TYPE_CHECKING:
    from agree.core.settings import Settings

# Import these from: declaring; options; options; agree.options.loading; agree.tasks.dependencies.options.
# QUESTION_OPTIONS gives way to `settings.reading_record()`.
__all__ = ["QUESTION_OPTIONS", "SETTINGS_FILE", "TREE_FIELDS", "load", "parse_exclusion", "split_labels"]

_TASK_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(("trim", "near_miss", "step", "tolerance", "window", "shorter_than", "examples", "top_frames")),
    **dict.fromkeys(("head_marker", "frame_tag")),
    **dict.fromkeys(("exclude_punctuation", "ignore_subtypes", "align", "frame_tokens"), False),
    **dict.fromkeys(("exclude", "distance_bins"), ()),
}
QUESTION_OPTIONS = (*(option.name for option in fields(QuestionOptions)), *_TASK_DEFAULTS)


def load(flags: Mapping[str, object], file: Path | None = None) -> "Settings":
    settings: Settings = import_module("agree.options.loading").load(flags, file)
    return settings


def parse_exclusion(rule: str) -> tuple[str, str, str]:
    parts: tuple[str, str, str] = import_module("agree.tasks.dependencies.options").parse_exclusion(rule)
    return parts


class OldQuestionAttributes:
    """Gives way to `settings.task_options(SegmentOptions, question)`, and `model_copy` to `overridden`."""

    trim: str | None
    near_miss: int | None
    step: float | None
    tolerance: float | None
    window: int | None
    exclude: tuple[str, ...]
    exclude_punctuation: bool
    ignore_subtypes: bool
    shorter_than: int | None
    align: bool
    distance_bins: tuple[int, ...]
    examples: int | None
    top_frames: int | None
    head_marker: str | None
    frame_tag: Literal["cpostag", "postag"] | None
    frame_tokens: bool

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in _TASK_DEFAULTS:
                raise AttributeError(name)
            return self.task_values.get(name, _TASK_DEFAULTS[name])

    def model_dump(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in QUESTION_OPTIONS}

    def model_copy(self: Any, update: Mapping[str, Any]) -> Any:
        return replace(self, **update)


class OldSettingsAttributes:
    """`model_fields` gives way to `getattr(Settings(), name)`, and `overridden(exclude=…)` to `without_narrowing`."""

    model_fields: ClassVar = {
        option.name: option for group in (QuestionOptions, FileOptions) for option in fields(group)
    }

    @staticmethod
    def model_validate(values: Mapping[str, object]) -> "Settings":
        """Gives way to `Settings(item_col=("item",), …)`, with tuples where the fields have them."""
        return replace(load(values), flags=frozenset())

    def overridden(self, **values: Any) -> Self:
        settings: Any = self
        task_values = {name: values.pop(name) for name in _TASK_DEFAULTS if name in values}
        changed: Self = replace(settings, **values, task_values={**settings.task_values, **task_values})
        return changed
