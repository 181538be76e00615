"""Which group is resampled. docs/statistics.md gives the rule."""

from collections.abc import Collection

import numpy as np

from streamcut.data.errors import InputError, examples
from streamcut.data.headings import column_name, meaning_of
from streamcut.data.ids import NAMINGS, NTU
from streamcut.data.protocol import Protocol
from streamcut.data.samples import Grouping, Samples, same_partition
from streamcut.data.setting_names import CLUSTER
from streamcut.data.systems import Integers

INDEPENDENT = "none"
_BLANKS = "", "nan", "n/a", "<na>", "null"
SIDES = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}


def possible_clusters(samples: Samples) -> list[str]:
    """The groups within which samples may depend on each other, each partition once."""
    kept: dict[str, Grouping] = {}
    by_heading = sorted(samples.groups, key=lambda name: meaning_of(name) != "group")
    for name in by_heading:
        grouping, meaning = samples.groups[name], meaning_of(name)
        if (
            1 < len(grouping.levels) < samples.distinct
            and meaning not in ("division", "prediction", "measure")
            and (meaning == "group" or not _restates(grouping, samples.labels))
            and not {level.casefold() for level in grouping.levels} <= SIDES
            and not any(same_partition(grouping.codes, other.codes) for other in kept.values())
        ):
            kept[name] = grouping
    return list(kept)


def _restates(grouping: Grouping, labels: Integers) -> bool:
    """Whether a group is the label under another name, or some model's guess at it."""
    if same_partition(grouping.codes, labels):
        return True
    if not all(level.isascii() and level.isdecimal() for level in grouping.levels):
        return False
    numbers = np.array([float(level) for level in grouping.levels])[grouping.codes]
    by_chance = np.bincount(labels).max() / len(labels)
    return any((numbers == labels + base).mean() > (1 + by_chance) / 2 for base in (0, 1))


def default_clusters(samples: Samples, held_out: str | None = None) -> list[str]:
    """The one cluster that the data suggests, or none, or several where it is ambiguous.

    `held_out` is the group that divides training from test clips, where that is known.
    """
    possible = possible_clusters(samples)
    if naming := next((naming for naming in NAMINGS if naming.fits(samples.ids)), None):
        # NTU's XSet tests on the odd setups, and its development folds are even ones.
        setups = samples.groups["setup"].levels if naming is NTU and "setup" in possible else []
        held_out = "setup" if len({level[-1:] in "13579" for level in setups}) == 1 else "subject"
    # Of two groups that divide the samples alike, only one is listed as possible.
    if held_out in samples.groups and meaning_of(held_out) != "division":
        codes = samples.groups[held_out].codes
        if any(same_partition(codes, samples.groups[name].codes) for name in possible):
            return [held_out]
    return possible


def with_cluster(protocol: Protocol, samples: Samples, held_out: str | None = None) -> Protocol:
    """The protocol as it is stored: its cluster is a group, or None for independent samples."""
    cluster = _chosen(protocol.cluster, samples, held_out)
    if grouping := samples.groups.get(cluster or ""):
        blank = np.array([level.casefold() in _BLANKS for level in grouping.levels])[grouping.codes]
        if blank.any():
            missing = examples(samples.ids[row] for row in np.flatnonzero(blank).tolist())
            raise InputError(
                f"{cluster} is the cluster, but {blank.sum():,} samples have none ({missing}). "
                "Fill it in for each, as merged cells do not."
            )
    endpoints = [endpoint.spelt_as(samples.groups) for endpoint in protocol.endpoints]
    return protocol.replace(cluster=cluster, endpoints=endpoints)


def require_used(protocol: Protocol, samples: Samples, given: Collection[str]) -> None:
    """A group that the user took the trouble to give is never passed over in silence."""
    for name in given if protocol.cluster is None and not default_clusters(samples) else ():
        if 1 < len(samples.groups[name].levels) < samples.distinct:
            raise InputError(
                f"the group {name} does not look like a cluster, so the samples would count as "
                f"independent. Say which is meant: name it, or {INDEPENDENT!r}, as {CLUSTER}."
            )


def _chosen(stated: str | None, samples: Samples, held_out: str | None) -> str | None:
    if stated in samples.groups:
        return stated
    if stated is not None:
        spellings = [name for name in samples.groups if column_name(name) == column_name(stated)]
        return None if stated.lower() == INDEPENDENT else next(iter(spellings), stated)
    choices = default_clusters(samples, held_out)
    if len(choices) > 1:
        listed = ", ".join(
            f"{name} ({len(samples.groups[name].levels):,} levels)" for name in choices
        )
        raise InputError(
            f"several groups could be the cluster: {listed}. Name the one that new data would "
            f"bring new levels of, such as the subject, as {CLUSTER}. "
            f"{INDEPENDENT!r} treats the samples as independent."
        )
    return choices[0] if choices else None
