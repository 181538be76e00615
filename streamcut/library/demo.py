"""The demo: the paper's cut, and then a search, over the same four networks."""

from collections.abc import Iterator

from streamcut.data.processes import cores
from streamcut.data.search import SEARCHED
from streamcut.data.store.workspace import Workspace
from streamcut.library.result import Result
from streamcut.library.running import run_source
from streamcut.library.study_source import find_source
from streamcut.library.voice import SILENT, Voice
from streamcut.pipeline.execution.executors import Placement
from streamcut.pipeline.planning.tasks import Resources


def run_demo(workspace: Workspace, device: str, voice: Voice) -> Iterator[Result]:
    cut = find_source("demo")
    search = cut.changed(
        {"name": "demo-search", "protocol": {"candidate": SEARCHED, "search": "cascade"}}
    )
    placement = Placement(resources=Resources(device=device, threads=cores(), engine="fast"))
    yield run_source(cut, workspace, placement, voice, also_frozen=search)
    voice.tell("\nNow a search, whose settings were also stored before any training.")
    yield run_source(search, workspace, placement, SILENT)
