"""Finds a study's text, and applies the changes that the command line asks for."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from streamcut.data.errors import InputError, about, reading, unknown
from streamcut.data.imports.compose import JudgingOptions
from streamcut.data.study_file import (
    StudyFile,
    bundled_studies,
    parse_study,
    read_study_text,
    study_table,
)


@dataclass(frozen=True)
class StudySource:
    path: Path
    text: str
    file: StudyFile

    @classmethod
    def of(cls, path: Path, text: str) -> "StudySource":
        with about(path):
            return cls(path, text, parse_study(text))

    @property
    def folder(self) -> Path:
        return self.path.parent

    def changed(self, changes: Mapping[str, Any]) -> "StudySource":
        if not changes:
            return self
        return StudySource.of(self.path, tomli_w.dumps(_merged(study_table(self.text), changes)))


def _merged(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(table)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(table.get(key), Mapping)
        merged[key] = _merged(table[key], value) if nested else value
    return merged


def parse_settings(settings: Sequence[str], option: str) -> dict[str, Any]:
    """KEY=VALUE, with a TOML value. A bare word needs no quotes."""
    table: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{option} takes KEY=VALUE, not {setting!r}.")
        with about(f"{option} {setting}"), reading("TOML"):
            try:
                parsed = study_table(setting)
            except tomllib.TOMLDecodeError:
                parsed = tomllib.loads(tomli_w.dumps({"_": value}).replace("_", key, 1))
        table = _merged(table, parsed)
    return table


def nested_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`{"training.epochs": 5}` as a table within a table."""
    table: dict[str, Any] = {}
    for key, value in settings.items():
        value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers
        for part in reversed(key.split(".")):
            value = {part: value}
        table = _merged(table, value)
    with about("settings"), reading("TOML values"):
        JudgingOptions.parse({"claims": table.get("claims", {})})  # while a float still shows
        return tomllib.loads(tomli_w.dumps(table))


def find_source(study: str) -> StudySource:
    """A file, or else a bundled study of that name. The latter's paths start from here."""
    path, bundled = Path(study), bundled_studies()
    if path.is_file() or path.suffix or len(path.parts) != 1:
        return StudySource.of(path, read_study_text(path))
    if study not in bundled:
        raise InputError(f"there is no such study file; {unknown('example', study, bundled)}")
    return StudySource.of(path, read_study_text(bundled[study]))
