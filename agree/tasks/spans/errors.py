"""The errors that coders really make: missed spans, wrong boundaries and wrong labels."""

import numpy as np

from agree.core.counts import Floats, Ints
from agree.core.results import JsonRows
from agree.tasks.common.sample import ErrorKind
from agree.tasks.spans.matching import ALONE, BOUNDARY, LABEL, SAME
from agree.tasks.spans.views import Matchups

_OUTCOMES = {"matches": SAME, "wrong_boundary": BOUNDARY, "wrong_label": LABEL}


def by_coder(view: Matchups, reference: str | None) -> JsonRows:
    """Each coder against the reference, or else against the average colleague on each document."""
    board, tracks = view.board, (view.firsts, view.seconds)
    scored = (1,) if reference else (0, 1)
    partners = np.bincount(np.concatenate([tracks[side] for side in scored]), minlength=len(board.coder))

    def total(outcome: int, of_other: bool = False) -> Floats:
        owners = np.concatenate(
            [
                tracks[side][view.sides[side ^ of_other].owner[view.pairing.outcomes[side ^ of_other] == outcome]]
                for side in scored
            ]
        )
        return np.bincount(board.coder[owners], 1 / partners[owners], len(board.coders)).astype(np.float64)

    totals = {name: total(own) for name, own in _OUTCOMES.items()} | {
        "missed": total(ALONE, True),
        "extra": total(ALONE),
    }
    return [
        {"coder": board.coders[coder], "reference": reference}
        | {kind: round(float(own[coder]), 6) for kind, own in totals.items()}
        for coder in np.unique(board.coder[partners > 0]).tolist()
    ]


def by_label(view: Matchups, reference: str | None) -> JsonRows:
    """Each span of either side, counted once for each coder that it is compared with."""
    size = len(view.board.labels)
    keys = [
        view.board.spans.label[side.span] * 4 + own for side, own in zip(view.sides, view.pairing.outcomes, strict=True)
    ]
    counts = np.bincount(np.concatenate(keys), minlength=4 * size).reshape(size, 4).tolist()
    return [
        {"label": label, "reference": reference} | dict(zip((*_OUTCOMES, "missed"), own, strict=True))
        for label, own in zip(view.board.labels, counts, strict=True)
        if any(own)
    ]


def kinds(view: Matchups, against_reference: bool) -> list[ErrorKind]:
    """Shares of what F1 loses."""
    ours, theirs = (np.bincount(own, minlength=4).tolist() for own in view.pairing.outcomes)
    counts: list[tuple[str, str, int, str | None]] = [
        ("wrong_boundary", "spans with other boundaries", ours[BOUNDARY] + theirs[BOUNDARY], "shift"),
        ("wrong_label", "spans with another label", ours[LABEL] + theirs[LABEL], "relabel"),
    ]
    if against_reference:
        counts.append(("missed", "missed spans that the reference has", ours[ALONE], "drop"))
        counts.append(("extra", "extra spans that the reference lacks", theirs[ALONE], "add"))
    else:
        counts.append(("missed", "spans that one coder marks and another misses", ours[ALONE] + theirs[ALONE], "drop"))
    total = sum(count for _, _, count, _ in counts)
    return [ErrorKind(name, phrase, count / total, damage) for name, phrase, count, damage in counts if count]


def disagreement_columns(view: Matchups) -> tuple[Ints, Floats, Floats]:
    """For each unit, the spans of both sides that have no match, and all of them."""
    rows, exact = np.concatenate(view.rows), np.concatenate(view.exact)
    observed, possible = (np.bincount(rows, own, len(view.units)).astype(np.float64) for own in (~exact, None))
    return view.units, observed, possible
