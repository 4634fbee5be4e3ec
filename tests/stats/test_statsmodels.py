"""statsmodels takes over a second to import, which the weekly commands must not pay."""

import subprocess
import sys

import numpy as np
import pytest

from agree.stats.corrections import holm, statsmodels_holm
from tests.helpers import csv_text

ANSWERS = {"A": "xyz" * 20, "B": "xyz" * 19 + "yyy", "C": "xyz" * 12 + "x" * 24, "gold": "xyz" * 19 + "xyy"}


def packages_loaded_by(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "agree", *command.split()]
    process = subprocess.run(arguments, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip().split(".")[0] for line in process.stderr.splitlines()}


@pytest.fixture(autouse=True)
def two_rounds(write):
    header, *rows = csv_text(ANSWERS).splitlines()
    write("a.csv", "\n".join([f"{header},round", *(f"{row},week{week}" for week in (1, 2) for row in rows)]))


@pytest.mark.parametrize("command", ["score", "coders", "report"])
def test_the_weekly_commands_load_no_statsmodels(command):
    assert "statsmodels" not in packages_loaded_by(f"{command} a.csv --reference gold")


@pytest.mark.parametrize("sides", ["--coders A B --round week1", "--rounds week1 week2"])
def test_comparing_loads_it(sides):
    assert "statsmodels" in packages_loaded_by(f"compare a.csv {sides} --reference gold")


@pytest.mark.parametrize("tests", [0, 1, 2, 30])
def test_both_versions_of_holm_are_equal(tests):
    p_values = (np.random.default_rng(tests).integers(1, 20, tests) ** 2 / 999).tolist()
    assert statsmodels_holm(p_values) == holm(p_values)
