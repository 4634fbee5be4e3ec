"""γ beside pygamma-agreement, on simulated data: python benchmarks/gamma_speed.py PYTHON_WITH_PYGAMMA

Both sides align the units and 30 random annotations. Times are CPU times without imports and compilation.
Exits with 1 if the requirement is missed or the observed disorders differ.
"""

import json
import subprocess
import sys
import time

import numpy as np

from agree.tasks.spans.measures.alignment import align
from agree.tasks.spans.measures.chance import expected_disorder
from agree.tasks.spans.measures.continua import Continua

CODERS = 3
UNITS = 200
LABELS = 4
REQUIRED = 20
PEER = """
import json, sys, time
import numpy as np
from pyannote.core import Segment
from pygamma_agreement import CombinedCategoricalDissimilarity, Continuum

def continuum(rows):
    made = Continuum()
    for coder, start, end, label in rows:
        made.add(str(coder), Segment(start, end), str(label))
    return made

rows = json.load(sys.stdin)
np.random.seed(0)
default = CombinedCategoricalDissimilarity()
continuum(rows[::40]).compute_gamma(default, n_samples=2)
whole = continuum(rows)
began = time.process_time()
result = whole.compute_gamma(default)
print(json.dumps([time.process_time() - began, float(result.observed_disorder), float(result.gamma)]))
"""


def simulate(units):
    """Rows of coder, start, end and label. Each coder moves every boundary, and decides anew on one label in five."""
    rng = np.random.default_rng(0)
    length = rng.integers(100, 500, units)
    end = np.cumsum(length + rng.integers(50, 300, units))
    label = rng.integers(LABELS, size=units)
    rows = []
    for coder in range(CODERS):
        moved = np.stack([end - length, end]) + rng.integers(-25, 26, (2, units))
        own = np.where(rng.random(units) < 0.8, label, rng.integers(LABELS, size=units))
        rows.append(np.column_stack([np.full(units, coder), *moved, own]))
    return np.concatenate(rows)


def measured(rows):
    """The time taken, the observed disorder and γ."""
    began = time.process_time()
    document = np.zeros(len(rows), np.intp)
    continua = Continua(rows[:, 2].max(keepdims=True), np.array([CODERS]), np.array([0]), document, *rows.T)
    observed = align(continua).cost.sum() / (len(rows) / CODERS)
    gamma = 1 - observed / expected_disorder(continua, 0)[0]
    return time.process_time() - began, observed, gamma


def main():
    if len(sys.argv) != 2:
        return __doc__
    rows = simulate(UNITS)
    measured(simulate(5))
    ours = measured(rows)
    peer = subprocess.run([sys.argv[1], "-c", PEER], input=json.dumps(rows.tolist()), capture_output=True, text=True)
    if peer.returncode:
        return peer.stderr
    theirs = json.loads(peer.stdout.splitlines()[-1])
    for name, (seconds, observed, gamma) in {"agree": ours, "pygamma-agreement": theirs}.items():
        print(f"{name}: {seconds:.2f} s, observed disorder {observed:.6f}, γ {gamma:.3f}")
    print(f"{CODERS} coders × {UNITS} units: {theirs[0] / ours[0]:.0f}× faster (required: {REQUIRED}×)")
    return 0 if theirs[0] / ours[0] >= REQUIRED and abs(ours[1] - theirs[1]) < 2e-5 else 1


if __name__ == "__main__":
    sys.exit(main())
