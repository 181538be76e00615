"""Takes in a timing that was made on another host."""

from pathlib import Path

from streamcut.data import limits
from streamcut.data.errors import InputError, about, reading
from streamcut.data.store import writes
from streamcut.data.store.records import Study, TimingFile
from streamcut.data.store.workspace import Workspace


def take_in_timing(workspace: Workspace, study: Study, path: Path) -> str:
    with about(path), reading("a timing"):
        limits.enforce("bytes", path.stat().st_size, limits.CLIP_BYTES)
        file = TimingFile.model_validate_json(path.read_bytes())
        if not study.is_timed_by(file.timing):
            raise InputError(
                f"timed other networks or systems than those of {study.name}. Time a copy of this "
                "workspace, or its bundle."
            )
    with workspace.write() as connection:
        return writes.add_timing(connection, file.timing.replace(study=study.name), file.trace)
