"""The nested text that NTU RGB+D and UAV-Human share: frames, their bodies, their joints."""

import io

import numpy as np

from streamcut.data import limits
from streamcut.data.clips.clip import Frames, tidy
from streamcut.data.clips.expected import expecting
from streamcut.data.clips.tracks import RULES, Bodies
from streamcut.data.errors import InputError
from streamcut.data.recipes import TrackRule


def parse_bodies(content: bytes, joints: int) -> Bodies:
    # Python visits only the few lines that give the structure; one library call reads the numbers.
    breaks = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")) + 1
    starts = [0, *breaks.tolist()]
    if starts[-1] < len(content):
        starts.append(len(content))
    frame_of, body_ids, blocks = [], [], []
    line = 0
    try:
        frames = int(content[: starts[1]])
        limits.enforce("frames", frames, limits.FRAMES)
        line = 1
        for frame in range(frames):
            count = int(content[starts[line] : starts[line + 1]])
            line += 1
            for _ in range(count):
                # Ids have 17 digits, so as floats different bodies would merge.
                body_ids.append(int(content[starts[line] : starts[line + 1]].split(None, 1)[0]))
                line += 1
                if (listed := int(content[starts[line] : starts[line + 1]])) != joints:
                    raise InputError(f"line {line + 1} announces {listed} joints, not {joints}.")
                blocks.append(content[starts[line + 1] : starts[line + 1 + joints]])
                frame_of.append(frame)
                line += 1 + joints
    except IndexError:
        raise InputError(f"is truncated: it breaks off at line {len(starts) - 1}.") from None
    except ValueError:
        raise InputError(
            f"line {line + 1} should hold a count or a body id, as in the skeleton text of NTU "
            "RGB+D and UAV-Human."
        ) from None
    if not blocks:
        raise InputError("has no body in any frame.")
    last = blocks[-1].splitlines()
    if len(last[-1].split()) < len(last[0].split()):
        raise InputError("is truncated within its last line.")
    if content[starts[line] :].strip():
        raise InputError(f"goes on after the {frames} frames that it announces.")
    text = io.BytesIO(b"".join(blocks))
    with expecting("skeleton text, in which each joint's line starts with x, y and z"):
        xyz = np.loadtxt(text, np.float32, comments=None, usecols=(0, 1, 2), encoding="latin-1")
    if not np.isfinite(xyz).all():
        raise InputError("has NaN or infinite coordinates.")
    return Bodies(np.array(frame_of), body_ids, xyz.reshape(len(blocks), joints, 3))


def parse_skeleton(content: bytes, joints: int, rule: TrackRule) -> Frames:
    return tidy(RULES[rule](parse_bodies(content, joints)))
