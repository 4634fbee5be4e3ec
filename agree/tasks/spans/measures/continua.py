"""Several coders' spans on many documents, as γ and unitizing α take them. Their authors call spans "units"."""

from dataclasses import dataclass

from agree.core.counts import Ints


@dataclass(frozen=True, eq=False)
class Continua:
    """Spans are half-open and in order of document, coder, start and end. They may overlap, and have no length."""

    # For each document: its length, its number of coders (two or more), and a number for that set of coders.
    lengths: Ints
    coders: Ints
    coder_set: Ints
    # For each span. `coder` counts from 0 among the document's coders, some of whom may have no span.
    document: Ints
    coder: Ints
    start: Ints
    end: Ints
    label: Ints
