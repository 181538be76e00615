"""Commands about data sets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from streamcut.commands.options import (
    AsJson,
    IdColumn,
    LabelBase,
    LabelColumn,
    ThirdChannel,
    WorkspaceDir,
    refuse_without,
)

app = Typer(help="Audit a data set.", no_args_is_help=True)
_LISTED = 20


@app.command()
def check(
    paths: Annotated[list[Path], Argument(metavar="PATH...")],
    format: Annotated[
        str,
        Option(help="utd-mhad, nucla, ntu, ntu60, ntu120, uav-human, pyskl, ctrgcn-npz, arrays."),
    ],
    split: Annotated[str | None, Option(help="Default: the format's usual one.")] = None,
    table: Annotated[Path | None, Option(help="Labels and groups, for arrays.")] = None,
    layout: Annotated[str | None, Option(help="A built-in layout's name.")] = None,
    third_channel: ThirdChannel = None,
    label_base: LabelBase = None,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Count clips, and list bad files and test clips that equal training clips."""
    from streamcut.commands.console import say, say_json
    from streamcut.data.clips.audit import audit
    from streamcut.data.clips.formats.base import DatasetRequest
    from streamcut.data.clips.people import crowding
    from streamcut.data.clips.store import index_clips, table_reading
    from streamcut.data.layouts import Layout
    from streamcut.data.study_file.columns import StatedColumns
    from streamcut.library.voice import ALOUD
    from streamcut.views.words import SIMULATED, about_clips, about_reading

    if format != "arrays":
        refuse_without("--format arrays", **{"id-column": id_column, "label-column": label_column})
    shape = Layout.parse(layout) if layout else None
    request = DatasetRequest(
        format=format,
        paths=tuple(paths),
        layout=shape,
        table=table,
        label_base=label_base,
        third_channel=third_channel,
        columns=StatedColumns(id_column=id_column, label_column=label_column),
    )
    with ALOUD.progress() as report:
        index = index_clips(request, lambda done: report("reading clips", done, ""))
    findings, columns = audit(index, split), table_reading(request, index)
    if as_json:
        say_json(findings | {"columns": columns and columns.roles})
        return
    if findings["simulated"]:
        say(SIMULATED)
    say(about_clips.what_was_read(index.summary, index.samples))
    if columns:
        say(about_reading.file_reading(columns))
    say("{frames:,} frames; {two_person_clips:,} clips with two people.".format(**findings))
    if findings["crowded"]:
        say(crowding(findings["crowded"]))
    if "test" in findings:
        say("{train:,} training and {test:,} test clips.".format(**findings))
    for name, levels in {"class": findings["classes"], **findings["groups"]}.items():
        sizes = [level["all"] for level in levels]
        line = f"{name}: {len(levels)} levels of {min(sizes):,} to {max(sizes):,} clips"
        gaps = [
            (sum(not level[s] for level in levels), s) for s in ("train", "test") if s in findings
        ]
        say(line + "".join(f"; {count} not in {side}" for count, side in gaps if count))
    lists = {
        "files skipped": [
            f"{skipped['file']} {skipped['reason']}" for skipped in findings["skipped"]
        ],
        "test clips equal a training clip": [
            f"{d['test']} = {d['train']}" for d in findings["duplicates"]
        ],
    }
    for title, lines in lists.items():
        more = ["... (--json lists them all)"] if len(lines) > _LISTED else []
        say("\n  ".join([f"{len(lines):,} {title}.", *lines[:_LISTED], *more]))
