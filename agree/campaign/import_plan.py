"""Decide what an import adds, replaces and refuses, before anything is written."""

import datetime as dt
from dataclasses import dataclass, replace
from itertools import takewhile

import polars as pl

from agree.campaign.loading import Stored
from agree.core.columns import distinct, rename
from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.core.study import FURTHER_COLUMNS, SUBMISSION, Coder, Question, Round, Study, require, stacked
from agree.core.text import counted, natural_key, quote, quoted
from agree.history.repeats import deletion_notes, matching, repeat_note, without_repeats
from agree.reading.identity import check_across_rounds

_AS_WRITTEN = ["round", "question", "written_coder", "document"]
_CONTENT = ["item", "label", "skipped", "time", "text", "tool_id"]


@dataclass
class Plan:
    incoming: Study
    # The judgments to store, with `written_coder`: the name in the file, before aliases.
    fresh: pl.DataFrame
    replaced: pl.DataFrame
    unchanged: int
    # The campaign as it will be.
    merged: Study
    # Only what is new or differs.
    coders: list[Coder]
    questions: list[Question]
    rounds: list[Round]
    label_sets: dict[tuple[str | None, str], tuple[str, ...]]
    decisions: pl.DataFrame
    notes: list[str]

    @property
    def changes_anything(self) -> bool:
        facts = self.coders or self.questions or self.rounds or self.label_sets
        return bool(self.fresh.height or self.decisions.height or facts)


@dataclass(frozen=True)
class Request:
    settings: Settings
    # The campaign's own file, without this call's flags.
    remembered: Settings
    date: dt.date | None = None
    guideline: str | None = None


def make_plan(incoming: Study, stored: Stored, request: Request) -> Plan:
    before, notes = stored.study, list[str]()
    incoming = _selected_round(incoming, request.settings.round, notes)
    rows = incoming.judgments.with_columns(rename(incoming.judgments["coder"], stored.aliases), written_coder="coder")
    new_rounds = sorted(incoming.rounds.keys() - before.rounds.keys(), key=natural_key)
    order, brought = [*before.round_order, *new_rounds], rows
    rows = without_repeats(rows, before.judgments, order)
    if repeated := brought.height - rows.height:
        earlier = list(takewhile(lambda name: name not in incoming.rounds, order))
        notes += [
            repeat_note(repeated),
            *deletion_notes(brought, before.judgments.filter(pl.col("round").is_in(earlier))),
        ]
    rows = _without_blank_corrections(rows, before, notes)
    fresh, replaced, untouched = _sorted_out(rows, before.judgments.hstack(stored.origins))
    supplied = incoming.with_judgments(rows.with_columns(coder="written_coder"))
    coders = _coders(supplied, stored, request.settings, notes)
    questions = _questions(supplied, before, untouched, request)
    rounds = _rounds(supplied, before, untouched, request, notes)
    label_sets = _label_sets(supplied, before, untouched, notes)
    merged = Study(
        judgments=stacked([untouched, rows]),
        questions={**before.questions, **{own.name: own for own in questions}},
        coders={**before.coders, **{own.name: own for own in coders}},
        rounds={**before.rounds, **{own.name: own for own in rounds}},
        label_sets={**before.label_sets, **label_sets},
    )
    if before.questions and (new := sorted(supplied.questions.keys() - before.questions.keys())):
        notes.append(
            f"New questions: {quoted(new)}, beside {quoted(before.questions, 5)}. A question is named by its column."
        )
    if before.rounds:
        check_across_rounds(merged)
    notes += [*_dropped_items(replaced, fresh), *_recurring_ids(fresh, merged)]
    decisions = (
        incoming.with_judgments(incoming.judgments).decisions if incoming.decisions.height else incoming.decisions
    )
    decisions = decisions.join(before.decisions, on=decisions.columns, how="anti", maintain_order="left")
    return Plan(
        incoming,
        fresh,
        replaced,
        rows.height - fresh.height,
        merged,
        coders,
        questions,
        rounds,
        label_sets,
        decisions,
        notes,
    )


def _selected_round(incoming: Study, name: str | None, notes: list[str]) -> Study:
    kept = incoming.selecting(name)
    if others := incoming.judgments.height - kept.judgments.height:
        notes.append(f"Left out {counted(others, 'judgment')} of rounds other than {quote(name or '')}.")
    return kept


