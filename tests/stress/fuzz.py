"""Feeds each parser damaged copies of files that we write. It must answer or refuse, and quickly.

python -m tests.stress.fuzz [--seconds 120] [TARGET ...]
"""

import argparse
import pickle
import random
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from streamcut.data.clips.formats import read_clip
from streamcut.data.errors import InputError
from streamcut.data.imports.class_names import load_class_names
from streamcut.data.study_file import parse_study, read_study_text
from streamcut.library.importing import UnsavedImport
from streamcut.library.voice import SILENT
from tests.support.files import FIRST_BODY_ID, person, skeleton_text, write_clips, write_scores

TOKENS = [
    b"\n",
    b",",
    b";",
    b'"',
    b"-1",
    b"0",
    b"nan",
    b"1e99",
    b"9" * 25,
    b" ",
    b"\xff",
    b"\0",
    b"[]",
    b"{}",
]
Target = tuple[Path, Callable[[], object]]


def damaged(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randrange(len(content) + 1)
        end, other = start + rng.choice((0, 1, 1, 3, 20, 10**6)), rng.randrange(len(content) + 1)
        patch = rng.choice((b"", rng.randbytes(1), rng.choice(TOKENS), content[other : other + 12]))
        content = content[:start] + patch + content[end:]
    return content


def targets(folder: Path) -> dict[str, Target]:
    study, rng = write_scores(folder, samples=24, classes=3, setups=3), np.random.default_rng(0)
    saved, trained = dict(np.load(folder / "joint.npz")), write_clips(folder / "clips", clips=1)
    ids, text = saved["sample_ids"].tolist(), study.read_text()
    pd.DataFrame(saved["logits"], ids).add_prefix("s").to_csv(folder / "scores.csv")
    pd.DataFrame({"id": ids, "label": saved["labels"], "site": "a"}).to_csv(
        folder / "labels.csv", index=False
    )
    (folder / "scores.pkl").write_bytes(
        pickle.dumps(dict(zip(ids, saved["logits"], strict=True)), 3)
    )
    (folder / "names.csv").write_text("id,name\n0,wave\n1,clap\n2,bow\n")
    frames = [[(FIRST_BODY_ID + i, person(rng, 1)[0]) for i in range(t % 4)] for t in range(5)]
    (folder / "a.skeleton").write_bytes(skeleton_text(frames))

    def importing(text: str) -> object:
        file = parse_study(text)
        return file.scores and UnsavedImport.read(file, folder, SILENT)

    parsers: dict[str, tuple[str | Path, Callable[[], object]]] = {
        "score table": ("scores.csv", lambda: importing(text.replace("joint.npz", "scores.csv"))),
        "pickle": ("scores.pkl", lambda: importing(text.replace("joint.npz", "scores.pkl"))),
        "labels": ("labels.csv", lambda: importing(f'{text}[samples]\nlabels = "labels.csv"')),
        "class names": ("names.csv", lambda: load_class_names("names.csv", folder, 3)),
        "skeleton": (
            "a.skeleton",
            lambda: [
                read_clip(folder / "a.skeleton", r) for r in ("longest", "denoised", "energy")
            ],
        ),
        "import study": (study, lambda: importing(read_study_text(study))),
        "training study": (trained, lambda: parse_study(read_study_text(trained))),
    }
    return {name: (folder / path, parse) for name, (path, parse) in parsers.items()}


def fuzz(target: Target, go_on: Callable[[int], bool]) -> tuple[int, dict[str, bytes]]:
    """The number of tries, and an input for each distinct failure."""
    (path, parse), rng, tries, failures = target, random.Random(0), 0, {}
    original = path.read_bytes()
    parse()
    while go_on(tries):
        path.write_bytes(content := damaged(original, rng))
        tries, started = tries + 1, time.process_time()
        try:
            with warnings.catch_warnings(action="ignore"):
                parse()
        except InputError:
            pass
        except Exception as error:
            failures.setdefault(repr(error)[:80], content)
        if time.process_time() - started > 10:
            failures["slow"] = content
    path.write_bytes(original)
    return tries, failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30,) * 2)
    with tempfile.TemporaryDirectory() as folder:
        for name, target in targets(Path(folder)).items():
            if name in (options.names or [name]):
                end = time.monotonic() + options.seconds
                tries, failures = fuzz(target, lambda _, end=end: time.monotonic() < end)
                print(f"{name}: {tries:,} tries, {len(failures)} kinds of failure", flush=True)
                for failure, content in failures.items():
                    print(f"  {failure}: {content[:300]!r}", flush=True)


if __name__ == "__main__":
    main()
