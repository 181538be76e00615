"""The weights and names of a reference and a candidate that are each given by their streams."""

from collections.abc import Mapping, Sequence

from streamcut.data.errors import InputError
from streamcut.data.systems import System

PAPER_WEIGHTS = {"joint": 0.3, "bone": 0.3, "joint_motion": 0.2, "bone_motion": 0.2}
_LONGEST_NAME = 50


def two_systems(
    streams: Sequence[str],
    reference: Sequence[str],
    candidate: Sequence[str],
    weights: Mapping[str, float] | Sequence[float] | None,
) -> dict[str, System]:
    """The reference and then the candidate, by name. A stream has one weight in both."""
    if set(reference) == set(candidate):
        raise InputError("the reference and the candidate have the same streams. Change one.")
    judged = [stream for stream in streams if stream in (*reference, *candidate)]
    stated = _stated_weights(streams, judged, [*reference, *candidate], weights)

    def system(named: Sequence[str]) -> System:
        chosen = [stream for stream in streams if stream in named]
        if len(chosen) == 1:
            return System(weights={chosen[0]: 1})
        if stated:
            return System.parse({"weights": {stream: stated[stream] for stream in chosen}})
        if set(chosen) <= PAPER_WEIGHTS.keys() <= set(judged):
            return System(weights=PAPER_WEIGHTS).keeping(chosen)
        return System(weights=dict.fromkeys(chosen, 1 / len(chosen)))

    old = system(reference)
    new = old.keeping(candidate) if set(candidate) < set(reference) else system(candidate)
    names = ["+".join(old.streams), "+".join(new.streams)]
    is_clear = names[0] != names[1] and max(map(len, names)) <= _LONGEST_NAME
    are_single = len(old.streams) == len(new.streams) == 1
    return dict(
        zip(
            names if is_clear or are_single else ["reference", "candidate"], (old, new), strict=True
        )
    )


def _stated_weights(
    streams: Sequence[str],
    judged: Sequence[str],
    as_named: Sequence[str],
    weights: Mapping[str, float] | Sequence[float] | None,
) -> Mapping[str, float] | None:
    if weights is None:
        return None
    if not isinstance(weights, Mapping):
        if len(weights) != len(streams):
            raise InputError(f"give {len(streams)} weights, one for each file, in order.")
        order = list(dict.fromkeys(as_named))
        by_file = dict(zip(streams, weights, strict=True))
        if len(order) == len(streams) and by_file != dict(zip(order, weights, strict=True)):
            raise InputError(
                "the weights could follow the order of the files or that of the reference and the "
                f"candidate. List the files as {', '.join(order)}."
            )
        weights = by_file
    if not set(judged) <= weights.keys() <= set(streams):
        raise InputError(f"give a weight for each of {', '.join(judged)}, and no more.")
    if idle := [stream for stream in judged if not weights[stream] > 0]:
        raise InputError(f"{idle[0]} is to be judged, so it needs a weight above 0. Give it one.")
    return weights
