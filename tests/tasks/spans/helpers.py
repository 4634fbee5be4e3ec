"""Small sets of spans for tests. All are simulated."""

from pathlib import Path

import numpy as np
import polars as pl

import agree

BY_FOLDER = {"pattern": "{coder}/{document}.ann"}
TEXT = "Ada Byron met the king of Spain in Rome, on May 5."


def brat(folder, text, spans, document="d"):
    """A span is a label, and then the starts and ends of its fragments."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    lines = []
    for number, (label, *edges) in enumerate(spans, 1):
        parts = list(zip(edges[::2], edges[1::2], strict=True))
        covered = " ".join(text[a:b] for a, b in parts).replace("\n", " ")
        lines.append(f"T{number}\t{label} {';'.join(f'{a} {b}' for a, b in parts)}\t{covered}\n")
    Path(folder, f"{document}.txt").write_bytes(text.encode())
    Path(folder, f"{document}.ann").write_bytes("".join(lines).encode())


def scored(*coders, text=TEXT, **options):
    """Of the coders a, b… on one text."""
    for name, spans in zip("abcdef", coders, strict=False):
        brat(f"in/{name}", text, spans)
    return agree.score("in", **BY_FOLDER | {"resamples": 0} | options)


def random_spans(seed, coders=3, documents=4, most=8):
    """A table in which spans nest and overlap, and many are shared."""
    rng, rows = np.random.default_rng(seed), []
    for document in range(documents):
        pool = [(int(a), int(a + rng.integers(1, 9)), "XYZ"[rng.integers(3)]) for a in rng.integers(0, 40, most)]
        for coder in range(coders):
            rows.append((f"c{coder}", f"d{document}", None, None, None))
            for start, end, label in (span for span in pool if rng.random() < 0.8):
                slip = rng.random()
                rows.append((f"c{coder}", f"d{document}", start, end + (slip < 0.2), "X" if slip > 0.85 else label))
    return pl.DataFrame(rows, ["coder", "document", "start", "end", "label"], orient="row")
