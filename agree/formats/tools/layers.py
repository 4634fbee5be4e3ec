"""What INCEpTION's formats share: documents with layers, and the questions that those layers become."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agree.core.errors import AgreeError
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.text import quote, quoted, set_name, spelled, tidy
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools.annotations import Span, Stamp, ToolAnnotations
from agree.history import content_id

CURATION = "CURATION_USER"
INITIAL = "INITIAL_CAS"
DKPRO = "de.tudarmstadt.ukp.dkpro.core.api."
_INTERNAL = re.compile(
    r"(uima|org\.dkpro\.core\.api\.(xml|pdf)|de\.tudarmstadt\.ukp\.(inception|clarin\.webanno))\..*|"
    rf"{re.escape(DKPRO)}((metadata|structure)\..*|"
    r"segmentation\.type\.(Token|TokenForm|Sentence|Paragraph|Heading|Div|Document))"
)
_LABEL_FEATURES = ("value", "label", "posvalue", "chunkvalue")
_NO_LABEL_FEATURE = re.compile(r"identifier|uiorder|.*(comment|remark|note)s?", re.IGNORECASE)
_LONGEST_LABEL = 40


class Mark(NamedTuple):
    """In code points. A feature without a value is left out, and a multi-valued one has several."""

    start: int
    end: int
    values: Mapping[str, tuple[str, ...]]
    line: int


@dataclass
class Layer:
    features: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    whole_document: bool = False
    # The rest is known only where the export defines its layers.
    ui_name: str = ""
    feature_ui_names: dict[str, str] = field(default_factory=dict)
    with_tagset: set[str] = field(default_factory=set)
    editable: bool = True


@dataclass
class Document:
    text: str
    # By the type's full name.
    layers: dict[str, Layer]
    unscored: Counter[str]
    holds_document_layers: bool = False


class Version(NamedTuple):
    """What one user made of the document `name`. No content is a skip."""

    stamp: Stamp
    name: str
    content: Document | None


class _Target(NamedTuple):
    layer: str
    feature: str | None


def short_name(type_name: str) -> str:
    return type_name.rpartition(".")[2]


def is_internal(type_name: str) -> bool:
    return bool(_INTERNAL.fullmatch(type_name))


def role_of(user: str) -> Literal["coder", "reference"]:
    return "reference" if user == CURATION else "coder"


def read_standalone(
    sources: Sequence[SourceFile],
    parse: Callable[[SourceFile], Document],
    all_files: FoundFiles,
    settings: Settings,
    collector: ToolAnnotations,
) -> None:
    """Files without a project, whose paths say whose they are."""
    versions = []
    for source in sources:
        coder = source.stem if source.stem in (CURATION, INITIAL) else source.fields.get("coder", source.stem)
        in_layout = source.path.parent.parent.name in ("annotation", "curation")
        name = source.fields.get("document", source.path.parent.name if in_layout else "")
        stamp = Stamp(
            source.name, 1, coder, source.fields, tool_id=content_id(all_files.read(source)), role=role_of(coder)
        )
        versions.append(Version(stamp, name, parse(source)))
    fill(versions, {}, settings, collector)


def fill(
    versions: Sequence[Version], defined: Mapping[str, Layer], settings: Settings, collector: ToolAnnotations
) -> None:
    """The questions are settled over all files, since a file leaves out the layers that its coder didn't use."""
    initial = [own for own in versions if own.stamp.coder == INITIAL]
    if not (worked := [own for own in versions if own.stamp.coder != INITIAL]):
        raise AgreeError(f"{initial[0].stamp.file} is the document as it was imported. Add the coders' files.")
    layers = _pooled([defined, *(own.content.layers for own in worked if own.content)])
    questions = _questions(layers, settings, worked[0].stamp.file)
    for question, target in questions.items():
        (_enter_answers if layers[target.layer].whole_document else _enter_spans)(worked, question, target, collector)
    for version in worked:
        _count_unscored(version, set(questions.values()), collector)
        if version.stamp.role == "reference":
            reason = "Curated documents, which were made from the coders' own work, so scores against them flatter"
            collector.notices.append(Notice(reason, version.stamp.file))
    scored = {target.layer for target in questions.values()}
    for stamp, _, content in initial:
        if content and (count := sum(len(own.marks) for name, own in content.layers.items() if name in scored)):
            reason = "Annotations that came with the document; where coders kept them, they count as agreement"
            collector.notices.append(Notice(reason, stamp.file, count=count))


def _valued(content: Document | None, target: _Target) -> list[tuple[Mark, tuple[str, ...]]]:
    marks = content.layers.get(target.layer, Layer()).marks if content else []
    return [(mark, mark.values.get(target.feature or "", ())) for mark in marks]


def _enter_spans(versions: Sequence[Version], question: str, target: _Target, collector: ToolAnnotations) -> None:
    for stamp, name, content in versions:
        spans = [
            Span(((mark.start, mark.end),), own[0] if len(own) == 1 else set_name(sorted(own)) or None, line=mark.line)
            for mark, own in _valued(content, target)
        ]
        collector.marks(
            stamp, question, name, spans if content else None, content.text if content else None, certain=True
        )


