"""Small tables for tests. All labels made here are simulated."""

import numpy as np
import polars as pl

import agree


def long_frame(ratings, **constants):
    """From {coder: answers}. A string has one character an item, and `.` is no answer."""
    rows = [
        {"item": item, "coder": coder, "label": answer, **constants}
        for coder, answers in ratings.items()
        for item, answer in enumerate(answers, 1)
        if answer is not None and answer != "."
    ]
    return pl.DataFrame(rows)


def from_table(table):
    """Two coders from a contingency table whose rows are A's answers. Labels count from 1."""
    cells = [(a, b) for a, row in enumerate(table, 1) for b, count in enumerate(row, 1) for _ in range(count)]
    return long_frame({"A": [a for a, _ in cells], "B": [b for _, b in cells]})


def simulated(seed, items=40, coders=4, labels=4, gaps=0.0, skill=0.7):
    """Answers from 1 up, of shape (coders, items), with NaN for gaps."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(1, labels + 1, items)
    answers = np.where(rng.random((coders, items)) < skill, truth, rng.integers(1, labels + 1, (coders, items)))
    return np.where(rng.random((coders, items)) < gaps, np.nan, answers)


def matrix_frame(matrix, **constants):
    ratings = {f"c{coder}": [None if np.isnan(x) else float(x) for x in row] for coder, row in enumerate(matrix)}
    return long_frame(ratings, **constants)


def values(source, **options):
    """Every value, by its identifying keys."""
    results = agree.score(source, **{"resamples": 0} | options).results
    return {(r.measure, r.kind, r.question, r.round, r.coders, r.label): r.value for r in results}


def rows(source, **options):
    """Every row in full, intervals included."""
    return agree.score(source, **{"resamples": 50} | options).to_dict()["results"]


def csv_text(ratings, **constants):
    return long_frame(ratings, **constants).write_csv()
