"""Sort the judgments of an import into repeats, unchanged work, replacements and new work."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

import polars as pl

from agree.core.columns import distinct, rename
from agree.core.study import SUBMISSION, Study
from agree.core.text import counted, natural_key, quoted
from agree.history.common import ANSWER, ITEM, matching, not_matching, rounds_sharing_items
from agree.history.repeats import repeat_note, without_repeats

_SUBMISSION_AS_WRITTEN = ["round", "question", "written_coder", "document"]
# These say whose work a row is and where it came from. All other columns are its content.
_NOT_CONTENT = {*SUBMISSION, "written_coder", "file", "line"}


@dataclass(frozen=True)
class Delivery:
    """What the files of one import mean for a campaign. A row's `written_coder` is its coder's name in the file."""

    # The delivered judgments, without repeats and empty corrections.
    accepted: pl.DataFrame
    # The accepted judgments that have to be stored.
    fresh: pl.DataFrame
    # The stored judgments that the fresh ones replace.
    replaced: pl.DataFrame
    # The stored judgments that the delivery neither replaces nor brings again.
    untouched: pl.DataFrame
    # What to tell the user about the judgments that were not accepted.
    notes: list[str]

    @property
    def unchanged(self) -> int:
        return self.accepted.height - self.fresh.height

    def cautions(self, after: Study) -> list[str]:
        """Warn of signs that the import isn't what the user meant. `after` is the campaign with the delivery."""
        return [*_dropped_item_notes(self.replaced, self.fresh), *_recurring_id_notes(self.fresh, after)]


def sort_delivery(incoming: Study, before: Study, origins: pl.DataFrame, aliases: Mapping[str, str]) -> Delivery:
    """Compare incoming judgments with stored ones, for which `origins` has `submission_id` and `written_coder`."""
    delivered = incoming.judgments.with_columns(rename(incoming.judgments["coder"], aliases), written_coder="coder")
    order = [*before.round_order, *sorted(incoming.rounds.keys() - before.rounds.keys(), key=natural_key)]
    accepted = without_repeats(delivered, before.judgments, order)
    notes = []
    if accepted.height < delivered.height:
        earlier_rounds = list(takewhile(lambda name: name not in incoming.rounds, order))
        notes.append(repeat_note(delivered.height - accepted.height))
        notes += _deletion_notes(delivered, before.judgments.filter(pl.col("round").is_in(earlier_rounds)))
    accepted = _without_empty_corrections(accepted, before.judgments, notes)
    fresh, replaced, untouched = _replacements(accepted, before.judgments.hstack(origins))
    return Delivery(accepted, fresh, replaced, untouched, notes)


def new_decisions(decisions: pl.DataFrame, before: Study) -> pl.DataFrame:
    """Return the adjudicator's decisions that the campaign doesn't have yet, or has with another answer."""
    return decisions.join(before.decisions, on=before.decisions.columns, how="anti", maintain_order="left")


def _without_empty_corrections(rows: pl.DataFrame, stored: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Drop the submissions that hold only skips and would replace answers, so that an empty column erases nothing."""
    if stored.is_empty() or not rows["skipped"].any():
        return rows
    empty = rows.group_by(SUBMISSION).agg(pl.col("skipped").all()).filter("skipped")
    spared = matching(stored.filter(~pl.col("skipped")), empty, SUBMISSION)
    if spared.height:
        notes.append(f"Kept {_count_and_coders(spared, 'judgment', 'of')}, whose new answers are all empty.")
    return not_matching(rows, spared, SUBMISSION)


def _replacements(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the fresh, the replaced and the untouched judgments, as `Delivery` describes them."""
    in_delivered_round = pl.col("round").is_in(rows["round"].unique().implode(), nulls_equal=True)
    other_rounds, stored = stored.filter(~in_delivered_round), stored.filter(in_delivered_round)
    if stored.is_empty():
        return rows, stored, other_rounds
    for keys in (SUBMISSION, _SUBMISSION_AS_WRITTEN):
        unchanged = _unchanged_submissions(rows, stored, keys)
        rows, stored = not_matching(rows, unchanged, keys), not_matching(stored, unchanged, keys)
    # Work under a coder's other name is replaced only if it is on some of the same items.
    old = pl.concat([matching(stored, rows, _SUBMISSION_AS_WRITTEN), matching(stored, rows, [*SUBMISSION, "item"])])
    untouched = pl.concat([other_rounds, not_matching(stored, old, ["submission_id"])])
    return rows, matching(stored, old, ["submission_id"]), untouched


def _unchanged_submissions(rows: pl.DataFrame, stored: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Return the submissions that are stored already, whatever their file was called and however it was ordered."""
    stored = matching(stored, rows, keys)
    columns = [name for name in rows.columns if name in stored and name not in _NOT_CONTENT]
    content = pl.struct(pl.col(columns).cast(pl.String)).hash().cast(pl.Int128)

    def digests(judgments: pl.DataFrame) -> pl.DataFrame:
        return judgments.group_by(keys).agg(pl.len(), digest=content.sum())

    return digests(matching(rows, stored, keys)).join(digests(stored), on=[*keys, "len", "digest"], nulls_equal=True)


def _deletion_notes(delivered: pl.DataFrame, earlier: pl.DataFrame) -> list[str]:
    """Return a note on the earlier answers that an export lacks. They stay, as the export may have been filtered."""
    annotation = [*ANSWER, "tool_id"]
    delivered = delivered.drop_nulls("tool_id").select(annotation)
    earlier = earlier.drop_nulls("tool_id").filter(~pl.col("skipped")).select(annotation)
    expected = matching(earlier, matching(delivered, earlier, annotation), ["question", "coder"])
    missing = not_matching(expected, delivered, ANSWER).unique(ANSWER)
    if missing.is_empty():
        return []
    return [
        f"The export lacks {_count_and_coders(missing, 'earlier answer', 'by')}. They still count, also in the final "
        "data. If they were deleted on purpose, this export alone in a new campaign gives the data without them."
    ]


def _dropped_item_notes(replaced: pl.DataFrame, fresh: pl.DataFrame) -> list[str]:
    dropped = not_matching(replaced, fresh, [*SUBMISSION, "item"])
    if dropped.is_empty():
        return []
    return [
        f"The new files lack the items of {_count_and_coders(dropped, 'replaced judgment', 'by')}. "
        "If they were meant to add to those, run `agree undo` and import old and new files together."
    ]


def _recurring_id_notes(fresh: pl.DataFrame, after: Study) -> list[str]:
    """Return a note on the item ids that several rounds have, where no text shows that they name the same item."""
    rounds = rounds_sharing_items(after)
    if len(rounds) < 2:
        return []
    in_rounds = pl.col("round").is_in(rounds)
    delivered_items = fresh.filter(in_rounds).select(ITEM).unique()
    rows = matching(after.itemised.select(*ITEM, "round", "text"), delivered_items, ITEM).filter(in_rounds)
    assignments = rows.group_by(*ITEM, "round").agg(lacks_text=pl.col("text").is_null().all())
    items = assignments.group_by(ITEM).agg(pl.len(), pl.col("lacks_text").any())
    recurring = items.filter("lacks_text", pl.col("len") > 1)
    if recurring.is_empty():
        return []
    return [
        f"Ids that recur in another round, and count as the same items: {recurring.height:,}. "
        "If ids start again in each round, import with --item-scope round; if the files repeat earlier weeks, "
        "with --annotation-id-col."
    ]


def _count_and_coders(rows: pl.DataFrame, noun: str, preposition: str) -> str:
    return f"{counted(rows.height, noun)} {preposition} {quoted(distinct(rows['coder']), 5)}"
