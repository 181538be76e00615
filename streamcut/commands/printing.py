"""A study's result and a dry run's plan, as a command prints them."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from streamcut.commands.console import remark, say, say_json, say_table
from streamcut.data.errors import InputError
from streamcut.data.files import write_whole
from streamcut.data.store.judgement import Judgement
from streamcut.library.result import Result
from streamcut.views.tables import Table, judgements
from streamcut.views.words import about_rules, counted


def print_result(result: Result, as_json: bool, as_written: Judgement | None = None) -> None:
    """`as_written` is the result that a bundle came with, where that is another."""
    if as_json:
        say_json(result.to_dict() | ({"as_written": as_written.model_dump()} if as_written else {}))
        return
    say(str(result))
    if as_written and result.verdict:
        say(f"\n{about_rules.as_written(as_written, result.verdict)}")
        say_table(judgements.as_written(as_written).as_text())


def print_decisions(records: list[dict[str, Any]], out: Path | None, as_json: bool) -> None:
    frame = pd.DataFrame(records)
    frame["streams"] = frame["streams"].map(" + ".join)
    table = Table(name="decisions", title="Decisions", frame=frame)
    if out:
        if (suffix := out.suffix.lower()) not in (".csv", ".json"):
            raise InputError(f"{out}: --out writes .csv or .json. Use one of these endings.")
        write_whole(out, json.dumps(records, indent=2) if suffix == ".json" else table.as_csv())
        remark(f"Wrote {counted(len(records), 'decision')} to {out}.")
    if as_json:
        say_json(records)
    elif not out:
        say_table(frame)


def print_plan(plan: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say_json(plan)
        return
    if rows := plan["jobs"]:
        say_table(pd.DataFrame(rows).rename(columns=lambda name: name.replace("_", " ")))
    say(f"{len(rows)} jobs to run and {plan['done']} done.")
    total = timedelta(seconds=round(plan["estimated_seconds"]))
    say(f"One after another on this device, about {total}.")
