"""Output for people and for programs."""

import json
import re
import sys

import pandas as pd


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def say(text: str) -> None:
    print(_printable(text))


def remark(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say_table(table: pd.DataFrame) -> None:
    say(f"\n{table.to_string(index=False)}\n")
