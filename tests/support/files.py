"""Writes simulated input files, for the benchmarks and the tests."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tests.support.driving import SHARED

STREAMS = ("joint", "bone", "joint_motion", "bone_motion")
FIRST_BODY_ID = 72057594037931101  # 17 digits: as floats, it and the next are equal
Frame = Sequence[tuple[int, np.ndarray]]  # body id and (joints, 3)


def skeleton_text(frames: Sequence[Frame]) -> bytes:
    """The NTU RGB+D text format, with CRLF and a NaN in a field that is not a coordinate."""
    rest = "277.4191 191.8218 1036.233 519.1677 -0.2059419 0.05349901 0.9692109 NaN 2"
    lines = [str(len(frames))]
    for bodies in frames:
        lines.append(str(len(bodies)))
        for body, joints in bodies:
            lines += [f"{body} 0 1 1 1 1 0 0.02764709 0.05745083 2", str(len(joints))]
            lines += [f"{x:.7g} {y:.7g} {z:.7g} {rest}" for x, y, z in joints.tolist()]
    return "\r\n".join([*lines, ""]).encode()


def person(rng: np.random.Generator, frames: int, action: int = 0, joints: int = 25) -> np.ndarray:
    """A tall cloud of joints whose pose depends on the action: (T, V, 3)."""
    pose = np.random.default_rng(action).normal(0, (0.1, 0.5, 0.1), (joints, 3)) + np.array(
        [0, 0, 3]
    )
    return (pose + rng.normal(0, 0.02, (frames, joints, 3))).astype(np.float32)


def ntu_clip(rng: np.random.Generator, frames: int, people: int, action: int = 0) -> bytes:
    tracks = [person(rng, frames, action + slot) for slot in range(people)]
    return skeleton_text(
        [
            [(FIRST_BODY_ID + slot, track[t]) for slot, track in enumerate(tracks)]
            for t in range(frames)
        ]
    )


def write_scores(
    folder: Path, *, samples: int = 4000, classes: int = 8, setups: int = 8, seed: int = 0
) -> Path:
    """Four streams that mostly agree, and their study file, whose path is returned."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.RandomState(seed)  # a stream that NumPy never changes
    labels, rows = np.arange(samples) % classes, np.arange(samples)
    common = rng.standard_normal((samples, classes)).astype(np.float32)
    common[rows, labels] += 2 + np.log(classes) / 2.5
    for stream in STREAMS:
        np.savez(
            folder / f"{stream}.npz",
            logits=common + 0.5 * rng.standard_normal(common.shape).astype(np.float32),
            labels=labels,
            setups=np.random.RandomState(seed + 1).randint(1, setups + 1, samples),
            sample_ids=[f"clip{row}" for row in rows],
        )
    scores = "\n".join(f'{stream} = "{stream}.npz"' for stream in STREAMS)
    path = folder / "study.toml"
    path.write_text(f"""\
name = "scores"
simulated = true

[scores]
{scores}

[systems]
full4 = {{ joint = 0.3, bone = 0.3, joint_motion = 0.2, bone_motion = 0.2 }}
stream3 = {{ joint = 0.375, bone = 0.375, joint_motion = 0.25 }}

[protocol]
reference = "full4"
candidate = "stream3"
cluster = "setup"
""")
    return path


def ensemble(
    samples: int, noise: Sequence[float] = (0.5, 0.6, 0.7, 0.8)
) -> tuple[dict, np.ndarray]:
    """The logits of streams s0, s1 and so on for eight classes, and the labels."""
    rng = np.random.RandomState(samples)
    labels = rng.randint(8, size=samples)
    common = 3 * np.eye(8)[labels] + rng.standard_normal((samples, 8))
    streams = (common + level * rng.standard_normal(common.shape) for level in noise)
    return {f"s{number}": s.astype(np.float32) for number, s in enumerate(streams)}, labels


def write_clips(folder: Path, *, clips: int = 96, epochs: int = 3) -> Path:
    """Your-own-clips data for two tiny streams, and its study file, whose path is returned."""
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    rng, rows = np.random.default_rng(0), ["id,label,subject,split"]
    for number in range(clips):
        action, subject = number % 4, number // 4 % 6
        people = [person(rng, 12 + number % 9, action + s, 17) for s in range(1 + (action == 3))]
        noise = rng.normal(0, 0.5, (len(people), 1, 17, 3))
        np.save(folder / "clips" / f"c{number}.npy", np.stack(people) + noise)
        rows.append(f"c{number},{action},{subject},{'test' if subject % 2 else 'train'}")
    (folder / "clips.csv").write_text("\n".join(rows) + "\n")
    path = folder / "study.toml"
    path.write_text(f"""\
name = "clips"
simulated = true

[dataset]
format = "arrays"
path = "clips"
table = "clips.csv"
layout = "coco-17"

[training]
network = "ctrgcn"
recipe = "small"
streams = ["joint", "bone"]
seed = 7
channels = [8, 16]
strides = [1, 2]
frames = 8
epochs = {epochs}
batch_size = 8

[systems]
both = {{ joint = 0.5, bone = 0.5 }}
one = {{ joint = 1 }}

[protocol]
reference = "both"
candidate = "one"
cluster = "subject"
replicates = 1000
""")
    return path


def paper_sized(folder: Path) -> Path:
    """The paper twin where ../shared has its builder, else other scores of its size."""
    builder = SHARED / "tools" / "paper_twin.py"
    if not builder.exists():
        return write_scores(folder, samples=59_477, classes=120, setups=16)
    subprocess.run([sys.executable, builder, folder], check=True)
    return folder / "study.toml"
