"""A study's result and a dry run's plan, as a command prints them."""

from datetime import timedelta

import pandas as pd

from streamcut.commands.console import remark, say, say_json, say_table
from streamcut.data.store.judgement import Judgement
from streamcut.data.store.workspace import Workspace
from streamcut.library.study_source import StudySource
from streamcut.library.tracking import progress_bars
from streamcut.pipeline.planning.datasets import StudyClips
from streamcut.queries import catalogue
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.pairs import OutcomeCounts
from streamcut.queries.result import overall_verdict, study_result
from streamcut.views import words
from streamcut.views.tables import judgements, quality
from streamcut.views.words import (
    about_clips,
    about_reading,
    about_rules,
    about_study,
    about_time,
    about_verdict,
)


def print_result(evidence: Evidence, as_json: bool, as_written: Judgement | None = None) -> None:
    """`as_written` is the result that a bundle came with, where that is another."""
    study, comparison = evidence.study, Comparison.frozen(evidence)
    versions = catalogue.list_studies(evidence.workspace)[study.name]
    entry = next(entry for entry in versions if entry.key == study.key)
    if as_json:
        beside = {"as_written": as_written.model_dump()} if as_written else {}
        say_json(study_result(entry, evidence) | beside)
        return
    say(f"{study.name}, version {entry.version}: {study.size:,} samples")
    for notice in about_study.notices(comparison):
        say(notice)
    say_table(quality.streams(evidence).as_text())
    say_table(quality.systems(evidence).as_text())
    if entry.freeze is None:
        say("The study has no [protocol], so there is no verdict.")
        return
    say(f"{words.VERDICTS[overall_verdict(comparison)]}. {about_verdict.answer(comparison)}")
    say(about_verdict.status(entry.freeze))
    say_table(quality.endpoints(comparison).as_text())
    say(about_verdict.missed(comparison))
    say(about_verdict.decisions(OutcomeCounts.of(comparison.pair)))
    if saving := about_time.saving(comparison):
        say(saving)
    if as_written:
        say(f"\n{about_rules.as_written(as_written, overall_verdict(comparison))}")
        say_table(judgements.as_written(as_written).as_text())


def print_clips(clips: StudyClips) -> None:
    read = about_clips.what_was_read(clips.main.index.summary, clips.samples)
    table = [about_reading.file_reading(clips.table)] if clips.table else []
    lines = [read, *table, *about_clips.sides(clips.partitions), about_clips.groups(clips.samples)]
    remark("\n".join(lines))


def print_plan(source: StudySource, workspace: Workspace, device: str, as_json: bool) -> None:
    from streamcut.pipeline.execution.missing_work import make_plan, missing_tasks
    from streamcut.pipeline.hardware.devices import described
    from streamcut.pipeline.planning.durations import estimate_seconds

    with progress_bars() as report, workspace.computing(lambda: remark("Waiting for another run.")):
        plan = make_plan(source.file, source.folder, workspace, report)
        print_clips(plan.clips)
        remark(described(device))
        tasks = missing_tasks(plan, workspace)
        seconds = estimate_seconds(tasks, device)
    rows = [
        {
            "job": task.name,
            "seeds": [target.seed for target in task.training.targets] if task.training else [],
            "training_clips": len(task.training.ids) if task.training else 0,
            "test_clips": max((len(job.ids) for job in task.scoring), default=0),
            "estimated_seconds": estimate and round(estimate, 1),
        }
        for task, estimate in zip(tasks, seconds, strict=True)
    ]
    total, done = sum(filter(None, seconds)), len(plan.tasks) - len(tasks)
    if as_json:
        say_json({"study": plan.study.name, "jobs": rows, "done": done, "estimated_seconds": total})
        return
    if rows:
        say_table(pd.DataFrame(rows).rename(columns=lambda name: name.replace("_", " ")))
    say(f"{len(rows)} jobs to run and {done} done.")
    say(f"One after another on this device, about {timedelta(seconds=round(total))}.")
