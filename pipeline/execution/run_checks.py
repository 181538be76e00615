"""Stored runs that no verdict may rest on."""

import json
from collections.abc import Iterator

import numpy as np

from streamcut.data.errors import InputError
from streamcut.data.imports.checks import at_chance
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.planning.plan import StudyPlan

_DECISIONS = """
    select list_position(logits, list_max(logits)) - 1 as decision
    from scores where run = ? order by position
"""
_RUNS_WITH_EQUAL_SCORES = """
    select a.run, a.provenance from runs a join runs b using (weights, scores_digest)
    where a.run != b.run
"""


def falsely_reduced_runs(workspace: Workspace) -> frozenset[str]:
    """Runs stored as bfloat16 whose scores are float32's, which release 0.2.0 could write."""
    if not workspace.database.exists():
        return frozenset()
    with workspace.read() as connection:
        runs = connection.sql(_RUNS_WITH_EQUAL_SCORES).fetchall()
    return frozenset(run for run, made in runs if json.loads(made).get("precision") == "bfloat16")


def _at_chance(plan: StudyPlan, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Each network on its own: pooled seeds repeat clips, and a good fold would hide a bad one."""
    study = plan.study
    with workspace.read() as connection:
        for name, stream in study.streams.items():
            for run, part in zip(stream.runs, study.parts, strict=True):
                labels = plan.sample_sets[part.sample_set].labels
                decisions = np.asarray(
                    connection.execute(_DECISIONS, [run]).fetchnumpy()["decision"]
                )
                if len(decisions) == len(labels) and at_chance(decisions, labels):
                    facts = [f"fold {part.fold}"] if part.fold else []
                    facts += [f"seed {part.seed}"] if len(study.seeds) > 1 else []
                    facts.append(f"{(decisions == labels).sum():,} of {len(labels):,} right")
                    yield name, f"{name} ({', '.join(facts)})"


def chance_notices(plan: StudyPlan, workspace: Workspace) -> tuple[str, ...]:
    """Two useless systems are equally good, so they would meet any margin."""
    useless = list(_at_chance(plan, workspace))
    if refused := [text for name, text in useless if name not in plan.may_be_at_chance]:
        raise InputError(
            f"at chance level on the test clips: {_listed(refused)}. No result is given; the "
            "weights and scores are kept. Check the labels, the layout and the recipe, or a "
            "checkpoint's form and preprocessing. If a stream really is useless, set "
            "allow_chance = true under its [training], variant or checkpoint, and run again."
        )
    allowed = [text for _, text in useless]
    return (f"At chance level, as the study allows: {_listed(allowed)}.",) if allowed else ()


def _listed(networks: list[str]) -> str:
    more = f" and {len(networks) - 6} more" if len(networks) > 6 else ""
    return ", ".join(networks[:6]) + more
