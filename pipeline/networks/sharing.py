"""Which people of a training batch have to be computed.

Absent people in the same slot have identical activations, so one row can stand for them all. With
that row weighted in the batch-norm statistics, the loss, the gradients and the running statistics
are exactly those of the whole batch.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Sharing(NamedTuple):
    kept: Tensor  # the people to compute; the last few are the shared rows
    source: Tensor  # for each person, the computed row that serves them
    counts: Tensor  # how many people each shared row stands for
    shares: Tensor  # of all people: the kept rows together, then each shared row's further copies


def absent_people(x: Tensor) -> Tensor:
    """(N, C, T, V, M) -> (N, M), true where a slot is all zeros."""
    return x.movedim(-1, 1).flatten(2).abs().amax(dim=2) == 0


def share_absent(x: Tensor, multiple: int = 1) -> Sharing | None:
    """None where nothing can be shared.

    Spare absent people are computed on their own to round the rows up to a `multiple`, so that a
    GPU meets few different shapes.
    """
    if x.shape[-1] == 1:
        return None
    absent = absent_people(x).cpu().numpy()
    people = np.arange(absent.size).reshape(absent.shape)
    groups = [rows[missing] for rows, missing in zip(people.T, absent.T, strict=True)]
    spare = (sum(len(group[1:]) for group in groups) - absent.size) % multiple
    for slot, group in enumerate(groups):
        given = min(spare, len(group[1:]))
        groups[slot], spare = group[given:], spare - given
    if not (groups := [group for group in groups if len(group) > 1]):
        return None
    alone = np.setdiff1d(people, np.concatenate(groups))
    source = np.empty(absent.size, np.int64)
    source[alone] = np.arange(len(alone))
    for index, group in enumerate(groups):
        source[group] = len(alone) + index
    kept, counts = np.append(alone, [g[0] for g in groups]), np.array([len(g) for g in groups])
    shares = np.append(len(kept), counts - 1) / absent.size
    if x.dtype != torch.float64:  # which MPS lacks
        shares = shares.astype(np.float32)
    return Sharing(*(torch.from_numpy(a).to(x.device) for a in (kept, source, counts, shares)))
