"""A study in which nobody is named. It is renamed before it is analysed, so no result can hold a name."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from agree.core.columns import distinct, rename
from agree.core.notices import Notice, summarise
from agree.core.settings import TABLE_OPTIONS, Settings
from agree.core.study import Coder, Study

_NOUNS = {"coder": "Coder", "reference": "Reference", "adjudication": "Adjudicator", "model": "Model"}
# Names of columns, tiers, sheets and files are often those of coders.
_REVEALING = {*TABLE_OPTIONS, "tier"}


def _aliases(nouns: Mapping[str, str], kept: str | None, seed: int) -> dict[str, str]:
    """Numbered in an order that says nothing about the names, and that a reader who knows only some can't work out."""
    secret, numbers, aliases = "\n".join([str(seed), *sorted(nouns)]), Counter[str](), dict[str, str]()
    taken = {name.casefold() for name in nouns}
    for name in sorted(nouns.keys() - {kept}, key=lambda name: hashlib.sha256(f"{secret}\n{name}".encode()).digest()):
        # An alias that is also somebody's name would point at the wrong person.
        while name not in aliases or aliases[name].casefold() in taken:
            numbers[nouns[name]] += 1
            aliases[name] = f"{nouns[name]} {numbers[nouns[name]]}"
    return aliases


def _unnamed(notices: tuple[Notice, ...]) -> tuple[Notice, ...]:
    """Places are files and cells, and a reason may quote any of those."""
    return tuple(
        Notice(
            re.sub(r"(?<!\w)'.*?'(?!\w)|\([^()]*, (line|row|record) \d.*\)", "…", reason),
            place="not shown" * bool(places),
            count=count,
        )
        for reason, count, places in summarise(notices)
    )


def anonymous(study: Study, settings: Settings, kept: str | None = None) -> tuple[Study, Settings]:
    """Coders, teams and files get numbers. One coder's name may be `kept`."""
    coders = _aliases({name: _NOUNS[own.role] for name, own in study.coders.items()}, kept, settings.seed)
    teams = _aliases({own.team: "Team" for own in study.coders.values() if own.team}, None, settings.seed)
    files = _aliases(dict.fromkeys(distinct(study.judgments["file"]), "file"), None, settings.seed)
    people = [Coder(coders.get(name, name), own.role, teams.get(own.team or "")) for name, own in study.coders.items()]
    rows = study.judgments
    study = replace(
        study,
        judgments=rows.with_columns(rename(rows["coder"], coders), rename(rows["file"], files)),
        coders={own.name: own for own in people},
        guidelines=tuple(replace(own, note=None) for own in study.guidelines),
        checksums={},
        notices=_unnamed(study.notices),
        options={name: own for name, own in study.options.items() if name not in (*_REVEALING, "questions")},
    )
    plain = {name: Settings.model_fields[name].default for name in _REVEALING}
    questions = {name: own.model_copy(update={"tier": ()}) for name, own in settings.questions.items()}
    return study, settings.overridden(
        **plain | {"reference": coders.get(settings.reference or ""), "questions": questions}
    )
