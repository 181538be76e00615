"""The settings that a message may advise, each under the name by which its reader knows it.

A message writes `f"name it as {SPLIT}"`. It then reads as a key and a flag, or as a control of the
Upload page. A test refuses flags and keys that are spelt out in a message about saved scores.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

_on_page = ContextVar("on_page", default=False)
_of_validation = ContextVar("of_validation", default=False)


@dataclass(frozen=True)
class Setting:
    control: str  # its label on the Upload page
    key: str  # in a study file
    flag: str
    table: str = "samples"  # that holds the key; empty where the message makes that clear
    for_validation: "Setting | None" = None

    def __str__(self) -> str:
        if self.for_validation and _of_validation.get():
            return str(self.for_validation)
        if _on_page.get():
            return f"“{self.control}”"
        place = f" under [{self.table}]" if self.table else ""
        return f"{self.key}{place} ({self.flag})"

    def at(self, value: object) -> str:
        """Follows the verb "set"."""
        if _on_page.get():
            return f"{self} to {value}"
        return str(replace(self, key=f"{self.key} = {value}", flag=f"{self.flag} {value}"))


VALIDATION_LABELS = Setting("Validation labels", "validation_labels", "--validation-labels")
VALIDATION_SPLIT = Setting("Validation split", "validation_split", "--validation-split")
LABELS = Setting("Labels and groups", "labels", "--labels", for_validation=VALIDATION_LABELS)
SPLIT = Setting("Split", "split", "--split", for_validation=VALIDATION_SPLIT)
LABEL_BASE = Setting("Labels count from", "label_base", "--label-base")
CLASS_NAMES = Setting("Class names", "class_names", "--class-names")
ID_COLUMN = Setting("Id column", "id_column", "--id-column")
LABEL_COLUMN = Setting("Label column", "label_column", "--label-column")
PREDICTION_COLUMN = Setting("Prediction column", "prediction_column", "--prediction-column")
SCORE_COLUMNS = Setting("Score columns", "score_columns", "--score-columns")
GROUPS = Setting("Take it from the ids", "groups", "--group", "")
CLUSTER = Setting("Cluster column", "cluster", "--cluster", "protocol")
SPACE = Setting("Fuse as", "space", "--space", "")
ALLOW_CHANCE = Setting("Allow at chance level", "allow_chance = true", "--allow-chance", "")


@contextmanager
def _during(state: ContextVar[bool]) -> Iterator[None]:
    token = state.set(True)
    try:
        yield
    finally:
        state.reset(token)


def as_on_the_page() -> AbstractContextManager[None]:
    """Messages that are made inside name the Upload page's controls."""
    return _during(_on_page)


def of_validation() -> AbstractContextManager[None]:
    """Messages that are made inside name the validation side's settings."""
    return _during(_of_validation)
