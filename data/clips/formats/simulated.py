"""A simulated data set for the demo: a jointed figure, twelve actions, 24 camera setups.

Some actions differ mainly in pose and some mainly in tempo or direction, and each setup has its own
angle and noise, so that the streams make different mistakes.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamcut.data.clips.clip import Clip, DatasetDescription, Frames
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest
from streamcut.data.layouts import Layout
from streamcut.data.study_file.dataset import Split

Curve = NDArray[Any]
SETUPS = range(1, 25)
TAKES = {"train": 4, "test": 8}  # of each action in each setup

# Angles in radians from a standing pose. Limbs swing forward, spread sideways and bend in the
# middle. `hold` rises and falls once over the clip; `turn` is the phase of a repeated movement.
ACTIONS: dict[str, Callable[[Curve, Curve], dict[str, Curve]]] = {
    "wave": lambda hold, turn: {
        "right_spread": hold * (2.1 + 0.35 * np.sin(3 * turn)),
        "right_elbow": hold * 0.6,
    },
    "raise a hand": lambda hold, turn: {"right_spread": hold * 2.3, "right_elbow": hold * 0.4},
    "drink": lambda hold, turn: {
        "right_swing": hold * 0.9,
        "right_elbow": hold * 2.1,
        "lean": hold * -0.1,
    },
    "answer the phone": lambda hold, turn: {
        "right_swing": hold * 0.7,
        "right_spread": hold * 0.35,
        "right_elbow": hold * 2.4,
    },
    "circle clockwise": lambda hold, turn: {
        "right_swing": hold * (1.4 + 0.4 * np.sin(2 * turn)),
        "right_spread": hold * 0.4 * np.cos(2 * turn),
    },
    "circle anticlockwise": lambda hold, turn: {
        "right_swing": hold * (1.4 + 0.4 * np.sin(2 * turn)),
        "right_spread": hold * -0.4 * np.cos(2 * turn),
    },
    "clap": lambda hold, turn: {
        **dict.fromkeys(("left_swing", "right_swing", "left_elbow", "right_elbow"), hold * 0.8),
        **dict.fromkeys(("left_spread", "right_spread"), hold * (0.3 * np.sin(3 * turn) - 0.1)),
    },
    "push": lambda hold, turn: {
        **dict.fromkeys(("left_swing", "right_swing"), hold * (1 + 0.3 * np.sin(turn))),
        **dict.fromkeys(("left_elbow", "right_elbow"), hold * (0.7 - 0.4 * np.sin(turn))),
    },
    "bow": lambda hold, turn: {"lean": hold * 0.8},
    "pick up": lambda hold, turn: {
        "lean": hold * 0.9,
        "right_swing": hold * 0.5,
        **dict.fromkeys(("left_hip", "right_hip"), hold * 0.2),
        **dict.fromkeys(("left_knee", "right_knee"), hold * 0.35),
    },
    "walk on the spot": lambda hold, turn: _steps(2 * turn, knee=0.7, elbow=0.4),
    "jog on the spot": lambda hold, turn: _steps(2.7 * turn, knee=0.9, elbow=0.7),
}


def _steps(turn: Curve, knee: float, elbow: float) -> dict[str, Curve]:
    angles: dict[str, Curve] = {}
    for side, wave in (("left", np.sin(turn)), ("right", -np.sin(turn))):
        lift = np.maximum(wave, 0)
        angles |= {f"{side}_hip": 0.7 * knee * lift, f"{side}_knee": 1.3 * knee * lift}
        angles |= {f"{side}_swing": -0.4 * wave, f"{side}_elbow": np.full_like(wave, elbow)}
    return angles


def _direction(swing: Curve, spread: Curve) -> Curve:
    """Straight down at zero; x is the figure's side, y is up and z is forward."""
    parts = np.sin(spread), -np.cos(spread) * np.cos(swing), np.cos(spread) * np.sin(swing)
    return np.stack(parts, axis=-1)


def _pose(angle: Callable[[str], Curve]) -> Curve:
    """(T, 20, 3), in the Kinect v1 order."""
    lean = angle("lean")
    up = -_direction(-lean, 0 * lean)
    trunk, arms, legs = [up * height for height in (0, 0.1, 0.48, 0.68)], [], []
    for side, sign in (("left", -1), ("right", 1)):
        swing, spread = angle(f"{side}_swing"), sign * (0.12 + angle(f"{side}_spread"))
        forearm = _direction(swing + angle(f"{side}_elbow"), spread)
        shoulder = up * 0.42 + (sign * 0.18, 0, 0)
        elbow = shoulder + 0.28 * _direction(swing, spread)
        arms += [shoulder, elbow, elbow + 0.25 * forearm, elbow + 0.33 * forearm]
        thigh, hip = angle(f"{side}_hip"), 0 * up + (sign * 0.09, -0.06, 0)
        knee = hip + 0.42 * _direction(thigh, 0 * thigh)
        ankle = knee + 0.4 * _direction(thigh - angle(f"{side}_knee"), 0 * thigh)
        legs += [hip, knee, ankle, ankle + np.array([0, -0.04, 0.12])]
    joints = np.stack([*trunk, *arms, *legs], axis=1)
    joints[..., 1] -= joints[..., 1].min(axis=1, keepdims=True)
    return joints


def _perform(action: str, yaw: float, noise: float, rng: np.random.RandomState) -> Frames:
    time = np.linspace(0, 1, rng.randint(32, 56)) ** rng.uniform(0.8, 1.25)
    hold = np.minimum(1.6 * np.sin(np.pi * time), 1)
    angles = ACTIONS[action](hold, 2 * np.pi * time * rng.uniform(0.85, 1.15) + rng.uniform(0, 2))

    def angle(name: str) -> Curve:
        sway = 0.08 * np.sin(rng.uniform(3, 14) * time + rng.uniform(0, 7)) + rng.normal(0, 0.09)
        return np.asarray(angles.get(name, 0) * rng.normal(1, 0.15) + sway)

    joints = _pose(angle) * rng.uniform(0.88, 1.12)
    cos, sin = np.cos(yaw), np.sin(yaw)
    joints = joints @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + (0, -1, 3)
    return np.asarray((joints + rng.normal(0, noise, joints.shape))[:, None], np.float32)


def _clips() -> Iterator[Clip]:
    rng = np.random.RandomState(0)  # NumPy promises this generator's stream for ever
    for setup in SETUPS:
        yaw, noise = rng.uniform(-0.9, 0.9), rng.uniform(0.004, 0.022)
        for label, action in enumerate(ACTIONS):
            for take in range(TAKES["test" if setup % 2 else "train"]):
                frames = _perform(action, yaw + rng.normal(0, 0.1), noise, rng)
                groups = {"setup": str(setup), "sensor": "noisy" if noise > 0.013 else "clean"}
                yield Clip(f"sim_s{setup:02}_a{label:02}_t{take}", label, frames, groups)


def read(request: DatasetRequest) -> DatasetReading:
    description = DatasetDescription(
        layout=Layout.parse("kinect-v1"),
        class_names=tuple(ACTIONS),
        splits={"xset": Split(by="setup", train=tuple(SETUPS[1::2]))},
        simulated=True,
    )
    return DatasetReading(
        description, len(SETUPS) // 2 * len(ACTIONS) * sum(TAKES.values()), _clips()
    )
