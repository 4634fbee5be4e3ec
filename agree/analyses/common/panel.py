"""Who takes part in a sample, in which role, and which pairs are worth listing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from agree.analyses.common.selection import with_role
from agree.core.counts import overlaps
from agree.core.settings import Settings
from agree.core.study import Study
from agree.core.text import counted
from agree.tasks.common.sample import Pairs, Sample

CROWD = 30
CROWD_OVERLAP = 20
MOST_PAIRS = 5_000


@dataclass(frozen=True)
class Panel:
    coders: Sequence[str]
    references: Sequence[str]
    pairs: Pairs
    reference_pairs: Pairs
    # Says how many pairs are counted and not listed, if any.
    unlisted: str | None

    def pairs_with(self, reference: str | None) -> Pairs:
        """Return the pairs of this reference and a coder, or with None the pairs of coders."""
        return [pair for pair in self.reference_pairs if pair[0] == reference] if reference else self.pairs


def panel(study: Study, sample: Sample, settings: Settings, among: Sequence[str] | None = None) -> Panel:
    """Choose the pairs to list. Only coders enter agreement; against a reference, models are scored too."""
    included = set(sample.coders if among is None else among)
    coders = [name for name in with_role(study, sample, "coder") if name in included]
    coders_and_models = [name for name in with_role(study, sample, "coder", "model") if name in included]
    references = with_role(study, sample, "reference")
    least = settings.min_overlap
    if least is None:
        least = CROWD_OVERLAP if len(coders) > CROWD else 0
    pairs, least_in_pair = _overlapping(sample, coders, coders, least)
    reference_pairs, _ = _overlapping(sample, references, coders_and_models, least)
    omitted = len(coders) * (len(coders) - 1) // 2 - len(pairs)
    omitted_against = len(references) * len(coders_and_models) - len(reference_pairs)
    parts = []
    if omitted and not pairs and least_in_pair > max(least, 1):
        parts.append(f"all {omitted:,} pairs of coders, as more than {MOST_PAIRS:,} share equally much")
    elif omitted:
        too_little = f"fewer than {least_in_pair:,} shared {sample.units.noun}s"
        parts.append(f"{counted(omitted, 'pair')} of coders with {too_little}")
    if omitted_against:
        parts.append(f"{counted(omitted_against, 'coder')} with fewer than {least:,} in the reference")
    unlisted = f"counted but not listed: {' and '.join(parts)} (see --min-overlap)" if parts else None
    return Panel(coders, references, pairs, reference_pairs, unlisted)


def _overlapping(sample: Sample, firsts: Sequence[str], seconds: Sequence[str], least: int) -> tuple[Pairs, int]:
    """Return the pairs that share at least `least` units, and `least`, raised until at most `MOST_PAIRS` remain."""
    within = firsts is seconds
    if least == 0 and len(firsts) * len(seconds) <= (2 if within else 1) * MOST_PAIRS:
        return [(a, b) for a in firsts for b in seconds if not within or a < b], 0
    index_of = {name: index for index, name in enumerate(sample.coders)}
    rows = [sample.coverage[np.array([index_of[name] for name in side], np.intp)] for side in (firsts, seconds)]
    least = max(least, 1)
    # A column for each pair: its first coder, its second, and how much they share.
    listed = np.zeros((3, 0), np.intp)
    for start, shared in overlaps(sparse.csr_array(rows[0] * sample.assignment_sizes), rows[1]):
        # Within one list of coders, the upper triangle has each pair once.
        a, b = np.nonzero(np.triu(shared >= least, start + 1) if within else shared >= least)
        listed = np.hstack([listed, [a + start, b, shared[a, b].astype(np.intp)]])
        if listed.shape[1] > MOST_PAIRS:
            least = int(np.sort(listed[2])[-MOST_PAIRS - 1]) + 1
            listed = listed[:, listed[2] >= least]
    return sorted((firsts[a], seconds[b]) for a, b in listed[:2].T), least
