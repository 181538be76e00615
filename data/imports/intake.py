"""Takes a study over saved scores into the workspace."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from streamcut.data.files import digest
from streamcut.data.imports.join import Joined
from streamcut.data.imports.validation import validation_digest
from streamcut.data.protocol import Protocol
from streamcut.data.store import writes
from streamcut.data.store.publishing import freeze, publish
from streamcut.data.store.records import ScoredSet, Stream, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile


def describe_import(
    file: StudyFile, protocol: Protocol | None, joined: Joined, validation: Joined | None = None
) -> Study:
    """The study's record. It raises all that is wrong with the file before anything is stored."""
    samples, classes = joined.samples, len(joined.class_names)
    if protocol:
        protocol.check_against(samples, classes)

    def run_of(name: str) -> str:
        return digest(samples.digest, joined.scores[name], joined.spaces[name])

    with ThreadPoolExecutor() as threads:
        runs = dict(zip(file.scores, threads.map(run_of, file.scores), strict=True))
    streams = {
        name: Stream(
            runs=(runs[name],),
            space=joined.spaces[name],
            card=saved.timing.card(name, classes) if saved.timing else None,
            saved_as="sigmoids" if name in joined.from_sigmoids else saved.space and "stated",
        )
        for name, saved in file.scores.items()
    }
    return file.describe(
        protocol,
        streams,
        imported=True,
        class_names=tuple(joined.class_names),
        test_set=samples.digest,
        parts=(ScoredSet(sample_set=samples.digest, size=len(samples)),),
        groups={name: grouping.digest for name, grouping in samples.groups.items()},
        validation=validation and validation_digest(validation),
        notices=(*joined.notices, *_repeats(streams)),
    )


def _repeats(streams: Mapping[str, Stream]) -> list[str]:
    """One file under two names would pass any margin."""
    names: dict[str, list[str]] = {}
    for name, stream in streams.items():
        names.setdefault(stream.runs[0], []).append(name)
    return [
        f"The streams {' and '.join(same)} hold identical scores. Check their files."
        for same in names.values()
        if len(same) > 1
    ]


def origins_of(study: Study, file: StudyFile) -> dict[str, dict[str, Any]]:
    """By run."""
    return {
        stream.runs[0]: {
            "kind": "imported",
            "file": Path(file.scores[name].path).name or "from Python",
        }
        for name, stream in reversed(study.streams.items())
    }


def take_in(
    workspace: Workspace, study: Study, file: StudyFile, joined: Joined, source: str
) -> None:
    origins = origins_of(study, file)
    freeze(workspace, study, joined.samples, joined.scores)
    # One transaction a stream keeps each pause for the dashboard short.
    for name, stream in study.streams.items():
        with workspace.write() as connection:
            writes.add_samples(connection, joined.samples)
            writes.add_run(
                connection,
                stream.runs[0],
                joined.scores[name],
                sample_set=joined.samples.digest,
                test_set=study.test_set,
                checkpoint=None,
                provenance=origins[stream.runs[0]],
            )
    publish(workspace, study, joined.samples, source, joined.scores)
