"""A simulated six-week campaign: five coders sort customer messages by topic.

One coder differs, one guideline change does nothing, and one helps.
"""

import csv
import datetime as dt
import io
from pathlib import Path

import numpy as np

from agree.campaign.editing import set_round
from agree.campaign.folder import Folder
from agree.campaign.guidelines import add_guideline
from agree.campaign.import_plan import Request
from agree.campaign.importing import import_contents
from agree.campaign.label_notes import LabelRequest
from agree.core import outputs
from agree.core.errors import AgreeError
from agree.core.text import listing
from agree.reading.files import read_files

TITLE = "Simulated campaign: topics of customer messages"
_FIRST_MONDAY = dt.date(2026, 3, 2)
_ITEMS_A_WEEK = 500
_REFERENCE_A_WEEK = 120
# How hard the task is in each week: the coders learn.
_DIFFICULTY = (1.15, 1.05, 0.98, 0.93, 0.89, 0.86)
# How error-prone each coder is.
_CODERS = {"coder-a": 0.85, "coder-b": 0.95, "coder-c": 1.0, "coder-d": 1.05, "coder-e": 1.0}
# One coder files many messages on delivery and accounts under another topic.
_ODD_CODER, _HABIT, _HABIT_RATE = "coder-e", {"delivery": "other", "account": "other"}, 0.4
# Each guideline version's first week, the topics whose rules it rewrites, and what is left of their errors.
_VERSIONS = {"v1": (0, (), 1.0), "v2": (2, ("account",), 1.0), "v3": (4, ("billing", "refund"), 0.12)}
_RULES = {
    "account": "Logins, passwords and addresses are account matters.",
    "billing": "It is billing until the customer asks for money back.",
    "refund": "Any request for money back is a refund, whatever led to it.",
}
# Each topic's share, its error rate, the topic it is mistaken for, and what its messages say.
_TOPICS = {
    "delivery": (0.28, 0.07, "complaint", ("Where is my {}?", "The {} was due on Friday.")),
    "billing": (0.22, 0.26, "refund", ("I was charged twice for the {}.", "Please resend the invoice for the {}.")),
    "refund": (0.16, 0.34, "billing", ("I want my money back for the {}.", "I returned the {}; when am I paid?")),
    "account": (0.14, 0.1, "other", ("I can't log in to register the {}.", "Change the address for my {}.")),
    "complaint": (0.12, 0.24, "delivery", ("The {} came late and scratched.", "Nobody answers me about the {}.")),
    "other": (0.08, 0.16, "complaint", ("Does the {} come in green?", "Thanks for the {}!")),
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
    elif any((path / name).exists() for name in ("input", "guidelines", "report.pdf")):
        raise AgreeError(
            f"{path} already has an input folder, a guidelines folder or a report.pdf. Name a new folder for the demo."
        )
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
    rewritten: list[str] = []
    for name, (first_week, topics, _) in _VERSIONS.items():
        rewritten += topics
        outputs.write(file := path / "guidelines" / f"{name}.md", _guideline(rewritten).encode())
        day, note = (
            _FIRST_MONDAY + dt.timedelta(weeks=first_week),
            f"New rules for {listing(topics)}." if topics else None,
        )
        add_guideline(folder, name, file, day, note, LabelRequest((), (), (), ()))
        for week in range(first_week, len(_DIFFICULTY)):
            set_round(folder, f"week {week + 1}", None, name, None)
    return folder


def _guideline(rewritten: list[str]) -> str:
    sections = [
        f"## {topic}\n\nFor example: “{own[3][0].format('lamp')}”"
        + (f"\n\n{_RULES[topic]}" if topic in rewritten else "")
        for topic, own in _TOPICS.items()
    ]
    return "\n\n".join(["# A simulated guideline", "Give each message one topic.", *sections]) + "\n"


def _simulate_week(week: int, difficulty: float, rng: np.random.Generator) -> dict[str, list[tuple[str, ...]]]:
    """Three of the five coders get each message. Some messages are hard for all of them."""
    topics = list(_TOPICS)
    monday = dt.datetime.combine(_FIRST_MONDAY + dt.timedelta(weeks=week), dt.time(9))
    files: dict[str, list[tuple[str, ...]]] = {name: [] for name in (*_CODERS, "gold")}
    for number, truth in enumerate(rng.choice(topics, _ITEMS_A_WEEK, p=[own[0] for own in _TOPICS.values()])):
        _, error_rate, rival, wordings = _TOPICS[truth]
        item = (f"m{week * _ITEMS_A_WEEK + number + 1:04}", str(rng.choice(wordings)).format(rng.choice(_PRODUCTS)))
        hardness = rng.gamma(2, 0.5)
        for first_week, rewritten, left in _VERSIONS.values():
            hardness *= left if week >= first_week and truth in rewritten else 1
        day = monday + dt.timedelta(days=5 * number // _ITEMS_A_WEEK)
        for coder in rng.choice(list(_CODERS), 3, replace=False):
            answer = truth
            if rng.random() < error_rate * difficulty * hardness * _CODERS[coder]:
                answer = rival if rng.random() < 0.7 else rng.choice([t for t in topics if t != truth])
            if coder == _ODD_CODER and rng.random() < _HABIT_RATE:
                answer = _HABIT.get(truth, answer)
            time = day + dt.timedelta(minutes=int(rng.integers(480)))
            files[coder].append((*item, "" if rng.random() < 0.003 else str(answer), f"{time:%Y-%m-%d %H:%M}"))
        if number < _REFERENCE_A_WEEK:
            files["gold"].append((*item, str(truth), ""))
    return files
