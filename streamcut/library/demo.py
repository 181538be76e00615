"""The demo: the paper's cut, and then a search, over the same four networks."""

from collections.abc import Iterator

from streamcut.data.processes import cores
from streamcut.data.protocol import TimingSettings
from streamcut.data.search import SEARCHED
from streamcut.data.store.workspace import Workspace
from streamcut.library.result import Result
from streamcut.library.running import run_source
from streamcut.library.study_source import find_source
from streamcut.library.timing import take_timing
from streamcut.library.voice import SILENT, Voice
from streamcut.pipeline.execution.executors import Placement
from streamcut.pipeline.execution.jobs import TimingRequest
from streamcut.pipeline.planning.tasks import Resources


def _timed(result: Result, device: str, voice: Voice) -> Result:
    """A Quick timing. It is no part of the protocol, so no machine can change the verdict."""
    comparison = result.comparison
    if result.timing is None and comparison.candidate != comparison.reference:
        request = TimingRequest(
            study=result.study.name,
            reference=comparison.reference_name,
            candidate=comparison.candidate_name,
            settings=TimingSettings(protocol="quick"),
            device=device,
        )
        assert result.workspace is not None
        take_timing(result.workspace, request, voice)
    return result


def run_demo(workspace: Workspace, device: str, voice: Voice) -> Iterator[Result]:
    cut = find_source("demo")
    search = cut.changed(
        {"name": "demo-search", "protocol": {"candidate": SEARCHED, "search": "cascade"}}
    )
    placement = Placement(resources=Resources(device=device, threads=cores(), engine="fast"))
    yield _timed(run_source(cut, workspace, placement, voice, also_frozen=search), device, voice)
    voice.tell("\nNow a search, whose settings were also stored before any training.")
    yield _timed(run_source(search, workspace, placement, SILENT), device, voice)
