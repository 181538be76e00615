"""The labels and sentences that pages, report and commands share. All are plain text."""

from streamcut.data.phrases import level_name as level_name
from streamcut.data.phrases import listed as listed
from streamcut.data.phrases import named as named
from streamcut.data.phrases import some_endpoints as some_endpoints

MOST_NAMED = 5  # streams in one label
VERDICTS = {"met": "Met", "inconclusive": "Inconclusive", "not_met": "Not met"}
STATUSES = {"prespecified": "Prespecified", "imported": "Imported", "post_hoc": "Post hoc"}
OUTCOMES = {
    "all": "All",
    "changed": "Changed",
    "flipped": "Lost or gained",
    "lost": "Lost",
    "gained": "Gained",
    "other_wrong": "Wrong to other wrong",
    "same_wrong": "Same wrong label",
    "both_wrong": "Both wrong",
    "both_correct": "Both right",
}
REGIMES = {"resident": "In memory", "warm_reuse": "Warm reuse", "fresh_mapping": "Fresh mapping"}
SIMULATED = "Simulated data: these results show the method, and say nothing about real recognition."
DESCRIPTIVE = "This view is descriptive. It does not enter the verdict."


def signed(fraction: float, digits: int = 2) -> str:
    return f"{fraction * 100:{'+' if fraction else ''}z.{digits}f}".replace("-", "−")


def pp(fraction: float, digits: int = 2) -> str:
    return f"{signed(fraction, digits)} pp"


def pp_in_full(fraction: float, digits: int = 2) -> str:
    """For the first figure that a reader meets."""
    return f"{signed(fraction, digits)} percentage points (pp)"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
