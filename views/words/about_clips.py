"""Sentences on the clips that were read."""

from collections.abc import Sequence

from streamcut.data.clips.splits import Partition
from streamcut.data.clips.store import ClipsSummary
from streamcut.data.recipes import channel_names
from streamcut.data.samples import Samples


def what_was_read(summary: ClipsSummary, samples: Samples) -> str:
    layout, classes = summary.description.layout, len(summary.description.class_names)
    channels = ", ".join(channel_names(summary.coordinates, summary.confidence))
    return (
        f"Read {len(samples):,} clips of {classes:,} classes. Layout: {layout.name}, "
        f"{layout.joints} joints. Channels: {channels}."
    )


def sides(partitions: Sequence[Partition]) -> list[str]:
    return [
        (f"Fold {part.fold}" if part.fold else "Split")
        + f": {len(part.train):,} training and {len(part.test):,} test clips."
        for part in partitions
    ]


def groups(samples: Samples) -> str:
    levels = [f"{name} ({len(group.levels):,} levels)" for name, group in samples.groups.items()]
    return f"Groups: {', '.join(levels) or 'none'}."
