"""Small simulated coders' files of each task, and the commands that build a campaign of them."""

import csv
import json
import random
from pathlib import Path

CODERS = ("ana", "ben", "cyd")
LABELS = {
    "labels": ("bill", "ship", "other"),
    "segments": ("1", "2"),
    "dependencies": ("nsubj", "obj", "nmod"),
    "spans": ("PER", "LOC"),
}
# What the last label is called under the second guideline version, which begins with round 3.
RENAMED = {"labels": "misc", "segments": "3", "dependencies": "obl", "spans": "PLACE"}
READING_FLAGS = {
    "labels": "--pattern {coder}.csv",
    "segments": "--pattern {coder}.csv --task segments",
    "dependencies": "--pattern {coder}.conllu",
    "spans": "--pattern {coder}/{document}.ann",
}
WORDS = ("Ada", "met", "Zoë")
DOCUMENTS = ("a", "b", "c")


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_labels(path, documents):
    rows = [
        f"{name}-{number},Message {name}-{number},{label or ''}\n"
        for name, answers in documents.items()
        for number, label in enumerate(answers, 1)
    ]
    write_text(path.with_suffix(".csv"), "item,text,label\n" + "".join(rows))


def write_segments(path, documents):
    """An answer is the type of boundary after a word. Without one, the boundary comes a word late."""
    rows = []
    for name, answers in documents.items():
        for label in answers[:2]:
            rows += [f"{name},so,{label or 0}\n", f"{name},then,{0 if label else 1}\n"]
        rows.append(f"{name},done,0\n")
    write_text(path.with_suffix(".csv"), "document,word,boundary\n" + "".join(rows))


def write_trees(path, documents):
    """An answer is a word's relation to the word before it. Without one, the word hangs on the root."""
    lines = []
    for name, answers in documents.items():
        lines += [f"# sent_id = {name}", f"1\t{name}\t_\tVERB\t_\t_\t0\troot\t_\t_"]
        for position, (word, label) in enumerate(zip(WORDS, answers, strict=True), 2):
            head, relation = (position - 1, label) if label else (1, "nsubj")
            lines.append(f"{position}\t{word}\t{word.lower()}\tNOUN\t_\tCase=Nom\t{head}\t{relation}\t_\t_")
        lines.append("")
    write_text(path.with_suffix(".conllu"), "\n".join(lines) + "\n")


def write_spans(path, documents):
    """An answer is a word's label. Without one, the span is a character short."""
    for name, answers in documents.items():
        text, lines = " ".join([*WORDS, name]), []
        for number, (word, label) in enumerate(zip(WORDS, answers, strict=True), 1):
            start = text.index(word)
            end = start + len(word) - (label is None)
            lines.append(f"T{number}\t{label or 'PER'} {start} {end}\t{text[start:end]}\n")
        write_text(path / f"{name}.txt", text)
        write_text(path / f"{name}.ann", "".join(lines))


WRITERS = {"labels": write_labels, "segments": write_segments, "dependencies": write_trees, "spans": write_spans}


def simulate_round(task, number, folder, coders):
    labels = [*LABELS[task][:-1], RENAMED[task]] if number == 3 else LABELS[task]
    for coder in coders:
        # One seed gives every coder the same truth, and another gives each their errors.
        truth, errors = random.Random(number), random.Random(f"{folder} {coder}")
        error_rate = 0 if coder == "gold" else 0.5
        documents = {}
        for document in DOCUMENTS:
            right = truth.choices(labels, k=3)
            given = [errors.choice([*labels, None]) if errors.random() < error_rate else label for label in right]
            documents[f"{document}{number}"] = given
        WRITERS[task](Path(folder, coder), documents)


def build_campaign(task, run):
    """In the current folder: three rounds, a reference, teams, two guideline versions, a correction, a decision."""
    for number in (1, 2, 3):
        simulate_round(task, number, f"round{number}", [*CODERS, "gold"] if number == 3 else CODERS)
    simulate_round(task, 3, "correction", ["ana"])
    first, last = LABELS[task][0], LABELS[task][-1]
    write_text(Path("v1.md"), f"# Guide\n\n## {first}\n\nUse it when it fits.\n")
    write_text(Path("v2.md"), f"# Guide\n\n## {first}\n\nUse it when it fits. Prefer it in doubt.\n")

    run("guideline add v1 v1.md --date 2026-03-01")
    run(f"import round1 --round 1 --date 2026-03-02 {READING_FLAGS[task]}")
    run("import round2 --round 2 --date 2026-03-09")
    run(f"guideline add v2 v2.md --date 2026-03-15 --note 'A rule for doubt.' --rename {last}={RENAMED[task]}")
    run("import round3 --round 3 --date 2026-03-16 --reference gold")
    assert json.loads(run("import correction --round 3 --json"))["replaced"]
    for coder, team in zip(CODERS, ("north", "north", "south"), strict=True):
        run(f"coder set {coder} --team {team}")

    run("disagreements -o sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
        worst = next(csv.DictReader(sheet))
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows([worst, (worst | {"decision": "cyd"}).values()])
    run("import sheet.csv")
