"""The headline names a dropped stream only where that is the whole difference."""

import pytest

from tests.conftest import edited

FULL = "{ joint = 0.3, bone = 0.3, joint_motion = 0.2, bone_motion = 0.2 }"
KEPT = "{ joint = 0.375, bone = 0.375, joint_motion = 0.25 }"
REPLACING = "Replacing full4 with stream3"


@pytest.mark.parametrize(
    ("reference", "candidate", "opening"),
    [
        (FULL, KEPT, "Dropping bone_motion"),
        (
            FULL,
            "{ joint = 3, bone = 3, joint_motion = 2, bone_motion = 0 }",
            "Dropping bone_motion",
        ),
        (
            FULL,
            "{ joint = 0.4286, joint_motion = 0.2857, bone_motion = 0.2857 }",
            "Dropping bone",
        ),
        (
            f'{{ weights = {FULL}, space = "probabilities" }}',
            "{ joint = 1 }",
            "Dropping bone, joint_motion and bone_motion",
        ),
        (FULL, "{ joint = 1, bone = 1, joint_motion = 1 }", REPLACING),
        (FULL, f'{{ weights = {KEPT}, space = "probabilities" }}', REPLACING),
        (FULL, f'{{ weights = {KEPT}, first = ["joint"], threshold = 0.9 }}', REPLACING),
        (f'{{ weights = {FULL}, first = ["joint"], threshold = 0.9 }}', KEPT, REPLACING),
    ],
)
def test_headline(cli, scores, reference, candidate, opening):
    edited(edited(scores, KEPT, candidate), f"full4 = {FULL}", f"full4 = {reference}")
    assert f"{opening} changes top-1 accuracy" in " ".join(cli("run", scores).out.split())
