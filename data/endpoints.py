"""An endpoint: what is measured, on which samples, and how much of it may be lost."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictInt, StrictStr, field_validator, model_validator

from streamcut.data import limits
from streamcut.data.errors import InputError, about, unknown
from streamcut.data.headings import column_name
from streamcut.data.samples import Grouping, Samples, level_key
from streamcut.data.validated import Name, Validated

Metric = Literal["accuracy", "macro_f1", "mean_class_accuracy", "newly_wrong"]
Groups = Mapping[str, Grouping]
_Levels = Annotated[tuple[StrictStr | StrictInt, ...], Field(min_length=1)]

DEFAULT_ENDPOINTS = (
    {"name": "top1", "metric": "accuracy", "margin_pp": -1.0},
    {"name": "macro_f1", "metric": "macro_f1", "margin_pp": -1.5},
)
_TITLES = {
    "macro_f1": "Macro-F1",
    "mean_class_accuracy": "Mean class accuracy",
    "newly_wrong": "Not newly wrong",
}


class Endpoint(Validated):
    """`newly_wrong` has the share that is not as its value, so that lower is worse on them all."""

    name: Name
    metric: Metric
    margin_pp: float
    classes: StrictInt | str | tuple[StrictInt, ...] | None = None
    k: StrictInt = Field(default=1, ge=1)  # a sample is right if its class is among the best k
    where: dict[str, _Levels] = {}  # by group, the levels that count
    each: str | None = None  # a group, on every level of which the margin must hold

    def __hash__(self) -> int:
        return hash(repr(self))

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, Mapping) or "cap_percent" not in value:
            return value
        fields = dict(value)
        cap = fields.pop("cap_percent")
        if fields.get("metric") != "newly_wrong" or "margin_pp" in fields:
            raise ValueError("cap_percent stands in place of margin_pp, and only for newly_wrong.")
        if isinstance(cap, bool) or not isinstance(cap, int | float) or not 0 < cap < 100:
            raise ValueError(f"cap_percent is {cap!r}. Give a number between 0 and 100.")
        return fields | {"margin_pp": -cap}

    @field_validator("where", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        return {name: [v] if isinstance(v, str | int) else v for name, v in value.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not -100 < self.margin_pp <= 0:
            raise ValueError(
                f"margin_pp is {self.margin_pp:g}. It is the largest loss that you accept, in "
                "percentage points, so write it as 0 or below, such as -1.0."
            )
        if self.metric == "macro_f1" and self.classes is not None:
            raise ValueError("macro_f1 takes no classes. Remove classes, or use accuracy.")
        if self.metric == "macro_f1" and self.k > 1:
            raise ValueError("macro_f1 takes no k. Remove k, or use accuracy.")
        return self

    @property
    def margin(self) -> float:
        return self.margin_pp / 100

    @property
    def weighs_classes_equally(self) -> bool:
        return self.metric in ("macro_f1", "mean_class_accuracy")

    @property
    def can_improve(self) -> bool:
        """False for a cap, which the reference meets by definition."""
        return self.metric != "newly_wrong"

    @property
    def groups(self) -> list[str]:
        """Those that choose its samples."""
        return [*self.where, *([] if self.each is None else [self.each])]

    @property
    def scope(self) -> list[str]:
        """Its samples, in a phrase for each condition."""
        named = [
            " or ".join(
                str(level) if level_key(group) in level_key(str(level)) else f"{group} {level}"
                for level in levels
            )
            for group, levels in self.where.items()
        ]
        return [*named, *([] if self.each is None else [f"each {self.each}"])]

    @property
    def usual_name(self) -> str:
        top = [f"top{self.k}"] if self.metric == "accuracy" or self.k > 1 else []
        metric = [] if self.metric == "accuracy" else [self.metric]
        classes = [] if self.classes is None else [f"classes {self.classes}"]
        words = " ".join([*metric, *top, *classes, *self.scope])
        return "_".join(re.findall(r"[\w.+-]+", words))[:100]

    @property
    def title(self) -> str:
        """The name for a reader. One that the user chose stays part of it.

        >>> Endpoint(name="top5", metric="accuracy", k=5, margin_pp=-1).title
        'Top-5 accuracy'
        """
        measure = _TITLES.get(self.metric, f"Top-{self.k} accuracy")
        if self.k > 1 and self.metric != "accuracy":
            measure += f" in the top {self.k}"
        if self.name != self.usual_name:
            own = self.name.removeprefix(f"top{self.k}_") or self.name
            return f"{', '.join([measure, *self.scope])} ({own})"
        classes = str(self.classes).strip("(,)")
        which = f"class {classes}" if classes.isdecimal() else f"classes {classes}"
        return ", ".join([measure, *([] if self.classes is None else [which]), *self.scope])

    def covered(self, class_count: int) -> NDArray[np.bool_]:
        """Which true classes count towards this endpoint."""
        if self.classes is None:
            return np.ones(class_count, bool)
        listed = self.classes if isinstance(self.classes, tuple) else str(self.classes).split(",")
        covered = np.zeros(class_count, bool)
        for item in listed:
            span = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[-–]\s*([0-9]{1,9})\s*)?", str(item))
            if not span or not int(span[1]) <= int(span[2] or span[1]) < class_count:
                raise InputError(
                    f"endpoint {self.name}: {item!r} is not a class or range within "
                    f'0-{class_count - 1}. Classes count from 0, as in "3, 60-119".'
                )
            covered[int(span[1]) : int(span[2] or span[1]) + 1] = True
        return covered

    def counted(
        self, labels: NDArray[np.integer], classes: int, groups: Groups
    ) -> NDArray[np.bool_]:
        """Which samples count towards this endpoint."""
        counted = self.covered(classes)[labels]
        for name, levels in self.where.items():
            grouping, keys = groups[name], {level_key(str(level)) for level in levels}
            counted &= np.array([level_key(x) in keys for x in grouping.levels])[grouping.codes]
        return np.asarray(counted)

    def spelt_as(self, groups: Groups) -> Self:
        """With the samples' own names for its groups, as `Signer` may stand for `signer`."""

        def spelt(name: str) -> str:
            alike = (group for group in groups if column_name(group) == column_name(name))
            return name if name in groups else next(alike, name)

        where = {spelt(name): levels for name, levels in self.where.items()}
        if len(where) < len(self.where):
            raise InputError(f"endpoint {self.name} names a group twice. List its levels together.")
        return self.replace(where=where, each=self.each and spelt(self.each))

    def check_against(self, samples: Samples, class_count: int) -> None:
        self.covered(class_count)
        with about(f"endpoint {self.name}"):
            for name in self.groups:
                if name not in samples.groups:
                    raise InputError(unknown("group", name, samples.groups))
            for name, levels in self.where.items():
                known = samples.groups[name].levels
                for level in map(str, levels):
                    if level_key(level) not in map(level_key, known):
                        raise InputError(unknown(f"level of {name}", level, known))
            if self.each is not None:
                count = len(samples.groups[self.each].levels)
                limits.enforce(f"levels of {self.each}", count, limits.LEVELS_IN_TURN)
            if self.k > 1 and self.k >= class_count:
                raise InputError(
                    f"with {class_count} classes every sample is in the top {self.k}. Lower k."
                )
            if not self.counted(samples.labels, class_count, samples.groups).any():
                what = "levels and classes together" if self.where else "classes"
                raise InputError(f"no sample belongs to its {what}. Name others.")
