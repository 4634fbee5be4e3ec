"""What only the spans task can say: how the spans were read, and each coder's and label's errors."""

from collections.abc import Sequence

from agree.core.results import JsonRows
from agree.tasks.spans import errors
from agree.tasks.spans.passages import disputed_passages
from agree.tasks.spans.sample import SpanSample


def tables(sample: SpanSample, coders: Sequence[str], references: Sequence[str], passages: bool) -> dict[str, JsonRows]:
    views, texts = sample.views_by_reference(coders, references), sample.corpus.texts
    timed = texts.scale > 1
    settings = {
        "unit": texts.noun,
        "trim": sample.options.trim if texts.noun in ("character", "token") else None,
        "tolerance": sample.options.tolerance if timed else None,
        "step": texts.step / texts.scale if timed else None,
    }
    tables: dict[str, JsonRows] = {
        "span_settings": [settings],
        "span_errors": [row for name, view in views.items() for row in errors.by_coder(view, name)],
        "span_errors_by_label": [row for name, view in views.items() for row in errors.by_label(view, name)],
    }
    if passages:
        group = views[None] if len(views[None].firsts) else sample.group(sample.coders)
        tables["span_passages"] = disputed_passages(group)
    return tables
