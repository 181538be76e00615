"""What sample ids say: NTU RGB+D and UAV-Human names carry their groups and labels."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamcut.data.errors import InputError, examples
from streamcut.data.files import preset
from streamcut.data.samples import Grouping
from streamcut.data.setting_names import GROUPS
from streamcut.data.systems import Integers

_FILE_NAME = re.compile(r"(?:.*[/\\])?(.+)\.(?:skeleton|txt|json|npy|npz|mat)", re.IGNORECASE)
_WHOLE = re.compile(r"0*([0-9]+)(?:\.0*)?")
_ROW_NUMBER = r"^(?:(?:test|val|train)_)?(?P<row>[0-9]{1,9})(?:\.0*)?$"


@dataclass(frozen=True)
class Naming:
    pattern: str  # named groups of digits; `action` is the label
    first_action: int

    @property
    def in_file_name(self) -> str:
        return rf"^(?:.*[/\\])?{self.pattern}(?:[._-].*)?$"

    def fits(self, ids: Sequence[str]) -> bool:
        if not re.match(self.in_file_name, ids[0]):
            return False
        return bool(pc.all(pc.match_substring_regex(pa.array(ids), self.in_file_name)).as_py())

    def read(self, ids: Sequence[str]) -> tuple[Integers, dict[str, Grouping]] | None:
        """Labels and groups, if every id has this form."""
        if not re.match(self.in_file_name, ids[0]):
            return None
        captures = pc.extract_regex(pa.array(ids), self.in_file_name)
        if captures.null_count:
            return None
        numbers = {
            f.name: captures.field(f.name).cast(pa.int64()).to_numpy() for f in captures.type
        }
        labels = numbers.pop("action") - self.first_action
        return labels, {name: Grouping.of(values) for name, values in numbers.items()}


NTU = Naming(
    r"S(?P<setup>\d{3})C(?P<camera>\d{3})P(?P<subject>\d{3})R(?P<repetition>\d{3})"
    r"A(?P<action>\d{3})",
    first_action=1,
)
UAV_HUMAN = Naming(
    r"P(?P<subject>\d{3})S(?P<setup>\d{2})G\d{2}B\d{2}H\d{2}UC\d{6}LC\d{6}A(?P<action>\d{3})R\d_\d+",
    first_action=0,
)
NUCLA = Naming(
    r"a(?P<action>\d\d)_s(?P<subject>\d\d)_e(?P<take>\d\d)_v(?P<view>\d\d)", first_action=1
)
UTD_MHAD = Naming(r"a(?P<action>\d\d?)_s(?P<subject>\d)_t(?P<take>\d)(?:_skeleton)?", 1)
NAMINGS = (NTU, UAV_HUMAN, NUCLA, UTD_MHAD)


def clean_ids(ids: Sequence[object]) -> list[str]:
    """An id that is a clip's file name stands for its stem, unless that makes two ids equal."""
    texts = [(name.decode() if isinstance(name, bytes) else str(name)).strip() for name in ids]
    stems = [m[1] if "." in text and (m := _FILE_NAME.fullmatch(text)) else text for text in texts]
    return stems if stems == texts or len(set(stems)) == len(set(texts)) else texts


def trimmings(ids: list[str]) -> list[tuple[str, list[str]]]:
    """The ids as they are, and without the folder and the endings that they all share."""
    ending = os.path.commonprefix([name[::-1] for name in ids])[::-1]  # noqa: RUF071
    endings = ["", *(ending[m.start() :] for m in reversed([*re.finditer(r"[._ -]", ending)]))]
    folder = re.sub(r"[^/\\]*$", "", os.path.commonprefix(ids))  # noqa: RUF071
    return [
        (
            f"{start}…{end}" if start else end,
            [name[len(start) : len(name) - len(end)] for name in ids],
        )
        for start, end in product(dict.fromkeys(("", folder)), endings[:5])
    ]


def id_keys(ids: list[str]) -> list[str]:
    """A spreadsheet writes 007 as 7, and a data frame may write it as 7.0.

    Some file systems store an accent apart from its letter.
    """
    numbers = []
    for name in ids:
        if not (number := _WHOLE.fullmatch(name)):
            return ids if "".join(ids).isascii() else [normalize("NFC", name) for name in ids]
        numbers.append(number[1])
    return numbers if len(set(numbers)) == len(set(ids)) else ids


