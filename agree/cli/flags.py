"""Flags that several commands share. Their values are checked in `agree.settings`."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., None])
# A flag's type, what stands for its value in the help, and the help.
Flags = Mapping[str, tuple[Any, str | None, str]]

Files = Annotated[
    list[Path] | None,
    typer.Argument(help="Files, folders, zips or globs. With none, the campaign is read.", show_default=False),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]

READING: Flags = {
    "pattern": (
        str,
        "PATTERN",
        "Fields from the end of each path: 'round{round}/{team}/{coder}.xlsx'; also {document}.",
    ),
    "wide": (list[str], "PATTERN", "One column per coder: 'A*', 'label_{coder}' or '{question}_{coder}'. Repeats."),
    "item_col": (list[str], "NAME", "The column of item ids. Repeats, for a compound id."),
    "coder_col": (str, "NAME", "The column of coders."),
    "label_col": (list[str], "NAME", "A column of labels. Repeats, and each is a question."),
    "question_col": (str, "NAME", "The column that names each row's question."),
    "round_col": (str, "NAME", "The column of rounds."),
    "document_col": (str, "NAME", "The column of documents."),
    "team_col": (str, "NAME", "The column of teams."),
    "date_col": (str, "NAME", "The column that says when each answer was given."),
    "text_col": (str, "NAME", "The column of the items' text."),
    "annotation_id_col": (str, "NAME", "The column of a tool's annotation ids, for exports that repeat earlier weeks."),
    "sheet": (str, "NAME", "The sheet of a workbook, or a pattern such as '{coder}'."),
    "scale": (str, "SCALE", "nominal (the default), ordinal, interval, ratio or set."),
    "labels": (str, "A,B,C", "The label set, in order."),
    "missing": (list[str], "VALUE", "A value that means no answer, as an empty cell does. Repeats."),
    "separator": (str, "TEXT", "What separates the labels in one cell, on the set scale."),
    "ignore_case": (bool, None, "Join labels, and coders, that differ only in letter case."),
    "reference": (str, "CODER", "Score each coder against this one, who is left out of agreement."),
    "round": (str, "NAME", "Name the round of files that carry none; otherwise select one."),
    "question": (list[str], "NAME", "Only this question. Repeats."),
    "item_scope": (str, "SCOPE", "campaign (the default): an id is the same item in every round; or round."),
    "date_order": (str, "ORDER", "dmy or mdy, for dates such as 03/04/2026."),
    "delimiter": (str, "CHARACTER", "What separates cells, if it isn't found: a character, tab or blank."),
    "columns": (str, "A,B,C", "The columns of a file of trees, such as form,postag,head,deprel; _ passes one over."),
    "encoding": (str, "NAME", "The encoding of text files, if it isn't found."),
    "format": (
        str,
        "NAME",
        "If it isn't found: table, export, textgrid, eaf, rttm, audacity, times, masses, lines, conllu, conllx, "
        "malt-tab, bio, brat, doccano, prodigy, label-studio, inception, webanno-tsv, cas or pygamma.",
    ),
    "task": (str, "NAME", "What a table or a tier holds: labels (the default for tables), segments or spans."),
    "tier": (
        list[str],
        "NAME",
        "A tier of segments or spans, or one for each coder: 'A*' or 'phrases_{coder}'. Repeats.",
    ),
    "base_tier": (str, "NAME", "The tier of tokens. Boundaries snap to their edges."),
    "near_miss": (int, "N", "Boundaries fewer than N tokens or frames apart are a near miss (2)."),
    "step": (float, "SECONDS", "The length of a frame (0.05)."),
    "tolerance": (float, "SECONDS", "How far apart in time two boundaries or edges may be."),
    "window": (int, "N", "The window of WindowDiff and Pk, in tokens or frames (half the mean segment)."),
    "layer": (list[str], "NAME[.FEATURE]", "A span layer of INCEpTION or WebAnno, such as NamedEntity.value. Repeats."),
    "trim": (str, "CHARACTERS", "Strip these from both ends of each span, such as ' .,'."),
    "unfinished": (bool, None, "Also read INCEpTION's documents that are still in progress."),
    "skip_empty": (bool, None, "In doccano and brat, a text with nothing marked was not annotated."),
    "label_name": (list[str], "ID=NAME", "The name of label ids in an old doccano export: 3-14=PERSON. Repeats."),
    "settings": (Path, "FILE", "Take options from this file instead of agree.toml."),
}
ANALYSING: Flags = {
    "measure": (list[str], "NAME", "Only this measure. Repeats."),
    "target": (
        float,
        "VALUE",
        "What a chance-corrected measure (0.8), boundary similarity, LAS or span F1 must reach.",
    ),
    "resamples": (int, "N", "Force a bootstrap of N resamples of the items. 0: no intervals."),
    "seed": (int, "N", "The seed of everything random (0)."),
    "min_overlap": (int, "N", "List only pairs that share N items (20 when there are over 30 coders)."),
    "ignore_documents": (bool, None, "Resample and swap single items or sentences, as Bikel's comparator does."),
}
TREES: Flags = {
    "exclude_punctuation": (bool, None, "Don't score words that consist of Unicode punctuation."),
    "exclude": (
        list[str],
        "FIELD=VALUE",
        "Don't score these words: FORM, LEMMA, CPOSTAG, POSTAG, FEATS, FEAT, DEPREL; HEAD<N, HEAD>N. Repeats.",
    ),
    "ignore_subtypes": (bool, None, "Cut each relation at its first colon."),
    "shorter_than": (int, "Z", "Score only sentences of fewer than Z words."),
    "align": (bool, None, "Score trees whose tokens differ, as the UD scorer does."),
    "distance_bins": (str, "1,2,5", "The upper edges of the bins of distance to the head."),
    "top_frames": (int, "Y", "How many frame confusions to list (10)."),
    "head_marker": (str, "TEXT", "What stands on both sides of a frame's head (*)."),
    "frame_tag": (str, "COLUMN", "Add the head's CPOSTAG or POSTAG to frames."),
    "frame_tokens": (bool, None, "Count the right relation on the wrong child as a frame confusion: subj> or <subj."),
    "examples": (int, "I", "How many places to list for each kind of error (3)."),
}
EVALD: Flags = {
    **{name: READING[name] for name in ("format", "columns", "delimiter", "encoding", "settings")},
    **{name: ANALYSING[name] for name in ("measure", "resamples", "seed", "ignore_documents")},
    "top_confusions": (int, "X", "How many confusions to list for each relation, when there are 10 or more (5)."),
    "list_errors": (bool, None, "List each sentence with its errors."),
    "evalb": (Path, "FILE", "Write a row for each sentence, for Bikel's comparator."),
    "output_encoding": (str, "NAME", "The encoding of the report (utf-8)."),
}
DAMAGING: Flags = {"repeats": (int, "N", "How often each rate of damage is tried (10).")}
TESTING: Flags = {"permutations": (int, "N", "Reassignments in a randomization test (10,000).")}
PLANNING: Flags = {
    "width": (float, "VALUE", "The wanted width of the 95% interval, from end to end (0.10)."),
    "change": (float, "VALUE", "The drop between two rounds that should be detected (0.10)."),
}
REPORTING: Flags = {
    "title": (str, "TEXT", "The report's title."),
    "logo": (Path, "FILE", "A PNG or JPEG for page one."),
    "paper": (str, "SIZE", "a4 (the default) or letter."),
    "anonymize": (bool, None, "Number the coders, teams and files instead of naming them."),
}
REVISING: Flags = {
    "labels": (str, "A,B,C", "Its label set, in order (the last one, with the changes below)."),
    "touches": (list[str], "LABEL", "A label whose rules changed, in place of those that headings name. Repeats."),
    "rename": (list[str], "OLD=NEW", "A label with a new name. Repeats."),
    "merge": (list[str], "A,B=C", "Labels that became one. Repeats."),
    "split": (list[str], "A=B,C", "A label that became several. Repeats."),
    "question": (list[str], "NAME", "The question that these labels belong to. Repeats."),
}


def with_flags(*groups: Flags) -> Callable[[Command], Command]:
    """Give Typer these flags in place of the command's `**options`. One that isn't given is None."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not inspect.Parameter.VAR_KEYWORD]
        shared = [_parameter(name, *flag) for group in groups for name, flag in group.items()]
        command.__dict__["__signature__"] = signature.replace(parameters=[*own, *shared])
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in shared}
        return command

    return decorate


def _parameter(name: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    flag = name.replace("_", "-")
    option = typer.Option(
        f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}", metavar=metavar, help=text, show_default=False
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )
