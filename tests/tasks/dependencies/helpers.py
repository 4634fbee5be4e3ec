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
        for position, own in enumerate(tree(words) if isinstance(words, str) else words, 1):
            if "token" in own:
                lines.append(f"{position}-{position + own['token'][1] - 1}\t{own['token'][0]}" + "\t_" * 8)
            lines.append("\t".join(map(str, [position, *list(own.values())[:7], "_", "_"])))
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
    other = random_tree(rng, [own["form"] for own in words])
    copy = [
        own | {key: new[key] for key in ("lemma", "upos", "feats", "deprel") if rng.random() < rate}
        for own, new in zip(words, other, strict=True)
    ]
    for own in copy:
        if own["head"] and words[own["head"] - 1]["head"] and rng.random() < rate:
            own["head"] = words[own["head"] - 1]["head"]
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
