"""The rows of the tables on trees. The first side of a comparison is called gold, and the second the system.

A row's `examples` are the first few words that were wrong, each as `sentence:word`.
"""

from dataclasses import dataclass, field

from agree.core.records import json_key


@dataclass(frozen=True)
class ScoreCounts:
    """The counts behind LAS, UAS or label accuracy on one subset of the words."""

    # The subset's name: the scored words, or punctuation.
    words: str
    measure: str
    gold: int
    system: int
    # Matches among the gold words, for recall, and among the system's, for precision. So in all the rows below.
    correct: int
    system_correct: int


@dataclass(frozen=True)
class ClassCounts:
    """How many words each side puts in a class, and how many of those the other side puts there too."""

    name: str
    gold: int
    system: int
    correct: int
    system_correct: int
    examples: list[str]


@dataclass(frozen=True)
class RelationCounts(ClassCounts):
    name: str = field(metadata=json_key("label"))
    # The correct words that have the same head too.
    with_head: int
    system_with_head: int


@dataclass(frozen=True)
class DirectionCounts(ClassCounts):
    name: str = field(metadata=json_key("direction"))


@dataclass(frozen=True)
class DistanceCounts(ClassCounts):
    name: str = field(metadata=json_key("distance"))


@dataclass(frozen=True)
class TagCounts:
    """The words that have one gold tag in `column`, and on how many of them the system is right."""

    column: str
    tag: str
    tokens: int
    head_right: int
    label_right: int
    both_right: int
    # The words that both sides tagged in `column`. `tag_right` is counted among these.
    tagged_by_both: int
    tag_right: int
    examples: list[str]


@dataclass(frozen=True)
class FeatureCounts:
    """The words that have a feature on either side, and those on which the sides differ."""

    feature: str
    tokens: int
    differing: int


@dataclass(frozen=True)
class RelationConfusion:
    """How often gold has one relation or frame where the system has another."""

    gold: str
    system: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class Breakdown:
    """Where the two sides of one comparison differ."""

    scores: list[ScoreCounts]
    relations: list[RelationCounts]
    directions: list[DirectionCounts]
    distances: list[DistanceCounts]
    tags: list[TagCounts]
    features: list[FeatureCounts]
    relation_confusions: list[RelationConfusion]
    frames: list[RelationConfusion]


@dataclass(frozen=True)
class IllFormedTree:
    coder: str
    file: str
    line: int
    sentence: str
    fault: str
