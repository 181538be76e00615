"""Refuses a top-k endpoint over scores that have lost the order of their lower classes."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from streamcut.data.errors import InputError
from streamcut.data.fusion import blocks
from streamcut.data.samples import Samples
from streamcut.data.store.records import Study
from streamcut.data.systems import Integers, Scores, Space, convert, fusion_space

_MOST_UNDECIDED = 0.001  # of an endpoint's samples: a tenth of the usual margin


def require_ranked(study: Study, samples: Samples, scores: Mapping[str, Scores]) -> None:
    """Any rule for such ties would favour one system, and could pass or flatter the candidate."""
    endpoints = [e for e in study.protocol.endpoints if e.k > 1] if study.protocol else []
    for endpoint in endpoints:
        counted = endpoint.counted(samples.labels, len(study.class_names), samples.groups)
        for stream in filter(study.has_scores, scores):
            own = study.spaces[stream]
            for space in _fusion_spaces(study, stream):
                parts = [
                    _undecided(convert(part[stream], own, space), samples.labels[rows], endpoint.k)
                    for rows, part in blocks({stream: scores[stream]})
                ]
                tied = np.count_nonzero(np.concatenate(parts) & counted)
                if tied > _MOST_UNDECIDED * counted.sum():
                    raise InputError(
                        f"endpoint {endpoint.name}: the {space} of {stream} cannot tell whether "
                        f"the true class is in the top {endpoint.k}. For {tied:,} of "
                        f"{counted.sum():,} samples it is tied with classes on both sides of that "
                        "line, as in votes or rounded probabilities. Use logits at full precision, "
                        "or leave this endpoint out."
                    )


def _fusion_spaces(study: Study, stream: str) -> list[Space]:
    systems = (system for system in study.systems.values() if stream in system.streams)
    return sorted({fusion_space(s, study.spaces) for s in systems}) or [study.spaces[stream]]


def _undecided(scores: Scores, labels: Integers, k: int) -> NDArray[np.bool_]:
    """Half precision makes a few close scores equal now and then. That is let pass."""
    true = scores[np.arange(len(labels)), labels][:, None]
    above, tied = (np.count_nonzero(found, axis=1) for found in (scores > true, scores == true))
    is_erased = (tied > 3) | (above + tied == scores.shape[1])
    return np.asarray((above < k) & (k < above + tied) & is_erased)
