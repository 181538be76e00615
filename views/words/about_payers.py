"""Sentences on the classes and groups that lose most."""

from collections.abc import Sequence

from streamcut.queries.payers import Payer, Payers
from streamcut.views.words import counted, level_name, listed, pp

_NAMED_CLASSES, _NAMED_GROUPS = 2, 2


def _counted(number: int, group: str | None) -> str:
    if group is None:
        return counted(number, "class", "classes")
    if group.isalpha() and not group.endswith(("s", "x", "y", "h")):
        return counted(number, group)
    return f"{counted(number, 'level')} of {group}"


def with_kind(name: str, kind: str) -> str:
    """As in `setup 3`, but `signer30`."""
    return name if kind.casefold() in name.casefold() else f"{kind} {name}"


def _named(payer: Payer, group: str | None) -> str:
    return with_kind(level_name(payer.name), group or ("class" if payer.name.isdecimal() else ""))


def _leading(found: Sequence[Payers]) -> list[tuple[Payer, str | None]]:
    """The worst classes and the worst level of the first groups, those beyond chance first."""
    classes, *groups = found
    groups = sorted((g for g in groups if g.worst), key=lambda g: not g.beyond_chance)
    return [
        *((payer, None) for payer in classes.worst[:_NAMED_CLASSES]),
        *((g.worst[0], g.group) for g in groups[:_NAMED_GROUPS]),
    ]


def named_groups(found: Sequence[Payers]) -> list[str]:
    """Those of which the sentence names a level, or else all that were looked at."""
    named = [group for _, group in _leading(found) if group]
    return named or [each.group for each in found if each.group]


def figure(found: Sequence[Payers]) -> str:
    if shown := [_counted(each.beyond_chance, each.group) for each in found if each.beyond_chance]:
        return ", ".join(shown)
    return "None beyond chance" if any(each.worst for each in found) else "None"


def sentence(found: Sequence[Payers], digits: int) -> str:
    if not (leading := _leading(found)):
        return f"No class{' or group' if found[1:] else ''} loses more samples than it gains."

    def named(*, beyond_chance: bool) -> str:
        return listed(
            [
                f"{_named(payer, group)} ({pp(payer.delta, digits)})"
                for payer, group in leading
                if payer.beyond_chance == beyond_chance
            ]
        )

    beyond, within = named(beyond_chance=True), named(beyond_chance=False)
    if not beyond:
        return f"The largest losses: {within}."
    more = sum(each.beyond_chance for each in found) - sum(p.beyond_chance for p, _ in leading)
    text = f"Beyond chance: {beyond}{f', with {more:,} more' if more else ''}."
    return f"{text} Within chance: {within}." if within else text


def in_group(found: Sequence[Payers], group: str) -> str:
    """Nothing for a group that was not tested, such as the seed."""
    if not (levels := next((each for each in found if each.group == group), None)):
        return ""
    named = [
        f"{_named(payer, group)} ({payer.lost:,} lost, {payer.gained:,} gained)"
        for payer in levels.worst
        if payer.beyond_chance
    ]
    more = levels.beyond_chance - len(named)
    return f"Fell beyond chance: {listed([*named, *[f'{more:,} more'] * bool(more)]) or 'none'}."


def method(found: Sequence[Payers]) -> str:
    looked_at = listed([_counted(each.looked_at, each.group) for each in found])
    return (
        "Beyond chance: lost samples outnumber gained ones by more than coin flips would, at 5% "
        f"over all {looked_at}."
    )
