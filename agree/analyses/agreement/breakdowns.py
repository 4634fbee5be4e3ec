"""The parts that `--by` cuts a sample into."""

from collections.abc import Iterator

import polars as pl

from agree.analyses.common.panel import panel
from agree.analyses.common.samples import RoundSample
from agree.core.columns import codes, distinct
from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.core.study import Study
from agree.core.text import counted, natural_key
from agree.tasks.common.sample import Sample

_PERIODS = {"week": "%G-W%V", "month": "%Y-%m"}
_REMEDIES = {
    "document": "documents: name them with --document-col, or with {document} in --pattern",
    "team": "teams: name them with --team-col, with {team} in --pattern, or with `agree coder set`",
    "week": "timestamps: name their column with --date-col",
    "month": "timestamps: name their column with --date-col",
}


def check_available(study: Study, by: str) -> None:
    if by == "team":
        available = any(coder.team for coder in study.coders.values())
    elif by == "document":
        available = any(distinct(study.judgments["document"]))
    else:
        available = study.judgments["time"].is_not_null().any()
    if not available:
        raise AgreeError(f"--by {by} needs {_REMEDIES[by]}.")


def _keys(sample: Sample, by: str) -> pl.Series:
    """Return each unit's document or period. A unit's period is that of its last annotation, for all its coders."""
    table = sample.units.table
    keys = table["document"].cast(pl.String) if by == "document" else table["time"].dt.strftime(_PERIODS[by])
    return keys.fill_null("").cast(pl.Categorical)


def parts(current: RoundSample, by: str, settings: Settings) -> Iterator[tuple[str, RoundSample]]:
    """Yield each part with its name."""
    sample, study = current.sample, current.sample.study
    if by == "team":
        teams = {study.coders[name].team or "" for name in sample.coders}
        for team in sorted(teams - {""}, key=natural_key):
            members = [name for name in sample.coders if study.coders[name].team == team]
            yield team, RoundSample(current.round, sample, panel(study, sample, settings, members))
        return
    keys = _keys(sample, by)
    names = sorted(distinct(keys), key=natural_key)
    for name, part in zip(names, sample.split(codes(keys, names), len(names)), strict=False):
        if name:
            yield name, RoundSample(current.round, part, panel(study, part, settings))


def left_out(sample: Sample, by: str) -> str | None:
    """Say how much belongs to no part, if anything does."""
    if by == "team":
        coders = [sample.study.coders[name] for name in sample.coders]
        number, noun = sum(coder.role == "coder" and not coder.team for coder in coders), "coder"
    else:
        number, noun = sample.units.amount((_keys(sample, by) == "").arg_true().to_numpy()), sample.units.noun
    return f"{counted(number, noun)} with no {by} count only in the overall rows" if number else None
