"""What `streamcut data check` reports."""

from typing import Any

import numpy as np

from streamcut.data.clips.splits import partition, resolve_split
from streamcut.data.clips.store import ClipIndex


def audit(index: ClipIndex, split: str | None) -> dict[str, Any]:
    samples, description = index.samples, index.summary.description
    sides = {"all": np.arange(len(samples))}
    duplicates: dict[int, int] = {}
    if split or description.splits:
        (divided,) = partition(samples, resolve_split(split, description.splits))
        sides |= {"train": divided.train, "test": divided.test}
        duplicates = divided.duplicates(index.digests)

    def coverage(codes: Any, levels: Any) -> list[dict[str, Any]]:
        counts = {s: np.bincount(codes[rows], minlength=len(levels)) for s, rows in sides.items()}
        return [
            {"name": level, **{side: int(count[code]) for side, count in counts.items()}}
            for code, level in enumerate(levels)
        ]

    return {
        "clips": len(samples),
        "frames": int(index.lengths.sum()),
        "two_person_clips": int((index.people == 2).sum()),
        "crowded": list(index.summary.crowded),
        "layout": description.layout.name,
        "channels": list(index.summary.channels),
        **{side: len(rows) for side, rows in sides.items() if side != "all"},
        "simulated": description.simulated,
        "skipped": [entry.model_dump() for entry in index.summary.skipped],
        "duplicates": [
            {"test": samples.ids[test], "train": samples.ids[train]}
            for test, train in duplicates.items()
        ],
        "classes": coverage(samples.labels, description.class_names),
        "groups": {name: coverage(g.codes, g.levels) for name, g in samples.groups.items()},
    }
