"""What an upload was read as, shown before anything is stored.

It holds no accuracy and no decision, since seeing one would be a look that is not on record.
"""

from collections.abc import Iterator, Mapping

from streamcut.data.imports.join import Joined
from streamcut.data.samples import Samples
from streamcut.data.store.bundle import BundleContents
from streamcut.data.store.records import Study
from streamcut.data.validated import Digest, Validated
from streamcut.views import words
from streamcut.views.words import about_study, counted

_SAMPLES_SHOWN, _GROUPS_SHOWN = 3, 4


class Preview(Validated):
    request: Digest  # the key of what was asked
    study: str
    summary: str
    files: list[dict[str, str]] = []  # rows of a table
    samples: list[dict[str, str]]  # likewise
    choices: list[str]
    notices: list[str]
    seal: str = ""


def of_scores(
    request: str, study: Study, joined: Joined, spare: Joined | None, shown: Mapping[str, str]
) -> Preview:
    """`spare` holds the validation scores. `shown` has each file's name by its path."""
    summary = _summary(study, joined.samples)
    files = list(_files(joined, shown, "{}"))
    if spare:
        summary += f" Beside them are {counted(len(spare.samples_once), 'validation sample')}."
        files += _files(spare, shown, "Validation: {}")
    return Preview(
        request=request,
        study=study.name,
        summary=summary,
        files=files,
        samples=_first_samples(study, joined.samples),
        choices=_choices(study),
        notices=[*_notices(study), *filter(None, [about_study.fused_pair(study, on_page=True)])],
    )


def of_bundle(
    request: str, contents: BundleContents, seal: str, *, is_checked: bool, follows_namesake: bool
) -> Preview:
    study, samples = contents.study, contents.samples
    notices = _notices(study)
    if follows_namesake:
        notices.append(
            f"It will become the newest version of this workspace's {study.name}. To keep them "
            "apart, give it another study name."
        )
    intact = "has the seal that you gave" if is_checked else "is intact"
    brings = (
        f"{counted(len(contents.timings), 'timing')} and {counted(len(contents.notes), 'note')}"
    )
    return Preview(
        request=request,
        study=study.name,
        summary=f"The bundle {intact}. {_summary(study, samples)} It brings {brings}.",
        samples=_first_samples(study, samples),
        choices=_choices(_before_any_result(study)),
        notices=notices,
        seal=seal,
    )


def _before_any_result(study: Study) -> Study:
    """A search's answer is a result, and so are the figures that a bundle's author claims."""
    answer = study.protocol.candidate if study.protocol and study.protocol.search else None
    systems = {name: system for name, system in study.systems.items() if name != answer}
    return study.model_copy(update={"systems": systems, "claims": {}})


def _choices(study: Study) -> list[str]:
    claims = [f"{name} = {figure}" for name, figure in study.claims.items()]
    protocol = about_study.choices(study) if study.protocol else []
    return [*protocol, *([f"Claims: {', '.join(claims)}"] if claims else [])]


def _notices(study: Study) -> list[str]:
    return [*study.notices, *([words.SIMULATED] if study.simulated else [])]


def _summary(study: Study, samples: Samples) -> str:
    classes = counted(len(study.class_names), "class", "classes")
    groups = [f"{name} ({counted(len(g.levels), 'level')})" for name, g in samples.groups.items()]
    seeds = len(study.seeds)
    streams = counted(len(study.streams), "stream") + (f" under {seeds} seeds" if seeds > 1 else "")
    size = counted(len(samples) // max(seeds, 1), "sample")
    return f"{size} of {classes}, in {streams}. Groups: {words.listed(groups) or 'none'}."


def _files(joined: Joined, shown: Mapping[str, str], taken_as: str) -> Iterator[dict[str, str]]:
    for reading in joined.readings:
        yield {
            "File": shown[reading.source],
            "Taken as": taken_as.format(reading.stream or "labels"),
            "It holds": "; ".join(f"{role}: {held}" for role, held in reading.roles.items()),
        }


def _first_samples(study: Study, samples: Samples) -> list[dict[str, str]]:
    groups = list(samples.groups.items())[:_GROUPS_SHOWN]
    return [
        {"Sample": samples.ids[row], "True class": study.class_names[samples.labels[row]]}
        | {f"Group: {name}": group.levels[group.codes[row]] for name, group in groups}
        for row in range(min(_SAMPLES_SHOWN, len(samples)))
    ]
