"""The samples whose decision changed, as the report carries them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from streamcut.data.samples import Grouping
from streamcut.queries.drill import SELECTIONS, Filter
from streamcut.queries.evidence import Comparison
from streamcut.queries.pairs import OUTCOMES
from streamcut.queries.slices import class_groups
from streamcut.views import words
from streamcut.views.report.blocks import column
from streamcut.views.tables import decisions

MOST_SAMPLES = 50_000
_CLASS_KEYS = {
    "true": "True class",
    "reference_says": "Reference says",
    "candidate_says": "Candidate says",
}


@dataclass(frozen=True, kw_only=True)
class InClassGroup(Filter):
    class_group: str


def group_key(name: str) -> str:
    return f"group {name}"


@dataclass(frozen=True, eq=False)
class ChangedSamples:
    comparison: Comparison

    @cached_property
    def outcomes(self) -> list[str]:
        """Those that fit, the lost first. Each is whole, so a list is never short of its count."""
        counts = np.bincount(self.comparison.pair.outcomes, minlength=len(OUTCOMES))
        totals = counts[[*map(OUTCOMES.index, SELECTIONS["changed"])]].cumsum()
        return list(SELECTIONS["changed"][: (totals <= MOST_SAMPLES).sum()])

    @property
    def explanation(self) -> str:
        left_out = [words.OUTCOMES[o] for o in SELECTIONS["changed"] if o not in self.outcomes]
        if not left_out:
            return "An underlined count opens its samples. This file lists those that changed."
        return (
            f"This file lists up to {MOST_SAMPLES:,} changed samples, which leaves out: "
            f"{', '.join(left_out).lower()}. The dashboard's Clips page lists them all."
        )

    @cached_property
    def _levels(self) -> dict[str, dict[str, int]]:
        groups = self.comparison.evidence.samples.groups
        return {name: {v: c for c, v in enumerate(g.levels)} for name, g in groups.items()}

    @cached_property
    def _class_groups(self) -> Grouping:
        evidence = self.comparison.evidence
        return class_groups(evidence.protocol, evidence.classes)

    def where(self, chosen: Filter | None) -> dict[str, list[int]] | None:
        """The codes that the script looks for. None if the file lacks any of these samples."""
        if chosen is None or not set(SELECTIONS[chosen.outcome]) <= set(self.outcomes):
            return None
        codes = {key: getattr(chosen, key) for key in _CLASS_KEYS}
        if chosen.group:
            name, level = chosen.group
            codes[group_key(name)] = self._levels[name][level]
        if isinstance(chosen, InClassGroup):
            codes["class_group"] = self._class_groups.levels.index(chosen.class_group)
        wanted = {key: [int(code)] for key, code in codes.items() if code is not None}
        return {"outcome": [*map(OUTCOMES.index, SELECTIONS[chosen.outcome])], **wanted}

    @property
    def lookup(self) -> dict[str, Any]:
        """Keys go by code, since two classes may share a name."""
        pair, samples = self.comparison.pair, self.comparison.evidence.samples
        rows = np.flatnonzero(np.isin(OUTCOMES, self.outcomes)[pair.outcomes])
        names, sides = (
            self.comparison.study.class_labels,
            (pair.labels, pair.reference, pair.candidate),
        )
        kinds = self._class_groups
        keys = {
            "outcome": ("Outcome", [words.OUTCOMES[o] for o in OUTCOMES], pair.outcomes),
            **{
                key: (title, names, side)
                for (key, title), side in zip(_CLASS_KEYS.items(), sides, strict=True)
            },
            "class_group": ("Class group", kinds.levels, kinds.codes[pair.labels]),
            **{
                group_key(name): (name, [*map(words.level_name, g.levels)], g.codes)
                for name, g in samples.groups.items()
            },
        }
        frame = decisions.samples(self.comparison, rows).frame
        return {
            "keys": {
                key: {"title": title, "values": list(values), "codes": codes[rows].tolist()}
                for key, (title, values, codes) in keys.items()
            },
            "columns": [{"title": title, **column(frame[title].tolist())} for title in frame],
        }
