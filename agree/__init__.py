"""Annotation agreement for campaign managers. The names in `__all__` are the whole public API."""

from typing import TYPE_CHECKING

from agree.core.errors import AgreeError
from agree.version import VERSION

if TYPE_CHECKING:
    from agree.api.functions import (
        Campaign,
        calibrate,
        coders,
        compare,
        disagreements,
        evald,
        plan,
        read,
        report,
        score,
    )
    from agree.core.results import Result, Results
    from agree.core.study import Study

__version__ = VERSION
__all__ = [
    "AgreeError",
    "Campaign",
    "Result",
    "Results",
    "Study",
    "calibrate",
    "coders",
    "compare",
    "disagreements",
    "evald",
    "plan",
    "read",
    "report",
    "score",
]


def __getattr__(name: str) -> object:
    # Handed on lazily, so that `agree --help` loads no data library.
    if name not in __all__:
        raise AttributeError(f"module 'agree' has no attribute {name!r}")
    from agree.api import functions
    from agree.core import results

    return getattr(results if name == "Result" else functions, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
