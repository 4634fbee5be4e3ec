"""The errors that coders really make: missed spans, wrong boundaries and wrong labels."""

import numpy as np

from agree.core.counts import Floats
from agree.core.results import JsonRows
from agree.tasks.common.damage import ErrorKind, error_shares
from agree.tasks.common.sample import Pairs
from agree.tasks.spans.matching import ALONE, BOUNDARY, LABEL, SAME
from agree.tasks.spans.sample import SpanSample
from agree.tasks.spans.views import SpanPairs

_OUTCOMES = {"matches": SAME, "wrong_boundary": BOUNDARY, "wrong_label": LABEL}


def by_coder(view: SpanPairs, reference: str | None) -> JsonRows:
    """Each coder against the reference, or else against the average colleague on each document."""
    corpus, submissions = view.corpus, (view.firsts, view.seconds)
    scored = (1,) if reference else (0, 1)
    partners = np.bincount(np.concatenate([submissions[side] for side in scored]), minlength=len(corpus.coder))

    def total(outcome: int, of_other: bool = False) -> Floats:
        owners = np.concatenate(
            [
                submissions[side][view.sides[side ^ of_other].owner[view.pairing.outcomes[side ^ of_other] == outcome]]
                for side in scored
            ]
        )
        return np.bincount(corpus.coder[owners], 1 / partners[owners], len(corpus.coders)).astype(np.float64)

    totals = {name: total(own) for name, own in _OUTCOMES.items()} | {
        "missed": total(ALONE, True),
        "extra": total(ALONE),
    }
    return [
        {"coder": corpus.coders[coder], "reference": reference}
        | {kind: round(float(own[coder]), 6) for kind, own in totals.items()}
        for coder in np.unique(corpus.coder[partners > 0]).tolist()
    ]


def by_label(view: SpanPairs, reference: str | None) -> JsonRows:
    """Each span of either side, counted once for each coder that it is compared with."""
    size = len(view.corpus.labels)
    keys = [
        view.corpus.spans.label[side.span] * 4 + own
        for side, own in zip(view.sides, view.pairing.outcomes, strict=True)
    ]
    counts = np.bincount(np.concatenate(keys), minlength=4 * size).reshape(size, 4).tolist()
    return [
        {"label": label, "reference": reference} | dict(zip((*_OUTCOMES, "missed"), own, strict=True))
        for label, own in zip(view.corpus.labels, counts, strict=True)
        if any(own)
    ]


def error_kinds(sample: SpanSample, pairs: Pairs, against_reference: bool) -> list[ErrorKind]:
    """Shares of what F1 loses."""
    ours, theirs = (np.bincount(own, minlength=4).tolist() for own in sample.pooled(pairs).pairing.outcomes)
    counts: list[tuple[str, str, int, str | None]] = [
        ("wrong_boundary", "spans with other boundaries", ours[BOUNDARY] + theirs[BOUNDARY], "shift"),
        ("wrong_label", "spans with another label", ours[LABEL] + theirs[LABEL], "relabel"),
    ]
    if against_reference:
        counts.append(("missed", "missed spans that the reference has", ours[ALONE], "drop"))
        counts.append(("extra", "extra spans that the reference lacks", theirs[ALONE], "add"))
    else:
        counts.append(("missed", "spans that one coder marks and another misses", ours[ALONE] + theirs[ALONE], "drop"))
    return error_shares(counts)