def _without_blank_corrections(rows: pl.DataFrame, before: Study, notes: list[str]) -> pl.DataFrame:
    """A column left empty supplies nothing, so it replaces nothing."""
    if before.judgments.is_empty() or not rows["skipped"].any():
        return rows
    blank = rows.group_by(SUBMISSION).agg(pl.col("skipped").all()).filter("skipped")
    spared = matching(before.judgments.filter(~pl.col("skipped")), blank, SUBMISSION)
    if spared.height:
        notes.append(
            f"Kept {counted(spared.height, 'judgment')} of {quoted(distinct(spared['coder']), 5)}, whose new "
            "answers are all empty."
        )
    return matching(rows, spared, SUBMISSION, keep=False)


def _sorted_out(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The rows to store, the stored ones that they replace, and the stored ones that the import doesn't bring.

    Work under a coder's other name is replaced only if it is on some of the same items.
    """
    in_reach = pl.col("round").is_in(rows["round"].unique().implode(), nulls_equal=True)
    elsewhere, stored = stored.filter(~in_reach), stored.filter(in_reach)
    if stored.is_empty():
        return rows, stored, elsewhere
    for keys in (SUBMISSION, _AS_WRITTEN):
        same = _unchanged(rows, stored, keys)
        rows, stored = matching(rows, same, keys, keep=False), matching(stored, same, keys, keep=False)
    old = pl.concat([matching(stored, rows, _AS_WRITTEN), matching(stored, rows, [*SUBMISSION, "item"])])
    untouched = pl.concat([elsewhere, matching(stored, old, ["submission_id"], keep=False)])
    return rows, matching(stored, old, ["submission_id"]), untouched


def _unchanged(rows: pl.DataFrame, stored: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The submissions that are stored already, whatever their file was called and however it was ordered."""
    stored = matching(stored, rows, keys)
    columns = [*_CONTENT, *(name for name in FURTHER_COLUMNS if name in rows and name in stored)]

    def digests(judgments: pl.DataFrame) -> pl.DataFrame:
        content = pl.struct(pl.col(columns).cast(pl.String)).hash().cast(pl.Int128)
        return judgments.group_by(keys).agg(pl.len(), digest=content.sum())

    return digests(matching(rows, stored, keys)).join(digests(stored), on=[*keys, "len", "digest"], nulls_equal=True)


def _coders(incoming: Study, stored: Stored, settings: Settings, notes: list[str]) -> list[Coder]:
    """Files fill in what isn't known about a coder, and never undo a `coder set`."""
    changed = []
    for name, coder in incoming.coders.items():
        known = stored.study.coders.get(stored.aliases.get(name, name))
        if known is None:
            changed.append(coder)
            continue
        if known.team and coder.team and known.team != coder.team:
            notes.append(
                f"{quote(name)} stays in team {quote(known.team)}, not {quote(coder.team)}; see `agree coder set`."
            )
        role = "reference" if name == settings.reference else known.role
        if (updated := replace(known, role=role, team=known.team or coder.team)) != known:
            changed.append(updated)
    return changed


def _questions(incoming: Study, before: Study, untouched: pl.DataFrame, request: Request) -> list[Question]:
    changed = [own for name, own in incoming.questions.items() if own != before.questions.get(name)]
    for own in changed:
        if own.name in before.questions and own.task != before.questions[own.name].task:
            raise AgreeError(
                f"{quote(own.name)} is stored as {before.questions[own.name].task}, and this import reads it as "
                f"{own.task}. Give the question another name."
            )
        if own.name in before.questions and (untouched["question"] == own.name).any():
            scale = request.remembered.for_question(own.name).scale or before.questions[own.name].scale
            # A tool's question shows that it takes several answers only when somebody gives several.
            widened = (scale, own.scale) == ("nominal", "set") and not request.settings.for_question(own.name).scale
            if scale != own.scale and not widened:
                raise AgreeError(
                    f"{quote(own.name)} is stored on the {scale} scale, and this import reads it as {own.scale}. "
                    "To change the scale of all its rounds, set it in agree.toml first."
                )
    return changed


def _rounds(incoming: Study, before: Study, untouched: pl.DataFrame, request: Request, notes: list[str]) -> list[Round]:
    if request.date and len(incoming.rounds) != 1:
        raise AgreeError(
            f"--date needs exactly one round, and the files hold {quoted(incoming.rounds)}. Use `agree round set`."
        )
    versions = [guideline.name for guideline in before.guidelines]
    if request.guideline:
        require("guideline", request.guideline, versions)
    changed = []
    for name, own in incoming.rounds.items():
        known = before.rounds.get(name)
        if known is None:
            guideline = request.guideline or own.guideline or (versions[-1] if versions else None)
            changed.append(replace(own, date=request.date or own.date, guideline=guideline))
            continue
        if own.redo and not known.redo:
            raise AgreeError(f"Annotations that were done again would replace round {quote(name)}. Name a new --round.")
        if request.guideline and request.guideline != known.guideline:
            notes.append(f"Round {quote(name)} keeps the guideline of its first import; `agree round set` changes it.")
        by_row = [scope == "row" for scope in (own.item_scope, known.item_scope)]
        if by_row[0] != by_row[1] and (others := untouched.filter(pl.col("round") == name)).height:
            files = [incoming.judgments.filter(pl.col("round") == name)["file"][0], others["file"][0]]
            raise AgreeError(
                f"{files[by_row[0]]} has an item column and {files[by_row[1]]} has none, so their rows can't be "
                f"matched in round {quote(name)}. Give both the same id column."
            )
        scope = own.item_scope if any(by_row) or "item_scope" in request.settings.flags else known.item_scope
        if (updated := replace(known, date=request.date or known.date, item_scope=scope)) != known:
            changed.append(updated)
    return changed


def _label_sets(
    incoming: Study, before: Study, untouched: pl.DataFrame, notes: list[str]
) -> dict[tuple[str | None, str], tuple[str, ...]]:
    """Labels given along with a new round are meant for it. Given for old rounds alone, they are a correction."""
    adds_round = bool(incoming.rounds.keys() - before.rounds.keys())
    changed = {}
    for round_name, question in sorted(incoming.judgments.select("round", "question").drop_nulls().unique().rows()):
        labels, kept = incoming.label_sets[round_name, question], before.label_sets.get((round_name, question))
        if labels == kept:
            continue
        others, whose = untouched.filter(round=round_name, question=question), f"Round {quote(round_name)}"
        if adds_round and kept is not None:
            refused = bool(kept) and not set(kept).issuperset(distinct(incoming.rows(round_name, question)["label"]))
            notes.append(f"{whose} keeps its own labels for {quote(question)}.")
        else:
            refused = bool(others.height and (kept or not set(labels).issuperset(distinct(others["label"]))))
            changed[round_name, question] = labels
            notes += [f"{whose} now has the labels {quoted(labels)} for {quote(question)}."] * (kept is not None)
        if refused:
            raise AgreeError(
                f"{whose} keeps the labels of {quote(question)} that it was imported under "
                f"({quoted(kept or distinct(others['label']))}). To change them, import that round alone, "
                "with all its coders."
            )
    return changed


def _dropped_items(replaced: pl.DataFrame, fresh: pl.DataFrame) -> list[str]:
    gone = matching(replaced, fresh, [*SUBMISSION, "item"], keep=False)
    if not gone.height:
        return []
    return [
        f"The new files lack the items of {counted(gone.height, 'replaced judgment')} by "
        f"{quoted(distinct(gone['coder']), 5)}. "
        "If they were meant to add to those, run `agree undo` and import old and new files together."
    ]


def _recurring_ids(fresh: pl.DataFrame, merged: Study) -> list[str]:
    lasting = [name for name, own in merged.rounds.items() if own.item_scope == "campaign"]
    if len(lasting) < 2:
        return []
    item = ["document", "item"]
    brought = fresh.filter(pl.col("round").is_in(lasting)).select(item).unique()
    rows = matching(merged.itemised.select(*item, "round", "text"), brought, item).filter(
        pl.col("round").is_in(lasting)
    )
    rounds = rows.group_by(*item, "round").agg(pl.col("text").is_null().all())
    count = rounds.group_by(item).agg(pl.len(), pl.col("text").any()).filter("text", pl.col("len") > 1).height
    if not count:
        return []
    return [
        f"Ids that recur in another round, and count as the same items: {count:,}. "
        "If ids start again in each round, import with --item-scope round; if the files repeat earlier weeks, "
        "with --annotation-id-col."
    ]
