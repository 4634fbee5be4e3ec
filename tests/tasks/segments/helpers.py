"""Simulated segmentations, and files that hold them."""

import json
from pathlib import Path

import numpy as np
import polars as pl

import agree


def masses_of(gaps):
    return np.diff(np.flatnonzero(np.r_[True, np.asarray(gaps) > 0, True])).tolist()


def gap_string(masses):
    return "".join("0" * (length - 1) + "1" for length in masses)[:-1]


def simulated_gaps(rng, positions, coders=2, rate=0.3, noise=0.4):
    truth = rng.random(positions - 1) < rate
    return np.where(rng.random((coders, positions - 1)) < noise, rng.random((coders, positions - 1)) < rate, truth)


def simulated_documents(seed, documents=6, coders=3, positions=(20, 60), **design):
    rng = np.random.default_rng(seed)
    return {
        f"d{number}": {
            f"c{coder}": masses_of(gaps)
            for coder, gaps in enumerate(simulated_gaps(rng, int(rng.integers(*positions)), coders, **design))
        }
        for number in range(documents)
    }


def masses_file(documents, name="masses.json"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps({"items": documents, "segmentation_type": "linear"}))
    return name


def by_measure(results, coders=("a", "b"), label=None):
    return {row.measure: row for row in results.results if row.coders == coders and row.label == label}


def pair_values(source, **options):
    return {name: row.value for name, row in by_measure(agree.score(source, resamples=0, **options)).items()}


def of_masses(first, second, **options):
    return pair_values(masses_file({"d": {"a": first, "b": second}}), **options)


def token_frame(marks):
    """Builds a wide table from {coder: a mark for each token}."""
    return pl.DataFrame({f"c_{coder}": [str(mark) for mark in column] for coder, column in marks.items()})


def textgrid(tiers, end, start=0):
    """Returns a TextGrid in short text. A tier is a list of (start, end, text), or of (time, text) for points."""

    def written(value):
        return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else repr(value)

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", start, end, "<exists>", len(tiers)]
    for name, entries in tiers.items():
        kind = "IntervalTier" if entries and len(entries[0]) == 3 else "TextTier"
        lines += [
            written(value) for value in (kind, name, start, end, len(entries), *(v for entry in entries for v in entry))
        ]
    return "\n".join(map(str, lines)) + "\n"


def intervals(edges, labels):
    return list(zip(edges, edges[1:], labels, strict=False))


def rows_read(source, *columns, **options):
    rows = agree.read(source, **options).judgments
    return rows.sort(pl.col("coder").cast(pl.String), "position", "end").select(columns).rows()
