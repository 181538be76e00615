"""Output for people and for programs."""

import json

import pandas as pd

from streamcut.library.voice import ALOUD, printable


def say(text: str) -> None:
    print(printable(text))


def remark(text: str) -> None:
    ALOUD.tell(text)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say_table(table: pd.DataFrame) -> None:
    say(f"\n{table.to_string(index=False)}\n")