def _enter_answers(versions: Sequence[Version], question: str, target: _Target, collector: ToolAnnotations) -> None:
    """Choosing nothing is an answer only where several labels can be chosen."""
    able = [own for own in versions if not own.content or own.content.holds_document_layers]
    answers = [sorted({label for _, labels in _valued(own.content, target) for label in labels}) for own in able]
    is_set = any(len(labels) > 1 for labels in answers)
    for (stamp, name, content), labels in zip(able, answers, strict=True):
        collector.answer(stamp, question, name or "document", labels if labels or (content and is_set) else None)


def _count_unscored(version: Version, targets: set[_Target], collector: ToolAnnotations) -> None:
    if not version.content:
        return
    counts, scored = version.content.unscored.copy(), {target.layer for target in targets}
    for name, layer in version.content.layers.items():
        if name in scored:
            others = (own for mark in layer.marks for own in mark.values if (name, own) not in targets)
            counts.update(f"values of {short_name(name)}.{feature} (see --layer)" for feature in others)
        else:
            counts[f"annotations of {short_name(name)} (see --layer)"] += len(layer.marks)
    for kind, count in counts.items():
        collector.unscored(kind, version.stamp.file, count)


def _pooled(sets: Iterable[Mapping[str, Layer]]) -> dict[str, Layer]:
    pooled: dict[str, Layer] = {}
    for layers in sets:
        for name, layer in layers.items():
            known = pooled.setdefault(name, Layer(whole_document=layer.whole_document))
            known.features += [own for own in layer.features if own not in known.features]
            known.marks += layer.marks
            known.ui_name = known.ui_name or layer.ui_name
            known.feature_ui_names |= layer.feature_ui_names
            known.with_tagset |= layer.with_tagset
            known.editable &= layer.editable
    return dict(sorted(pooled.items()))


def _questions(layers: Mapping[str, Layer], settings: Settings, file: str) -> dict[str, _Target]:
    """A flag wins over `[questions.NAME]`, whose layer is otherwise read beside those at the top of the file."""
    named: dict[str, _Target] = {}
    for question, own in settings.questions.items():
        if own.layer and "layer" not in settings.flags:
            named[question], *more = [target for written in own.layer for target in _meant(written, layers, file)]
            if more:
                choices = quoted(_title(target, layers) for target in (named[question], *more))
                raise AgreeError(f"The question {quote(question)} has several layers: {choices}. Give it one of them.")
    targets = [target for written in settings.layer for target in _meant(written, layers, file)]
    if not (targets or named):
        used = [name for name, layer in layers.items() if layer.marks and layer.editable]
        targets = [_Target(name, feature) for name in used for feature in _label_features(layers[name])]
    if not (targets or named):
        raise AgreeError(
            f"Nobody marked a span in {file} or the files read with it, and relations and chains aren't scored. "
            f"Check the export, or name a layer with --layer. The layers are: {_choices(layers)}."
        )
    return {_title(target, layers): target for target in targets if target not in named.values()} | named


def _label_features(layer: Layer) -> Sequence[str | None]:
    """Those with a tagset or a label's usual name; else those whose values look like labels; else none."""
    values = {own: {value for mark in layer.marks for value in mark.values.get(own, ())} for own in layer.features}
    unlinked = [own for own in layer.features if not any("://" in value for value in values[own])]
    usual = [own for own in unlinked if own in layer.with_tagset or own.lower() in _LABEL_FEATURES]
    short = [
        own
        for own in unlinked
        if values[own] and max(map(len, values[own])) <= _LONGEST_LABEL and not _NO_LABEL_FEATURE.fullmatch(own)
    ]
    return [own for own in usual if values[own]] or short or usual[:1] or [None]


def _meant(written: str, layers: Mapping[str, Layer], file: str) -> list[_Target]:
    # Full names and UI names may hold full stops too, so every one is tried as the start of the feature.
    for cut in (len(written), *(found.start() for found in re.finditer(r"\.", written))):
        part = written[:cut].casefold()
        fitting = [name for name in layers if name.casefold() == part] or [
            name for name, own in layers.items() if part in (short_name(name).casefold(), tidy(own.ui_name).casefold())
        ]
        if len(fitting) > 1:
            raise AgreeError(f"--layer {quote(written)} could mean {quoted(fitting)}. Write the full name.")
        if not fitting:
            continue
        layer = layers[fitting[0]]
        if cut == len(written):
            return [_Target(fitting[0], feature) for feature in _label_features(layer)]
        features = {tidy(shown): own for own, shown in layer.feature_ui_names.items()}
        features = {own: own for own in layer.features} | {k: v for k, v in features.items() if k not in layer.features}
        if feature := spelled(written[cut + 1 :], list(features)):
            return [_Target(fitting[0], features[feature])]
        raise AgreeError(
            f"The layer {quote(written[:cut])} in {file} has no feature {quote(written[cut + 1 :])}. "
            f"Its features are: {quoted(layer.features)}."
        )
    raise AgreeError(
        f"There is no span layer {quote(written)} in {file} or the files read with it. "
        f"The layers are: {_choices(layers)}."
    )


def _title(target: _Target, layers: Mapping[str, Layer]) -> str:
    short = short_name(target.layer)
    name = short if sum(short_name(own) == short for own in layers) == 1 else target.layer
    return f"{name}.{target.feature}" if target.feature else name


def _choices(layers: Mapping[str, Layer]) -> str:
    in_use_first = sorted(layers, key=lambda name: not layers[name].marks)
    return quoted(_title(_Target(name, None), layers) for name in in_use_first)
