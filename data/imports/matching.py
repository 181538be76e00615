"""Matches the rows of several files: by sample id where they have one, and otherwise by row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from streamcut.data.errors import InputError, about, examples
from streamcut.data.ids import id_keys, trimmings
from streamcut.data.imports.roles import IdColumn, Roles
from streamcut.data.setting_names import ID_COLUMN
from streamcut.data.systems import Integers


@dataclass(frozen=True, eq=False, kw_only=True)
class Match:
    id_column: IdColumn | None
    by_id: bool
    # Each holds the file's row for every sample. A file without ids may follow any other's order.
    orders: list[Integers]


@dataclass(frozen=True, eq=False)
class Matching:
    ids: list[str] | None
    files: dict[Roles, Match]
    notices: list[str]

    def is_keyed(self, file: Roles) -> bool:
        """Whether its ids match another file's, or it numbers the rows of files without ids."""
        if self.ids is None:
            return file.numbering is not None
        return self.files[file].by_id and sum(match.by_id for match in self.files.values()) > 1


def require_distinct(ids: Sequence[str], column: str = "id") -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(
            f"has duplicate ids, {len(repeated):,} in all: {examples(repeated)}. Keep one row for "
            f"each. If {column} is not the sample's id, name the column that is, or none, as "
            f"{ID_COLUMN}."
        )


def _try_rows(wanted: list[str], ids: list[str]) -> tuple[Integers, str, list[str]] | None:
    """The rows of `wanted`, what had to be left off the ids, and `wanted` without it."""
    if ids == wanted:
        return np.arange(len(ids)), "", wanted
    if len(ids) != len(wanted):
        return None
    if (rows := _positions(wanted, ids)) is not None:
        return rows, "", wanted
    for (ours, short), (theirs, other) in product(trimmings(wanted), trimmings(ids)):
        if (rows := _positions(short, other)) is not None:
            return rows, " and ".join(repr(part) for part in (ours, theirs) if part), short
    return None


def _positions(wanted: list[str], ids: list[str]) -> Integers | None:
    position = {name: row for row, name in enumerate(id_keys(ids))}
    try:
        rows = np.array([position[name] for name in id_keys(wanted)])
    except KeyError:
        return None
    return rows if len(position) == len(ids) and np.bincount(rows).max() == 1 else None


def rows_for(
    wanted: list[str], candidates: Sequence[IdColumn], other: object
) -> tuple[IdColumn, Integers, str, list[str]] | None:
    """The column that holds the `wanted` ids, as `_try_rows` finds it. None if there are no ids."""
    for candidate in candidates:
        if matched := _try_rows(wanted, candidate.ids):
            return candidate, *matched
    if not (certain := [entry for entry in candidates if entry.certain]):
        return None
    known = set(wanted)
    nearest = max(certain, key=lambda entry: len(known.intersection(entry.ids)))
    require_distinct(nearest.ids, nearest.column.title)
    held = set(nearest.ids)
    missing, surplus = [name for name in wanted if name not in held], sorted(held - known)
    counts = [f"{len(missing):,} missing here ({examples(missing)})"] if missing else []
    counts += [f"{len(surplus):,} only here ({examples(surplus)})"] if surplus else []
    advice = "Use the same split."
    if missing and {name.casefold() for name in wanted} <= {name.casefold() for name in held}:
        advice = "They differ in case only."
    elif len(missing) == len(wanted):
        advice = f"Use the same split, or name the column of ids, or none, as {ID_COLUMN}."
    raise InputError(f"has other sample ids than {other}: {' and '.join(counts)}. {advice}")


def _real_ids(file: Roles) -> list[IdColumn]:
    return [entry for entry in file.ids if entry.rows is None]


def _leading_ids(files: Sequence[Roles]) -> tuple[Roles, IdColumn] | None:
    """The first file with real ids, and its column that most other files have too."""
    for file in files:
        if len(candidates := _real_ids(file)) == 1 and candidates[0].certain:
            return file, candidates[0]
        shared = {
            entry: sum(
                any(_try_rows(entry.ids, theirs.ids) for theirs in _real_ids(other))
                for other in files
                if other is not file
            )
            for entry in candidates
        }
        if usable := [entry for entry in candidates if entry.certain or shared[entry]]:
            return file, max(usable, key=shared.__getitem__)
    return None


def match_rows(files: Sequence[Roles]) -> Matching:
    """The samples are in the order of the first file with ids, or else of the row numbers."""
    for file in files:
        with about(file.source):
            file.require_whole_rows()
    leading = _leading_ids(files)
    lead, matches, notices = leading[0] if leading else files[0], {}, []
    ids = None
    if leading:
        ids = leading[1].ids
        with about(lead.source):
            require_distinct(ids, leading[1].column.title)
        for file in files:
            with about(file.source):
                candidates = [leading[1]] if file is lead else _real_ids(file)
                matched = rows_for(leading[1].ids, candidates, lead.source)
            if matched:
                column, rows, left_off, short = matched
                matches[file] = Match(id_column=column, by_id=True, orders=[rows])
                ids = min(ids, short, key=lambda names: len(names[0]))
                if left_off:
                    notices.append(f"Sample ids were matched without {left_off}.")

    for file in files:
        if file.size != lead.size:
            raise InputError(
                f"{file.source}: has {file.size:,} rows, but {lead.source} has "
                f"{lead.size:,}, and there are no sample ids in both to join on. Use files "
                "of the same split."
            )
    return Matching(ids, matches | _by_row(files, matches), list(dict.fromkeys(notices)))


def _by_row(files: Sequence[Roles], by_id: dict[Roles, Match]) -> dict[Roles, Match]:
    numbers = {
        file: rows for file in files if file.numbering and (rows := file.numbering.rows) is not None
    }
    in_order = np.arange(files[0].size)
    if by_id:
        as_saved = [match.orders[0] for match in by_id.values()]
        as_numbered = [numbers[f][match.orders[0]] for f, match in by_id.items() if f in numbers]
    else:
        as_saved, as_numbered = [in_order, *map(np.argsort, numbers.values())], [in_order]
    matches = {}
    for file in files:
        if file in by_id:
            continue
        if file in numbers:
            places = [*as_numbered, *as_saved] if by_id else as_numbered
            orders = [np.argsort(numbers[file])[place] for place in places]
            orders += as_saved if file.numbering and not file.numbering.certain else []
        else:
            orders = [*as_saved, *as_numbered]
        distinct = list({order.tobytes(): order for order in orders}.values())
        matches[file] = Match(id_column=file.numbering, by_id=False, orders=distinct)
    return matches
