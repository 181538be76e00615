"""The study file's [dataset]: where the clips are, and how they are divided."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from streamcut.data.layouts import Layout
from streamcut.data.validated import Validated

Levels = tuple[int | str, ...]
ThirdChannel = Literal["depth", "confidence"]


class Split(Validated):
    """Clips are divided by one group column. A side that is left out takes the rest."""

    by: str
    train: Levels | None = None
    test: Levels | None = None

    @classmethod
    def given_in(cls, column: str) -> Self:
        """For a column that says train or test."""
        return cls(by=column, train=("train",), test=("test",))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.train is None and self.test is None:
            raise ValueError("name the train levels, the test levels or both.")
        if both := set(map(str, self.train or ())) & set(map(str, self.test or ())):
            raise ValueError(f"{self.by} {min(both)} is in both train and test.")
        return self


class Folds(Validated):
    """Each fold holds out some levels of a group column from the training clips."""

    by: str
    held_out: tuple[Annotated[Levels, Field(min_length=1)], ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        levels = [str(level) for fold in self.held_out for level in fold]
        if len(set(levels)) < len(levels):
            raise ValueError(f"a {self.by} is held out twice. Each clip needs exactly one fold.")
        return self


class Dataset(Validated):
    format: str
    path: str | tuple[str, ...] = ()
    split: str | Split | None = None
    folds: Folds | None = None
    layout: Layout | None = None
    third_channel: ThirdChannel | None = None
    table: str | None = None  # labels and groups of your own clips
    duplicates: Literal["exclude", "keep"] = "exclude"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if isinstance(self.path, str) else self.path
