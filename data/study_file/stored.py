"""The study file's [stored]: the scores of a study that a workspace already holds."""

from typing import Any

from streamcut.data.costs import CostsByStream
from streamcut.data.validated import Name, Validated


class StoredScores(Validated):
    study: Name
    version: int | None = None  # by default the newest
    workspace: str | None = None  # by default the one that the file is run in
    costs: CostsByStream = {}  # in place of that study's

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"study": value} if isinstance(value, str) else value
