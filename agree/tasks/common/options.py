"""The options that several tasks share."""

from dataclasses import dataclass

from agree.core import limits
from agree.core.declaring import option


@dataclass(frozen=True)
class TimeOptions:
    """The options for annotations that are placed in seconds."""

    step: float | None = option("SECONDS", "The length of a frame (0.05).", least=0.001, most=limits.SECONDS)
    tolerance: float | None = option(
        "SECONDS", "How far apart in time two boundaries or edges may be.", least=0, most=limits.SECONDS
    )
