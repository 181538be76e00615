"""Takes a study over saved scores into the workspace."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from streamcut.data.decided import holds_decisions
from streamcut.data.errors import InputError
from streamcut.data.files import digest
from streamcut.data.imports.join import Joined
from streamcut.data.imports.naming import short_paths
from streamcut.data.imports.validation import validation_digest
from streamcut.data.phrases import listed
from streamcut.data.protocol import Protocol
from streamcut.data.samples import SEED
from streamcut.data.setting_names import CLUSTER
from streamcut.data.store import writes
from streamcut.data.store.publishing import freeze, publish
from streamcut.data.store.records import ScoredSet, Stream, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.data.tied_ranks import require_ranked

_SCORES_AT_ONCE = 2**20


def describe_import(
    file: StudyFile, protocol: Protocol | None, joined: Joined, validation: Joined | None = None
) -> Study:
    """The study's record. It raises all that is wrong with the file before anything is stored."""
    samples, classes = joined.samples, len(joined.class_names)
    if protocol:
        protocol.check_against(samples, classes)
        if joined.seeds > 1 and protocol.cluster == SEED:
            raise InputError(
                "every seed has the same samples, so the seed cannot be the cluster. Name another "
                f"group, or none, as {CLUSTER}."
            )
    scored = joined.samples_once

    def run_of(name: str) -> tuple[str, ...]:
        by_seed = np.split(joined.scores[name], joined.seeds)
        return tuple(digest(scored.digest, run, joined.spaces[name]) for run in by_seed)

    with ThreadPoolExecutor() as threads:
        runs = dict(zip(file.scores, threads.map(run_of, file.scores), strict=True))
    streams = {
        name: Stream(
            runs=runs[name],
            space=joined.spaces[name],
            card=saved.timing.card(name, classes) if saved.timing else None,
            saved_as="decisions"
            if holds_decisions(joined.scores[name])
            else ("sigmoids" if name in joined.from_sigmoids else saved.space and "stated"),
        )
        for name, saved in file.scores.items()
    }
    part = ScoredSet(sample_set=scored.digest, size=len(scored))
    study = file.describe(
        protocol,
        streams,
        imported=True,
        class_names=tuple(joined.class_names),
        test_set=scored.digest,
        parts=tuple(part.replace(seed=n + 1) for n in range(joined.seeds))
        if joined.seeds > 1
        else (part,),
        groups={name: grouping.digest for name, grouping in samples.groups.items()},
        validation=validation and validation_digest(validation),
        notices=(*joined.notices, *_repeats(streams)),
    )
    require_ranked(study, samples, joined.scores)
    return study


def _repeats(streams: Mapping[str, Stream]) -> list[str]:
    """One file under two names would pass any margin."""
    names: dict[str, list[str]] = {}
    held = {n: s.holds if s.saved_as == "decisions" else "scores" for n, s in streams.items()}
    for name, stream in streams.items():
        for run in dict.fromkeys(stream.runs):
            names.setdefault(run, []).append(name)
    return [
        f"The streams {listed(same)} hold identical {held[same[0]]}. Check their files."
        for same in dict.fromkeys(map(tuple, names.values()))
        if len(same) > 1
    ]


def origins_of(study: Study, joined: Joined) -> dict[str, dict[str, Any]]:
    """By run."""
    return {
        run: {"kind": "imported", "file": file or "from Python"}
        for name, stream in reversed(study.streams.items())
        for run, file in zip(stream.runs, short_paths(joined.files[name]), strict=True)
    }


def take_in(workspace: Workspace, study: Study, joined: Joined, source: str) -> None:
    origins, scored = origins_of(study, joined), joined.samples_once
    freeze(workspace, study, joined.samples, joined.scores)
    runs = {
        run: scores
        for name, stream in study.streams.items()
        for run, scores in zip(
            stream.runs, np.split(joined.scores[name], joined.seeds), strict=True
        )
    }
    # Small transactions keep each pause for the dashboard short, but each must open the database.
    names, at_once = list(runs), max(1, _SCORES_AT_ONCE // max(s.size for s in runs.values()))
    for first in range(0, len(names), at_once):
        with workspace.write() as connection:
            writes.add_samples(connection, scored)
            for run in names[first : first + at_once]:
                writes.add_run(
                    connection,
                    run,
                    runs[run],
                    sample_set=scored.digest,
                    test_set=study.test_set,
                    checkpoint=None,
                    provenance=origins[run],
                )
    publish(workspace, study, joined.samples, source, joined.scores)
