"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streamcut.data.errors import InputError
from streamcut.data.network_names import NetworkName

WorkspaceDir = Annotated[
    Path | None,
    Option("--workspace", metavar="DIR", help="Default: $STREAMCUT_WORKSPACE, else ./workspace."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone; progress goes to stderr.")]
Device = Annotated[str, Option(help="auto (CUDA, else the CPU), cpu, cuda, cuda:N or mps.")]
Engine = Annotated[Literal["fast", "eager"], Option(help="eager is plain PyTorch.")]
Network = Annotated[NetworkName | None, Option(help="The architecture.")]
StudyName = Annotated[str, Argument(metavar="NAME", help="A study in the workspace.")]
Out = Annotated[Path, Option(metavar="FILE", help="The file to write.")]
LabelBase = Annotated[int | None, Option(min=0, max=1, help="What the labels count from.")]
ThirdChannel = Annotated[
    Literal["depth", "confidence"] | None, Option(help="What follows x and y in a clip.")
]
IdColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The ids' heading or number from 1, or none.")
]
LabelColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The true labels' heading, or number from 1.")
]
Port = Annotated[int, Option(min=1, max=65535)]


def refuse_without(needed: str, **options: object) -> None:
    """An option that would have no effect shows that something else was meant."""
    for name, value in options.items():
        if value:
            raise InputError(f"--{name} only applies with {needed}. Add that, or leave it out.")
