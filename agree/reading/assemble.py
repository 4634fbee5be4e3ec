"""Join tables into one study: name their rounds and questions, and check that their items line up."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from agree.core import limits
from agree.core.columns import distinct, present, rename
from agree.core.errors import AgreeError
from agree.core.notices import Notice, first_place
from agree.core.settings import Settings
from agree.core.study import FIRST_ROUND, Coder, ItemScope, Question, Round, Study, stacked
from agree.core.text import listing, name_key, natural_key, quote, quoted
from agree.formats.tables.dates import days_named, with_times
from agree.formats.tables.labels import FileJudgments
from agree.formats.tables.layout import UNNAMED_QUESTIONS


def assemble(tables: Sequence[FileJudgments], settings: Settings, stored: Study) -> Study:
    """`stored` is the campaign that the tables are to join; it is empty when there is none."""
    references = {*stored.with_role("reference"), settings.reference or ""}
    roles = {name: role for table in tables for name, role in table.roles.items()}
    matched = {pattern for table in tables for pattern in table.wide_patterns}
    idle, headed = [own for own in settings.wide if own not in matched], [table for table in tables if table.header]
    if "wide" in settings.flags and idle and headed:
        columns = quoted(filter(None, headed[0].header))
        raise AgreeError(f"No column matches --wide {quote(idle[0])}. The columns of {headed[0].name} are {columns}.")
    tables = [
        table
        for task in sorted({table.task for table in tables})
        for table in _with_common_questions([t for t in tables if t.task == task], stored, references)
    ]
    questions = _questions(tables, stored)
    if (redo := any(table.redo for table in tables)) and not all(table.redo for table in tables):
        name = next(table.name for table in tables if table.redo)
        raise AgreeError(f"{name} has stale annotations that were done again. Import it on its own, as a new --round.")
    rows = pl.concat((table.rows for table in tables), how="diagonal")
    notices = [notice for table in tables for notice in table.notices]
    positional = [table.name for table in tables if table.by_position]
    rows = _with_rounds(rows, settings, sorted(references), positional, has_rounds=bool(stored.rounds))
    rows, undated = with_times(rows, settings)
    scopes = _item_scopes(rows, positional, settings)
    days = days_named(list(scopes), settings)
    teams, changed_teams = _teams(rows, settings)
    return Study(
        judgments=stacked([rows]),
        questions=questions,
        coders={name: Coder(name, roles.get(name, "coder"), teams.get(name)) for name in distinct(rows["coder"])},
        rounds={name: Round(name, days.get(name), item_scope=scope, redo=redo) for name, scope in scopes.items()},
        notices=(*notices, *undated, *changed_teams, *_position_problems(rows, positional)),
    )


def check_sizes(frames: Sequence[pl.DataFrame], stored: Study) -> None:
    """So many are nearly always the ids of items, in a column that was taken for something else."""
    for role, known, most in (
        ("coder", stored.coders, limits.CODERS),
        ("question", stored.questions, limits.QUESTIONS),
        ("round", stored.rounds, limits.ROUNDS),
    ):
        given = present(pl.concat(rows[role] for rows in frames)).cast(pl.String)
        new = given.filter(~given.is_in(list(known)))
        if len(new) and len(known) + len(new) > most:
            raise AgreeError(
                f"With {listing([name for rows in frames for name in rows['file'].head(1)], 3)} there are "
                f"{len(known) + len(new):,} {role}s, "
                f"such as {quoted(new.sort().head(3))}; the limit is {most:,}. If these are not {role}s, name the "
                f"right column with --{role}-col; otherwise split the data."
            )


def _questions(tables: Sequence[FileJudgments], stored: Study) -> dict[str, Question]:
    questions: dict[str, Question] = {}
    for table in tables:
        for name in distinct(table.rows["question"]):
            found = Question(name, table.task, table.scales.get(name, ""))
            known = stored.questions.get(name, found)
            question = questions.setdefault(name, found if (known.scale, found.scale) == ("nominal", "set") else known)
            if question.task != table.task:
                raise AgreeError(
                    f"{table.name} holds {table.task} for {quote(name)}, which is a question of {question.task}. "
                    "Check --task, or give the column or tier another name."
                )
    return dict(sorted(questions.items()))


def _with_common_questions(tables: Sequence[FileJudgments], stored: Study, references: set[str]) -> list[FileJudgments]:
    """One spelling for each question. A column called `label` or `value` answers the only question named."""
    present = [distinct(table.rows["question"]) for table in tables]
    pairs = list(zip(tables, present, strict=True))
    named = sorted({name for table, names in pairs for name in names if name not in table.generic_questions})
    spelling = {name_key(name): name for name in [*reversed(named), *stored.questions]}
    # Names that one table keeps apart are different questions, however alike.
    apart = {name for names in present for name in names if [*map(name_key, names)].count(name_key(name)) > 1}
    renames = {name: spelling[name_key(name)] for name in named if name not in apart}
    generic = sorted({name for table in tables for name in table.generic_questions})
    candidates = {renames.get(name, name) for name in named}
    if not candidates and all(references.issuperset(distinct(table.rows["coder"])) for table in tables):
        # Only a reference may join a stored question unasked: a coder's file would replace its answers.
        candidates = {name for name, own in stored.questions.items() if own.task == tables[0].task}
    if not candidates and len(generic) > 1:
        candidates = {UNNAMED_QUESTIONS[tables[0].task]}
    common = {name: spelling.get(name, name) for name in generic}
    if generic and len(candidates) == 1 and _coders_answer_one_question(tables):
        common = dict.fromkeys(generic, candidates.pop())
    joined = []
    for table, names in pairs:
        own = renames | {name: common[name] for name in table.generic_questions}
        changes = {name: own[name] for name in names if own.get(name, name) != name}
        joined.append(replace(table, rows=table.rows.with_columns(rename(table.rows["question"], changes))))
    return joined


def _coders_answer_one_question(tables: Sequence[FileJudgments]) -> bool:
    answered = pl.concat(table.rows.select("round", "coder", "question") for table in tables).unique()
    return not answered.select("round", "coder").is_duplicated().any()


def _with_rounds(
    rows: pl.DataFrame, settings: Settings, references: list[str], positional: list[str], has_rounds: bool
) -> pl.DataFrame:
    """Rows without a round go to `--round`. Failing that, a reference keeps none, and the rest are the first."""
    if not rows["round"].has_nulls():
        return rows
    if settings.round:
        return rows.with_columns(pl.col("round").fill_null(settings.round))
    if not any(references) and not has_rounds and rows["round"].null_count() == rows.height:
        return rows.with_columns(round=pl.lit(FIRST_ROUND, pl.Categorical))
    serves_all = pl.col("coder").is_in(references) & ~pl.col("file").is_in(positional)
    needs_round = pl.col("round").is_null() & ~(serves_all & (settings.item_scope != "round"))
    unnamed, named = rows.filter(needs_round), distinct(rows["round"])
    if not unnamed.height:
        return rows
    if named and not (len(named) == 1 and unnamed["coder"].is_in(references).all()):
        raise AgreeError(
            f"{first_place(unnamed)} names no round, but {first_place(rows.drop_nulls('round'))} does. "
            "Fill it in, or name it with --round."
        )
    if not named and has_rounds:
        raise AgreeError(
            f"{unnamed['file'][0]} doesn't say which round it belongs to, and the campaign already has rounds. "
            "Add --round NAME: a new name adds a round, and an old one corrects it."
        )
    name = pl.lit(named[0] if named else FIRST_ROUND, pl.Categorical)
    return rows.with_columns(round=pl.when(needs_round).then(name).otherwise("round"))


def _item_scopes(rows: pl.DataFrame, positional: list[str], settings: Settings) -> dict[str, ItemScope]:
    scopes: dict[str, ItemScope] = dict.fromkeys(distinct(rows["round"]), settings.item_scope or "campaign")
    if not positional:
        return scopes
    for name, files in rows.drop_nulls("round").group_by("round").agg(pl.col("file").unique()).iter_rows():
        without, with_ids = sorted(set(files) & set(positional)), sorted(set(files) - set(positional))
        if without and with_ids:
            raise AgreeError(
                f"{with_ids[0]} has an item column and {without[0]} has none, so their rows can't be matched. "
                "Give both the same id column, or name it with --item-col."
            )
        if without:
            scopes[name] = "row"
    return scopes


def _position_problems(rows: pl.DataFrame, positional: list[str]) -> list[Notice]:
    if not positional:
        return []
    reason = "Files with no item column, whose rows are lined up by position (if they have ids, add --item-col)"
    notices = [Notice(reason, name) for name in positional]
    lengths = (
        rows.filter(pl.col("file").is_in(positional))
        .group_by("round", "document", "file")
        .agg(pl.col("item").n_unique())
    )
    for part in lengths.sort("item", pl.col("file").cast(pl.String)).partition_by("round", "document"):
        if part["item"].n_unique() > 1:
            place = " and ".join(f"{part['file'][end]} has {part['item'][end]:,} rows" for end in (0, -1))
            reason = "Rounds whose files differ in length; a row missing in the middle shifts all that follow"
            notices.append(Notice(reason, place=place))
    return notices


def _teams(rows: pl.DataFrame, settings: Settings) -> tuple[dict[str, str], list[Notice]]:
    """A coder's team is the one in their last round."""
    if rows["team"].null_count() == rows.height:
        return {}, []
    members = rows.select("round", "coder", "team").drop_nulls("team").unique()
    torn = members.filter(pl.struct("round", "coder").is_duplicated())
    if torn.height:
        coder = distinct(torn["coder"])[0]
        teams = quoted(distinct(torn.filter(pl.col("coder") == coder)["team"]), 4)
        fault = f"{first_place(rows.filter(pl.col('coder') == coder))}: {quote(coder)} is in teams {teams} in one round"
        if settings.team_col or "{team}" in (settings.pattern or ""):
            raise AgreeError(f"{fault}. If these are different people, give them different names.")
        return {}, [Notice(f"The team column is not used, as it doesn't describe coders ({fault}).")]
    history: dict[str, list[str]] = {}
    for _, coder, team in sorted(members.iter_rows(), key=lambda row: natural_key(row[0] or "")):
        history.setdefault(coder, []).append(team)
    reason = "Coders who changed teams, and count in their last"
    moved = [
        Notice(reason, place=f"{quote(coder)} in {listing(dict.fromkeys(teams))}")
        for coder, teams in history.items()
        if len(set(teams)) > 1
    ]
    return {coder: teams[-1] for coder, teams in history.items()}, moved
