"""Simulated trees, and files that hold them."""

import numpy as np

import agree

SIDES = ("gold", "system")
RELATIONS = ["nsubj", "obj", "nmod", "nmod:poss", "det", "case", "aux:pass", "punct", "amod", "conj", "cc"]


def word(form, head, deprel, lemma="_", upos="_", xpos="_", feats="_"):
    return {"form": form, "lemma": lemma, "upos": upos, "xpos": xpos, "feats": feats, "head": head, "deprel": deprel}


def tree(text):
    """From `The/2/det dog/0/root`, with perhaps a tag and features after the relation."""
    parts = [token.split("/") for token in text.split()]
    return [
        word(form, int(head), deprel, form.lower(), *(more[:1] * 2 + more[1:])) for form, head, deprel, *more in parts
    ]


def conllu(trees, comments=None):
    """A word may have `token`: the form of the multiword token that starts there, and its number of words."""
    lines = []
    for number, words in enumerate(trees):
        lines += (comments or {}).get(number, [])
        for position, entry in enumerate(tree(words) if isinstance(words, str) else words, 1):
            if "token" in entry:
                lines.append(f"{position}-{position + entry['token'][1] - 1}\t{entry['token'][0]}" + "\t_" * 8)
            lines.append("\t".join(map(str, [position, *list(entry.values())[:7], "_", "_"])))
        lines.append("")
    return "\n".join([*lines, ""])


def random_tree(rng, forms):
    order, words = rng.permutation(len(forms)) + 1, {}
    for index, position in enumerate(order):
        feats = rng.choice(["_", "Case=Nom|Number=Sing", "Number=Sing|Case=Nom", "Case=Nom|Typo=Yes", "Case=Nom"])
        head, deprel = (int(rng.choice(order[:index])), rng.choice(RELATIONS)) if index else (0, "root")
        words[position] = word(
            forms[position - 1], head, deprel, rng.choice(["_", "a", "b"]), rng.choice(["N", "V"]), "x", feats
        )
    return [words[position] for position in sorted(words)]


def noisy(rng, words, rate):
    """Some relations, tags and lemmas anew, and some words hung on their grandparents."""
    other = random_tree(rng, [entry["form"] for entry in words])
    copy = [
        entry | {key: new[key] for key in ("lemma", "upos", "feats", "deprel") if rng.random() < rate}
        for entry, new in zip(words, other, strict=True)
    ]
    for entry in copy:
        if entry["head"] and words[entry["head"] - 1]["head"] and rng.random() < rate:
            entry["head"] = words[entry["head"] - 1]["head"]
    return copy


def simulated(seed, sentences=30, rates=(0, 0.2), longest=12):
    """Each coder's trees of the same sentences."""
    rng = np.random.default_rng(seed)
    truth = [
        random_tree(rng, [f"w{n}" for n in rng.integers(99, size=rng.integers(1, longest))]) for _ in range(sentences)
    ]
    return [[noisy(rng, words, rate) for words in truth] for rate in rates]


def evaluated(write, gold, system, **options):
    return agree.evald(write("gold.conllu", conllu(gold)), write("system.conllu", conllu(system)), **options)


def value(results, measure, label=None):
    return results.get(measure, coders=SIDES, label=label).value
