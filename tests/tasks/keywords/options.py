"""The options of the keywords task."""

from dataclasses import dataclass

from agree.core.declaring import option


@dataclass(frozen=True)
class KeywordOptions:
    top: int | None = option("N", "Score only each coder's first N keywords.", least=1, narrows=True)