def row_numbers(ids: Sequence[str]) -> Integers | None:
    """The rows that ids such as `0` or `test_0` stand for, or None if they are real ids.

    They may count from 0 or, as in a spreadsheet, from 1.
    """
    if not re.match(_ROW_NUMBER, ids[0]):
        return None
    digits = pc.extract_regex(pa.array(ids), _ROW_NUMBER)
    if digits.null_count:
        return None
    rows: Integers = digits.field(0).cast(pa.int64()).to_numpy()
    rows = rows - min(rows.min(), 1)
    return rows if np.array_equal(np.sort(rows), np.arange(len(rows))) else None


def groups_in(ids: Sequence[str], patterns: Mapping[str, str]) -> dict[str, Grouping]:
    """The groups of a known naming, and those that the user's patterns capture."""
    groups: dict[str, Grouping] = {}
    for naming in NAMINGS:
        if parsed_ids := naming.read(ids):
            groups = parsed_ids[1]
    for name, pattern in patterns.items():
        # Arrow matches in linear time, so no pattern can hang the run.
        named = re.sub(r"(?<!\\)\((?!\?)", "(?P<value>", pattern, count=1)
        try:
            captured = pc.extract_regex(pa.array(ids), named)
            values = captured.field(0)
        except (pa.ArrowException, IndexError):
            raise InputError(
                f"{pattern!r} must be a regular expression with one group in brackets, such as "
                f"'^(signer\\d+)_'. Correct {GROUPS}."
            ) from None
        if captured.null_count:
            missed = pa.array(ids).filter(captured.is_null()).to_pylist()
            raise InputError(f"{pattern!r} does not match {examples(missed)}. Correct {GROUPS}.")
        groups[name] = Grouping.of(values)
    return groups


def ntu_class_names(classes: int) -> list[str]:
    names = preset("ntu")["actions"][:classes]
    return [f"A{number:03} {name}" for number, name in enumerate(names, start=1)]


def ntu_actions(ids: Sequence[str]) -> Integers:
    """The classes, from 0, of ids that are NTU's plain names."""
    return np.asarray(pc.subtract(pc.utf8_slice_codeunits(pa.array(ids), -3).cast(pa.int64()), 1))


def ntu_ids(actions: int = 120) -> list[str]:
    """Every usable recording of NTU RGB+D 60 or 120, sorted."""
    facts = preset("ntu")
    excluded = set(facts["excluded"])
    numbers = [f"A{action:03}" for action in range(1, 121)]
    takes = (
        (f"S{setup:03}C{camera:03}P{subject:03}R{repetition:03}", setup <= 17)
        for setup, subjects in enumerate(facts["subjects"][: 17 if actions == 60 else 32], start=1)
        for camera, subject, repetition in product((1, 2, 3), subjects, (1, 2))
    )
    names = (
        take + n for take, is_early in takes for n in (numbers[:60] if is_early else numbers[60:])
    )
    return [name for name in names if name not in excluded]


# Actions, split, training clips, test clips.
_NTU_SPLITS = (
    (60, "xsub", 40_091, 16_487),
    (60, "xview", 37_646, 18_932),
    (120, "xsub", 63_026, 50_919),
    (120, "xset", 54_468, 59_477),
)


def ntu_orders(count: int) -> Iterator[tuple[str, list[str]]]:
    """The orders in which known tools list an official NTU partition of `count` clips."""
    subjects = set(preset("ntu")["training_subjects"])
    trains: dict[str, Callable[[str], bool]] = {
        "xsub": lambda name: int(name[9:12]) in subjects,
        "xview": lambda name: name[7] != "1",
        "xset": lambda name: name[3] in "02468",
    }
    for actions, split, training, test in _NTU_SPLITS:
        if count in (training, test):
            names = [n for n in ntu_ids(actions) if trains[split](n) == (count == training)]
            yield f"NTU {actions} {split}, by name", names
            if split == "xsub":
                yield f"NTU {actions} xsub, by subject", sorted(names, key=lambda n: n[9:12])
            elif split == "xview" and count == training:
                yield "NTU 60 xview, by camera", sorted(names, key=lambda n: n[5:8])
