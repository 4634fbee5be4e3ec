"""A simulated six-week campaign: five coders sort customer messages by topic."""

import csv
import datetime as dt
import io
from pathlib import Path

import numpy as np

from agree import outputs
from agree.campaign.folder import Folder
from agree.campaign.importing import import_contents
from agree.campaign.planning import Request
from agree.errors import AgreeError
from agree.formats.reading import read_files

TITLE = "Simulated campaign: topics of customer messages"
_FIRST_MONDAY = dt.date(2026, 3, 2)
_ITEMS_A_WEEK = 300
_REFERENCE_A_WEEK = 120
# How hard the task is in each week: the coders learn, and most of all in the last.
_DIFFICULTY = (1.6, 1.2, 0.95, 0.75, 0.72, 0.32)
# How error-prone each coder is.
_CODERS = {"coder-a": 0.8, "coder-b": 0.9, "coder-c": 1.0, "coder-d": 1.05, "coder-e": 1.5}
# Each topic's share, its error rate, the topic it is mistaken for, and what its messages say.
_TOPICS = {
    "delivery": (0.28, 0.09, "complaint", ("Where is my {}?", "The {} was due on Friday.")),
    "billing": (0.22, 0.15, "refund", ("I was charged twice for the {}.", "Please resend the invoice for the {}.")),
    "refund": (0.16, 0.27, "billing", ("I want my money back for the {}.", "I returned the {}; when am I paid?")),
    "account": (0.14, 0.07, "billing", ("I can't log in to register the {}.", "Change the address for my {}.")),
    "complaint": (0.12, 0.42, "delivery", ("The {} came late and scratched.", "Nobody answers me about the {}.")),
    "other": (0.08, 0.33, "complaint", ("Does the {} come in green?", "Thanks for the {}!")),
}
_PRODUCTS = ("kettle", "lamp", "desk", "crêpe pan", "rucksack", "blender", "bookshelf", "headset")
_SETTINGS = f"""\
# A simulated campaign: `agree demo` generated every message and every label in input/.
title = "{TITLE}"
pattern = "{{round}}/{{coder}}.csv"
reference = "gold"

[questions.topic]
labels = [{", ".join(f'"{topic}"' for topic in _TOPICS)}]
"""


def make_demo(path: Path, seed: int) -> Folder:
    """Write the coders' files under `input`, and import them as any others."""
    # Simulated labels must never land in a team's database, whatever the environment says.
    folder = Folder(path, local=True)
    if folder.settings_file.exists() or folder.exists():
        if folder.own_settings().title != TITLE:
            raise AgreeError(f"{path} holds another campaign. Name a new folder for the demo.")
    elif (path / "input").exists() or (path / "report.pdf").exists():
        raise AgreeError(f"{path} already has an input folder or a report.pdf. Name a new folder for the demo.")
    else:
        outputs.write(folder.settings_file, _SETTINGS.encode())
    rng = np.random.default_rng(seed)
    for week, difficulty in enumerate(_DIFFICULTY):
        for coder, rows in _simulate_week(week, difficulty, rng).items():
            table = io.StringIO()
            csv.writer(table).writerows([("id", "text", "topic", "annotated_at"), *rows])
            outputs.write(path / "input" / f"week {week + 1}" / f"{coder}.csv", table.getvalue().encode("utf-8-sig"))
    settings = folder.settings({})
    import_contents(folder, read_files([path / "input"], settings), Request(settings, settings))
    return folder


def _simulate_week(week: int, difficulty: float, rng: np.random.Generator) -> dict[str, list[tuple[str, ...]]]:
    """Three of the five coders get each message. Some messages are hard for all of them."""
    topics = list(_TOPICS)
    monday = dt.datetime.combine(_FIRST_MONDAY + dt.timedelta(weeks=week), dt.time(9))
    files: dict[str, list[tuple[str, ...]]] = {name: [] for name in (*_CODERS, "gold")}
    for number, truth in enumerate(rng.choice(topics, _ITEMS_A_WEEK, p=[own[0] for own in _TOPICS.values()])):
        _, error_rate, rival, wordings = _TOPICS[truth]
        item = (f"m{week * _ITEMS_A_WEEK + number + 1:04}", str(rng.choice(wordings)).format(rng.choice(_PRODUCTS)))
        hardness = rng.gamma(2, 0.5)
        day = monday + dt.timedelta(days=5 * number // _ITEMS_A_WEEK)
        for coder in rng.choice(list(_CODERS), 3, replace=False):
            answer = truth
            if rng.random() < error_rate * difficulty * hardness * _CODERS[coder]:
                answer = rival if rng.random() < 0.7 else rng.choice([t for t in topics if t != truth])
            time = day + dt.timedelta(minutes=int(rng.integers(480)))
            files[coder].append((*item, "" if rng.random() < 0.003 else str(answer), f"{time:%Y-%m-%d %H:%M}"))
        if number < _REFERENCE_A_WEEK:
            files["gold"].append((*item, str(truth), ""))
    return files
