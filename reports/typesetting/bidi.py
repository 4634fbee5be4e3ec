"""The direction of each character, by the implicit rules of Unicode's annex 9. Explicit embeddings are ignored."""

import re
from collections.abc import Sequence
from itertools import groupby
from unicodedata import bidirectional

# Each bidi class is written as one character, so that a rule is a regex substitution. Neutrals are `_`.
_CLASSES = {"L": "L", "R": "R", "AL": "A", "EN": "1", "AN": "2", "ES": "+", "ET": "%", "CS": ",", "NSM": "m", "BN": "m"}
_BRACKETS = {")": "(", "]": "[", "}": "{"}
# These count as left-to-right in an English sentence, so that right-to-left names between them don't swap places.
_SEPARATORS = "“”→"
_RTL_CHARACTER = re.compile("[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")


def is_rtl(text: str) -> bool:
    """Return whether most letters run right to left. The first can't decide: English may start with an Arabic name."""
    if "→" in text or not _RTL_CHARACTER.search(text):
        return False
    classes = [bidirectional(character) for character in text]
    return classes.count("R") + classes.count("AL") > classes.count("L")


def levels(text: str, rtl: bool) -> list[int]:
    """Return each character's embedding level. Those at an odd level run from right to left."""
    if not rtl and not _RTL_CHARACTER.search(text):
        return [0] * len(text)
    base = "R" if rtl else "L"
    classes = "".join(
        "L" if character in _SEPARATORS and not rtl else _CLASSES.get(bidirectional(character), "_")
        for character in text
    )
    classes = base + _with_brackets(text, _with_numbers(base + classes)[1:], base) + base

    def resolve_neutrals(run: re.Match[str]) -> str:
        """Give neutrals their neighbours' direction if those agree, and else the base direction (rules N1, N2)."""
        before, after = ("L" if classes[index] == "L" else "R" for index in (run.start() - 1, run.end()))
        return (before if before == after else base) * len(run[0])

    level_of = {"L": 2 if rtl else 0, "R": 1, "1": 2, "2": 2}
    return [level_of[letter] for letter in re.sub("_+", resolve_neutrals, classes)[1:-1]]


def visual_order(run_levels: Sequence[int]) -> list[int]:
    """Return the indexes of runs in the order in which they are shown, from left to right."""
    order = list(range(len(run_levels)))
    # Rule L2: from the highest level down, reverse each sequence of runs that are at that level or higher.
    for level in range(max(run_levels, default=0), 0, -1):
        groups = groupby(order, [run_level >= level for run_level in run_levels].__getitem__)
        order = [index for is_reversed, group in groups for index in list(group)[:: -1 if is_reversed else 1]]
    return order


def _with_numbers(classes: str) -> str:
    """Resolve numbers, their separators and combining marks, by rules W1 to W7."""
    classes = re.sub("([^m])m+", lambda run: run[1] * len(run[0]), classes)
    classes = re.sub("A[^LR]*", lambda run: run[0].replace("1", "2").replace("A", "R"), classes)
    classes = re.sub("(?<=2),(?=2)", "2", re.sub("(?<=1)[+,](?=1)", "1", classes))
    classes = re.sub("[%1]+", lambda run: "1" * len(run[0]) if "1" in run[0] else run[0], classes)
    return re.sub("L[^R]*", lambda run: run[0].replace("1", "L"), re.sub("[+%,]", "_", classes))


def _with_brackets(text: str, classes: str, base: str) -> str:
    """Give both brackets of a pair the same direction, by rule N0."""
    opened: list[int] = []
    pairs = []
    for index, character in enumerate(text):
        if character in _BRACKETS.values():
            opened.append(index)
        elif character in _BRACKETS and (starts := [start for start in opened if text[start] == _BRACKETS[character]]):
            pairs.append((starts[-1], index))
            del opened[opened.index(starts[-1]) :]
    for start, end in sorted(pairs):
        strong = re.sub("[12]", "R", classes)
        if inside := strong[start:end].replace("_", ""):
            direction = base if base in inside else (base + strong[:start]).rstrip("_")[-1]
            classes = classes[:start] + direction + classes[start + 1 : end] + direction + classes[end + 1 :]
    return classes
