"""Reading raw NTU files into the clip store, against a line-by-line reader.

    python -m benchmarks.reading [--out FILE]

The files are simulated: 50 to 115 frames, 22% with two people, about 250 kB each.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import interleaved, publish
from streamcut.data.clips.formats.skeleton_text import parse_skeleton
from streamcut.data.ids import ntu_ids
from tests.support.driving import measured
from tests.support.files import ntu_clip


def line_by_line(path: Path) -> dict[str, list[np.ndarray]]:
    lines, bodies = iter(path.read_text().splitlines()), {}
    for _ in range(int(next(lines))):
        for _ in range(int(next(lines))):
            body, joints = next(lines).split()[0], np.zeros((int(next(lines)), 3), np.float32)
            for joint in range(len(joints)):
                joints[joint] = np.array(next(lines).split()[:3], np.float32)
            bodies.setdefault(body, []).append(joints)
    return bodies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    rng, results = np.random.default_rng(0), {}
    contents = [ntu_clip(rng, rng.integers(50, 116), 1 + (n < 11)) for n in range(50)]
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, 10_000):
            (clips := Path(folder, str(count))).mkdir()
            paths = [clips / f"{name}.skeleton" for name in ntu_ids()[:: 113_945 // count][:count]]
            for number, path in enumerate(paths):
                path.write_bytes(contents[number % len(contents)])
            # The run reads everything into the store before it meets the split that cannot work.
            seconds, memory = measured(
                clips / "workspace",
                "run",
                "paper-final",
                "--data",
                clips,
                "--set",
                "dataset.split=none",
                code=2,
            )
            results[count] = {
                "seconds": seconds,
                "files_a_second": count / seconds,
                "peak_mb": memory,
            }
        ours = lambda path: parse_skeleton(path.read_bytes(), 25, "longest")  # noqa: E731
        ms = interleaved({"line_by_line": line_by_line, "ours": ours}, paths[:100])
    one_core = {name: 1000 / clip_ms for name, clip_ms in ms.items()}
    ratio = ms["line_by_line"] / ms["ours"]
    publish(
        {"files_a_second_on_one_core": one_core, "ratio": ratio, "command": results},
        parser.parse_args().out,
    )


if __name__ == "__main__":
    main()
