"""Sentences on what each file was taken to hold, so that a misreading shows at once."""

from pathlib import Path

from streamcut.data.imports.join import Joined
from streamcut.data.imports.roles import FileReading
from streamcut.views.words import counted


def file_reading(reading: FileReading) -> str:
    roles = "; ".join(f"{role}: {columns}" for role, columns in reading.roles.items())
    return f"{Path(reading.source).name} has {roles}"


def saved_scores(joined: Joined, kind: str = "sample") -> list[str]:
    samples = joined.samples_once
    classes = counted(len(joined.class_names), "class", "classes")
    seeds = f", under {joined.seeds} seeds" if joined.seeds > 1 else ""
    lines = [f"Read {counted(len(samples), kind)} of {classes}{seeds}."]
    for reading in joined.readings:
        stream = reading.stream
        name = f"{stream}, {joined.accuracies[stream]:.2%} right" if stream else "Labels"
        lines.append(f"  {name}: {file_reading(reading)}")
    groups = (
        f"{name} ({counted(len(g.levels), 'level')})" for name, g in joined.samples.groups.items()
    )
    return [*lines, f"  Groups: {', '.join(groups) or 'none'}"]
