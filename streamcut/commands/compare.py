"""The command that judges saved score files."""

import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from streamcut.commands.options import AsJson, IdColumn, LabelBase, LabelColumn, WorkspaceDir
from streamcut.data.errors import InputError

app = Typer()


@app.command()
def compare(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Score files, or NAME=FILE.")],
    drop: Annotated[list[str], Option(metavar="STREAM", help="The stream to leave out.")],
    labels: Annotated[Path | None, Option(help="Labels and groups.")] = None,
    weights: Annotated[list[str] | None, Option(help="One for each file, in order.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="The group to resample, or none.")
    ] = None,
    margin: Annotated[float | None, Option(metavar="PP", help="The loss that you accept.")] = None,
    group: Annotated[
        list[str] | None, Option(metavar="NAME=REGEX", help="Take a group from the sample ids.")
    ] = None,
    class_names: Annotated[Path | None, Option(help="A list or table of names.")] = None,
    label_base: LabelBase = None,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    score_columns: Annotated[
        str | None,
        Option(metavar="COLUMNS", help="Headings, as in walk,run or 'logit_*', or numbers: 2-9."),
    ] = None,
    split: Annotated[
        str | None, Option(help="The split to judge, where a file has several.")
    ] = None,
    space: Annotated[Literal["logits", "probabilities"] | None, Option(help="To fuse in.")] = None,
    allow_chance: Annotated[
        list[str] | None, Option(metavar="STREAM", help="Accept a stream at chance level.")
    ] = None,
    name: Annotated[str | None, Option(help="The study's name.")] = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Judge dropping a stream, from saved score files."""
    from streamcut.commands import printing
    from streamcut.data.imports.compose import CompareOptions, default_name, named_files
    from streamcut.data.store.workspace import Workspace
    from streamcut.library import comparing, importing
    from streamcut.library.voice import ALOUD
    from streamcut.views.words import about_study

    drop = [stream.strip() for listed in drop for stream in listed.split(",")]
    store, named = Workspace.locate(workspace), {s: str(p) for s, p in named_files(files).items()}
    try:
        numbers = [float(w) for text in weights or () for w in re.findall(r"[^\s,]+", text)]
    except ValueError:
        raise InputError("--weights takes numbers, as in --weights 0.6,0.4.") from None
    options = CompareOptions.parse(
        {
            "name": name or default_name(named, drop),
            "files": named,
            "drop": drop,
            "weights": numbers or None,
            "cluster": cluster,
            "margin": margin,
            "space": space,
            "allow_chance": allow_chance or (),
            "samples": {
                "labels": labels and str(labels.resolve()),
                "label_base": label_base,
                "split": split,
                "id_column": id_column,
                "label_column": label_column,
                "score_columns": score_columns or (),
                "class_names": class_names and str(class_names.resolve()),
                "groups": dict(assignment.partition("=")[::2] for assignment in group or ()),
            },
        }
    )
    result = importing.store(comparing.prepare(options, Path(), voice=ALOUD), store, ALOUD)
    written = f"The study file is {importing.study_file_in(store, options.name)}."
    ALOUD.tell("\n".join([*about_study.choices(result.study), written]))
    printing.print_result(result, as_json)
