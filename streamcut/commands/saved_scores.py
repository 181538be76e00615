"""The commands that take score files: search, compare and fuse."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from streamcut.commands.options import (
    AsJson,
    Device,
    IdColumn,
    LabelBase,
    LabelColumn,
    StudyName,
    WorkspaceDir,
)

app = Typer()
_FILES = Argument(metavar="FILE...", help="Score files, or NAME=FILE. A NAME again adds a seed.")
_NEW_FILES = Argument(metavar="FILE...", help="Score files, or NAME=FILE.")
Labels = Annotated[Path | None, Option(help="Labels and groups.")]
Weights = Annotated[list[str] | None, Option(help="One for each file, in order.")]
Cluster = Annotated[str | None, Option(metavar="COLUMN", help="The group to resample, or none.")]
Margin = Annotated[float | None, Option(metavar="PP", help="The loss that you accept.")]
Endpoints = Annotated[
    list[str] | None,
    Option(
        metavar="SPEC",
        help="Also judge top5, mean_class_accuracy, newly_wrong,cap=2, top1,each=GROUP or "
        "top1,GROUP=LEVEL,margin=3.",
    ),
]
Groups = Annotated[
    list[str] | None, Option(metavar="NAME=REGEX", help="Take a group from the sample ids.")
]
Costs = Annotated[
    list[str] | None, Option(metavar="NAME=COST", help="A stream's cost. Give one for each.")
]
CostUnit = Annotated[str | None, Option(metavar="UNIT", help="Of --cost. Default: ms.")]
Checkpoints = Annotated[
    list[str] | None, Option(metavar="NAME=FILE", help="A stream's ONNX file or weights, to time.")
]
Shapes = Annotated[
    list[str] | None,
    Option(metavar="NAME[:INPUT]=SIZES", help="Where that file leaves sizes open: 1,3,224,224."),
]
RequiredSaving = Annotated[
    float | None, Option(metavar="PERCENT", help="A saving that the verdict also needs.")
]
Claims = Annotated[
    list[str] | None, Option(metavar="NAME=FIGURE", help="A printed figure to check: joint=81.45.")
]
ClassNames = Annotated[Path | None, Option(help="A list or table of names.")]
ScoreColumns = Annotated[
    str | None,
    Option(metavar="COLUMNS", help="Headings, as in walk,run or 'logit_*', or numbers: 2-9."),
]
Split = Annotated[str | None, Option(help="The split to judge, where a file has several.")]
Space = Annotated[Literal["logits", "probabilities"] | None, Option(help="To fuse in.")]
AllowChance = Annotated[
    list[str] | None, Option(metavar="STREAM", help="Accept a stream at chance level.")
]
NewName = Annotated[str | None, Option(help="The study's name.")]


@app.command()
def search(
    files: Annotated[list[str] | None, _FILES] = None,
    study: Annotated[
        str | None, Option(metavar="NAME", help="A stored study, in place of files.")
    ] = None,
    kind: Annotated[
        Literal["cascade", "subset"] | None,
        Option(help="Default: cascade. A subset always runs the same streams."),
    ] = None,
    labels: Labels = None,
    margin: Margin = None,
    endpoint: Endpoints = None,
    cluster: Cluster = None,
    group: Groups = None,
    cost: Costs = None,
    cost_unit: CostUnit = None,
    checkpoint: Checkpoints = None,
    shape: Shapes = None,
    basis: Annotated[
        Literal["counted", "declared", "measured"] | None,
        Option(help="Of the costs. measured times the streams' networks."),
    ] = None,
    budget: Annotated[
        float | None, Option(help="The most that a sample may cost on average.")
    ] = None,
    required_saving: RequiredSaving = None,
    claim: Claims = None,
    weights: Weights = None,
    reference: Annotated[
        list[str] | None, Option(metavar="STREAMS", help="What to match. Default: all but scouts.")
    ] = None,
    scout: Annotated[
        list[str] | None, Option(metavar="STREAM", help="Not in the reference, but may go first.")
    ] = None,
    validation: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="A stream's scores for other samples, or 'val/*.npz'."),
    ] = None,
    validation_labels: Annotated[Path | None, Option(help="Their labels.")] = None,
    validation_split: Annotated[str | None, Option(help="Their split in that file.")] = None,
    class_names: ClassNames = None,
    label_base: LabelBase = None,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    score_columns: ScoreColumns = None,
    split: Split = None,
    space: Space = None,
    allow_chance: AllowChance = None,
    name: NewName = None,
    device: Device = "auto",
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Find the cheapest system that is provably good enough."""
    typed = dict(locals())
    from streamcut.commands import judging

    (judging.search_stored if study else judging.judge_files)(typed)


@app.command()
def compare(
    files: Annotated[list[str], _FILES],
    drop: Annotated[list[str] | None, Option(metavar="STREAM", help="To leave out.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="STREAM", help="Or those to keep.")] = None,
    reference: Annotated[
        list[str] | None, Option(metavar="STREAMS", help="Or the old model, or several to fuse...")
    ] = None,
    candidate: Annotated[
        list[str] | None, Option(metavar="STREAMS", help="...and the new one to judge against it.")
    ] = None,
    labels: Labels = None,
    weights: Weights = None,
    cluster: Cluster = None,
    margin: Margin = None,
    endpoint: Endpoints = None,
    group: Groups = None,
    cost: Costs = None,
    cost_unit: CostUnit = None,
    checkpoint: Checkpoints = None,
    shape: Shapes = None,
    required_saving: RequiredSaving = None,
    claim: Claims = None,
    class_names: ClassNames = None,
    label_base: LabelBase = None,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    prediction_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Predicted labels, in a file without scores.")
    ] = None,
    score_columns: ScoreColumns = None,
    split: Split = None,
    space: Space = None,
    allow_chance: AllowChance = None,
    name: NewName = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Judge dropping a stream, or a new model against an old one."""
    typed = dict(locals())
    from streamcut.commands import judging

    judging.judge_files(typed)


@app.command()
def fuse(
    name: StudyName,
    files: Annotated[list[str], _NEW_FILES],
    system: Annotated[str | None, Option(help="Default: the candidate.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .csv or .json file to write.")
    ] = None,
    id_column: IdColumn = None,
    score_columns: ScoreColumns = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Apply a stored system to new scores, which need no labels."""
    from streamcut.commands import printing
    from streamcut.data.imports.naming import named_files
    from streamcut.data.study_file.columns import StatedColumns
    from streamcut.library.stored import load
    from streamcut.library.voice import ALOUD

    columns = StatedColumns.parse({"id_column": id_column, "score_columns": score_columns or ()})
    chosen = load(name, workspace).what_if(candidate=system).system
    streams = named_files(files, known=chosen.study.streams)
    printing.print_decisions(chosen.records(streams, columns, ALOUD), out, as_json)
