"""Tables of what a workspace holds and where it came from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from streamcut.data.store.records import Note, Study
from streamcut.queries.catalogue import StudyVersion
from streamcut.views import words
from streamcut.views.tables import Table
from streamcut.views.words import about_study


def studies(versions_by_study: Mapping[str, list[StudyVersion]]) -> Table:
    rows = [
        {
            "Study": name,
            "Version": study_version.version,
            "Samples": study_version.study.size,
            "Classes": len(study_version.study.class_names),
            "Streams": len(study_version.study.streams),
            "Scores": ("imported" if study_version.study.imported else "made from clips")
            + (", simulated" if study_version.study.simulated else ""),
            "Status": words.STATUSES[study_version.frozen_protocol.status]
            if study_version.frozen_protocol
            else "No protocol",
            "Changed (UTC)": f"{study_version.created:%Y-%m-%d %H:%M}",
        }
        for name, (study_version, *_) in versions_by_study.items()
    ]
    return Table(name="studies", title="Studies", frame=pd.DataFrame(rows), lists_studies=True)


def _facts(record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        label = key.replace("_", " ").capitalize()
        if key == "recipe":
            yield from _facts(value)
        elif isinstance(value, Mapping):
            yield (
                label,
                ", ".join(
                    f"{name} {detail}" for name, detail in value.items() if detail not in ([], {})
                ),
            )
        elif isinstance(value, list):
            yield from [(label, ", ".join(map(str, value)))] if value else []
        elif value is not None:
            yield label, f"{value:g}" if isinstance(value, float) else str(value)


def run_details(record: Mapping[str, Any]) -> Table:
    return Table(
        name="run", title="Run", frame=pd.DataFrame(list(_facts(record)), columns=["Fact", "Value"])
    )


def runs(study: Study, provenance: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [
        {
            "Stream": about_study.run_name(study, name, index),
            "Origin": provenance[run].get("file") or f"trained, seed {provenance[run].get('seed')}",
            "Holds": stream.holds,
            "Samples": study.parts[index].size,
            "Scored on": provenance[run].get("scored_on"),
            "Engine": provenance[run].get("engine"),
            "Run digest": run,
        }
        for name, stream in study.streams.items()
        for index, run in enumerate(stream.runs)
    ]
    return Table(
        name="provenance", title="Provenance", frame=pd.DataFrame(rows).dropna(axis=1, how="all")
    )


def notes(stored_notes: Sequence[Note]) -> Table:
    rows = [
        (f"{n.created:%Y-%m-%d %H:%M}", n.sample_id or "the study", n.text) for n in stored_notes
    ]
    return Table(
        name="notes",
        title="Notes",
        frame=pd.DataFrame(rows, columns=["Written (UTC)", "About", "Note"]),
    )
