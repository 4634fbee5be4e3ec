"""Readers of segmentations. Each gives a `Table` whose rows are pieces of documents."""

from agree.formats.segments.joining import with_documents
from agree.formats.segments.recognising import ENDINGS, SHARED_ENDINGS, format_of, read
from agree.formats.segments.tables import read_segment_table

__all__ = [
    "ENDINGS",
    "SHARED_ENDINGS",
    "format_of",
    "read",
    "read_segment_table",
    "with_documents",
]
