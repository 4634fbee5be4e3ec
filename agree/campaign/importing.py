"""`init`, `import` and `undo`."""

import polars as pl

from agree.analyses.adjudication.final_data import checked_decisions
from agree.analyses.common.checks import order_notices, spelling_notices
from agree.analyses.common.samples import sample_of
from agree.campaign import settings_file as remembering
from agree.campaign.folder import Folder
from agree.campaign.import_plan import Plan, Request, make_plan
from agree.campaign.loading import Stored, load
from agree.campaign.storing import store_decisions, store_plan
from agree.core import progress
from agree.core.errors import AgreeError
from agree.core.notices import as_warnings, at_rows
from agree.core.receipts import Imported, Undone
from agree.core.settings import Settings
from agree.core.study import DECIDED
from agree.core.text import counted, listing, natural_key
from agree.history.across_rounds import split_work_notices
from agree.history.edits import first_answers
from agree.reading.files import Contents, to_study
from agree.reading.identity import text_notices
from agree.reading.interpret import interpret


def init(folder: Folder) -> bool:
    """Whether the campaign is new."""
    new = not folder.exists()
    with folder.open(writes=True, create=True) as store:
        remembering.save(folder, store, remembering.current_text(folder))
    return new


def import_contents(folder: Folder, contents: Contents, request: Request) -> Imported:
    if contents.sheets and not (contents.tables or contents.exports):
        return _import_decisions(folder, contents, request.settings)

    def planned(stored: Stored) -> tuple[Plan, list[str]]:
        progress.say("Checking")
        plan = make_plan(to_study(contents, request.settings, stored.study), stored, request)
        return plan, _warnings(plan, request.settings)

    # A first import is checked before the database is made, so that a refusal leaves nothing behind.
    first = None if folder.exists() else planned(Stored())
    with folder.open(writes=True, create=True) as store:
        # The files were read before the lock was taken, under options that must still hold.
        if folder.own_settings() != request.remembered:
            raise AgreeError(
                f"{folder.settings_file} changed while the files were read, perhaps by another import. "
                "Nothing was stored; try again."
            )
        stored = load(store)
        plan, warnings = first if first and not (stored.study.coders or stored.study.guidelines) else planned(stored)
        incoming, number = plan.incoming, None
        reference_only = all(plan.merged.coders.get(n, c).role == "reference" for n, c in incoming.coders.items())
        tabled = {table.task for table in contents.tables if table.header}
        tasks = {name: own.task for name, own in plan.merged.questions.items() if own.task == "labels"}
        tasks |= {name: own.task for name, own in incoming.questions.items() if own.task in tabled}
        if plan.changes_anything:
            progress.say("Storing")
            number = store_plan(store, plan)
        text = remembering.with_options(folder, request.settings, incoming.questions, reference_only, tasks)
        before, after = remembering.differences(remembering.current_text(folder), text)
        if number and (before or after):
            store.change("imports", number, {"settings_before": before, "settings_after": after})
        remembering.save(folder, store, text)
    coders = sorted(incoming.coders, key=natural_key)
    return Imported(
        number=number,
        files=len(set(incoming.judgments["file"].unique())),
        rounds=incoming.round_order,
        questions=sorted(incoming.questions, key=natural_key),
        coders=coders,
        new_coders=[name for name in coders if name not in {*stored.study.coders, *stored.aliases}],
        read=incoming.judgments.height,
        stored=plan.fresh.height,
        replaced=plan.replaced.height,
        unchanged=plan.unchanged,
        notes=[
            *plan.notes,
            *[f"Also stored {counted(plan.decisions.height, 'decision')}."] * bool(plan.decisions.height),
        ],
        warnings=warnings,
    )


def _import_decisions(folder: Folder, contents: Contents, settings: Settings) -> Imported:
    """Decisions add to those stored, so an empty cell withdraws nothing."""
    if not (sheet := pl.concat(contents.decisions)).height:
        raise AgreeError(
            f"{listing(contents.sheets, 3)}: the column `decision` is empty. Fill it in, and save the file."
        )
    with folder.open(writes=True) as store:
        study = interpret(load(store).study, settings)
        decided = checked_decisions(study, sheet, settings)
        fresh = decided.join(study.decisions, on=study.decisions.columns, how="anti", maintain_order="left")
        number = store_decisions(store, fresh, contents.checksums) if fresh.height else None
    return Imported(
        number=number,
        files=len(contents.sheets),
        rounds=[name for name in study.round_order if name in decided["round"]],
        questions=sorted(set(decided["question"]), key=natural_key),
        coders=[],
        new_coders=[],
        read=decided.height,
        stored=fresh.height,
        replaced=fresh.join(study.decisions, on=DECIDED, how="semi").height,
        unchanged=decided.height - fresh.height,
        notes=["They are never scored. `agree export --final` gives the data set with them."],
        warnings=as_warnings(
            at_rows("Decisions with a label that no coder used; check the spelling", decided.filter("novel"))
        ),
    )


def _warnings(plan: Plan, settings: Settings) -> list[str]:
    """What the analyses will say about these rounds, said now, while the files are at hand."""
    study = plan.merged
    rounds = study.rounds if plan.incoming.judgments["round"].has_nulls() else plan.incoming.rounds
    touched = study.with_judgments(study.judgments.filter(pl.col("round").is_in(list(rounds))))
    notices = [*plan.incoming.notices, *spelling_notices(study), *order_notices(study), *text_notices(touched)]
    scored = first_answers(study)
    notices += [*scored.notices, *split_work_notices(scored)]
    for name in plan.incoming.questions.keys() & touched.questions.keys():
        for round_name in touched.rounds_of(name):
            notices += sample_of(study, study.questions[name], [round_name], settings).notices
    return as_warnings(notices)


def undo(folder: Folder) -> Undone:
    with folder.open(writes=True) as store:
        imports = store.table("imports")
        if not imports.height:
            raise AgreeError("There is no import to undo.")
        last = imports.row(-1, named=True)
        files = store.table("import_files").filter(import_id=last["id"])["name"].to_list()
        before = store.judgments_per_import()
        progress.say("Undoing")
        store.remove_import(last["id"])
        removed = int(before.filter(import_id=last["id"])["stored"].sum())
        restored = int(store.judgments_per_import()["current"].sum()) - int(before["current"].sum()) + removed
        if last["settings_after"] is not None and folder.settings_file.exists():
            # This refuses a file that is no longer valid.
            folder.own_settings()
            remembering.save(
                folder, store, remembering.reverted(folder, last["settings_before"], last["settings_after"])
            )
    return Undone(last["id"], files, removed, restored)
