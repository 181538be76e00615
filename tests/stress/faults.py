"""Kills, full disks and other bad luck. After each, the same command must complete.

    python -m tests.stress.faults [--kills 60] [--out FILE]

The full disk is a small tmpfs, which needs root; otherwise a limit on file size stands in.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.timing import publish
from streamcut.data.files import digest
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.jobs import list_jobs
from streamcut.queries import catalogue
from streamcut.queries.stored_source import stored_evidence
from tests.support.driving import STREAMCUT, Finished, command, environment, finish, start
from tests.support.files import write_clips, write_scores


def check_whole(folder: Path) -> None:
    """The store opens, every stored run is complete, and every visible study loads."""
    workspace = Workspace(folder)
    assert "running" not in [state for _, state in list_jobs(workspace)]
    if not workspace.database.exists():
        return
    with workspace.read() as connection:
        partial = connection.sql("""
            select run from runs where (select count(*) from scores where scores.run = runs.run)
                != (select count(*) from samples where samples.sample_set = runs.sample_set)
            union all select run from scores anti join runs using (run)
            union all select timing from timings anti join traces using (timing)
        """).fetchall()
    assert not partial, partial
    for study_version, *_ in catalogue.list_studies(workspace).values():
        stored_evidence(workspace, study_version.study).scores(list(study_version.study.streams))


def stored_scores(folder: Path) -> str:
    with Workspace(folder).read() as connection:
        return digest(connection.sql("select run, scores_digest from runs order by run").fetchall())


def refusal(finished: Finished, cause: str) -> None:
    assert finished.code == 2 and cause in finished.err and "Traceback" not in finished.err, (
        finished
    )


@dataclass(frozen=True)
class Bench:
    root: Path
    clips: Path
    scores: Path

    @classmethod
    def create(cls, root: Path, *, clips: int = 96, samples: int = 4000) -> "Bench":
        return cls(
            root,
            write_clips(root / "clips", clips=clips),
            write_scores(root / "scores", samples=samples, classes=60),
        )

    def fresh(self, copy_of: Path | None = None) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.root))
        return shutil.copytree(copy_of, folder, dirs_exist_ok=True) if copy_of else folder


def _when(workspace: Path, pattern: str, process: subprocess.Popen[str]) -> float:
    while process.poll() is None and not any(workspace.glob(pattern)):
        time.sleep(0.005)
    return time.monotonic()


# The file whose appearance opens a phase, and the one that closes it.
PHASES = {
    "reading": ("clips/.partial-*", "clips/*.source"),
    "training": ("work/*.progress", "weights/[0-9a-f]*"),
    "scoring": ("weights/[0-9a-f]*", "never"),
    "import": ("database.lock", "never"),
    "timing": ("compute.lock", "never"),
}


def kills(bench: Bench, phase: str, count: int, seed: int = 0) -> int:
    """Kill at seeded moments of a phase. Returns how many met a live process."""
    base, arguments = None, ("run", bench.scores if phase == "import" else bench.clips, "--json")
    if phase == "timing":
        base = bench.fresh()
        assert command(base, *arguments).code == 0
        (base / "compute.lock").unlink(missing_ok=True)
        arguments = ("latency", "clips", "--engine", "eager", "--json")
    process = start(clean := bench.fresh(base), *arguments)
    opened, closed = (_when(clean, pattern, process) for pattern in PHASES[phase])
    assert finish(process).code == 0
    landed = 0
    for share in np.random.default_rng(seed).random(count):
        process = start(workspace := bench.fresh(base), *arguments)
        _when(workspace, PHASES[phase][0], process)
        time.sleep(0.9 * share * (closed - opened))
        process.kill()
        landed += finish(process).code == -9
        check_whole(workspace)
        again = command(workspace, *arguments)
        assert again.code == 0, again.err
        assert stored_scores(workspace) == stored_scores(clean)
        shutil.rmtree(workspace)
    return landed


@contextmanager
def _mounted(folder: Path, *how: object) -> Iterator[None]:
    subprocess.run(["mount", *map(str, how), folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def full_disk(bench: Bench, study: Path, kilobytes: int, *, real: bool) -> bool:
    """Returns whether the space really ran out."""
    workspace = bench.fresh()

    def recover(first: Finished) -> bool:
        if first.code:
            refusal(first, "the disk is full")
        check_whole(workspace)
        again = command(workspace, "run", study)
        assert again.code == 0, again.err
        return bool(first.code)

    if not real:
        limit = (kilobytes * 1024,) * 2
        return recover(
            command(
                workspace,
                "run",
                study,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
            )
        )
    with _mounted(workspace, "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs"):
        first = command(workspace, "run", study)
        subprocess.run(["mount", "-o", "remount,size=2g", workspace], check=True)
        return recover(first)


def removal_without_room(bench: Bench) -> None:
    """Needs root. There is room to delete a study, but not to copy what is left."""
    workspace, database = bench.fresh(), "streamcut.duckdb"
    with _mounted(workspace, "-t", "tmpfs", "-o", "size=2g", "tmpfs"):
        for name, seed in (("kept", 0), ("gone", 1)):
            study = write_scores(bench.root / name, samples=20_000, classes=60, seed=seed)
            assert command(workspace, "run", study, "--set", f"name={name}").code == 0
        size = (workspace / database).stat().st_size
        subprocess.run(["mount", "-o", f"remount,size={size + 2**23}", workspace], check=True)
        refusal(command(workspace, "remove", "gone"), "remove --unused")
        assert not any(workspace.glob(".partial-*"))
        check_whole(workspace)
        subprocess.run(["mount", "-o", "remount,size=2g", workspace], check=True)
        assert command(workspace, "remove", "--unused").code == 0
        assert (workspace / database).stat().st_size < 0.7 * size
        check_whole(workspace)


def read_only(bench: Bench) -> None:
    result = command(workspace := bench.fresh(), "run", bench.scores, "--json").json
    # Root ignores permission bits, unless it gives that right up.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def without_rights(*arguments: object) -> Finished:
        line = [*prefix, *STREAMCUT, *map(str, arguments)]
        done = subprocess.run(line, env=environment(workspace), capture_output=True, text=True)
        return Finished(done.returncode, done.stdout, done.stderr)

    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    refusal(without_rights("run", bench.scores), "read-only")
    assert without_rights("gate", "scores", "--json").json == result
    subprocess.run(["chmod", "-R", "u+w", workspace], check=True)
    assert command(workspace, "run", bench.scores, "--json").json == result


def truncated_checkpoint(bench: Bench, trained: Path) -> None:
    workspace = bench.fresh(trained)
    weights = next(workspace.glob("weights/*"))
    whole = weights.read_bytes()
    weights.write_bytes(whole[: len(whole) // 2])
    predict = (
        "predict",
        bench.clips.parent / "clips/c0.npy",
        "--study",
        "clips",
        "--system",
        "both",
    )
    refusal(command(workspace, *predict), weights.name)
    assert "is damaged" in command(workspace, "run", bench.clips).err
    assert command(workspace, *predict, "--engine", "eager").code == 0


def two_at_once(bench: Bench) -> None:
    workspace = bench.fresh()
    runs = [(bench.clips,), (bench.clips, "--set", "name=twin"), (bench.scores,)]
    finished = [
        finish(process) for process in [start(workspace, "run", *arguments) for arguments in runs]
    ]
    assert [outcome.code for outcome in finished] == [0, 0, 0], finished
    assert sum("Nothing to train" in outcome.err for outcome in finished) == 1
    check_whole(workspace)


def held_open(bench: Bench, trained: Path) -> None:
    workspace = bench.fresh(trained)
    with duckdb.connect(workspace / "streamcut.duckdb", read_only=True):
        refusal(command(workspace, "run", bench.scores), "open in another program")
    check_whole(workspace)
    assert command(workspace, "run", bench.scores).code == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=60)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench, real = Bench.create(Path(folder), samples=40_000), os.geteuid() == 0
        trained = bench.fresh()
        assert command(trained, "run", bench.clips).code == 0
        sizes = [(bench.scores, k) for k in (100, 3000, 15_000, 30_000)] + [
            (bench.clips, k) for k in (100, 900, 2500)
        ]
        filled = sum(full_disk(bench, *study_and_size, real=real) for study_and_size in sizes)
        if real:
            removal_without_room(bench)
        read_only(bench)
        truncated_checkpoint(bench, trained)
        two_at_once(bench)
        held_open(bench, trained)
        landed = {phase: kills(bench, phase, options.kills // len(PHASES)) for phase in PHASES}
    publish(
        {"kills_survived": landed, "full_disks_survived": filled, "real_disk": real}, options.out
    )


if __name__ == "__main__":
    main()
