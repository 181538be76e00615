"""Refuses a pickle whose numbers would make the unpickler fill memory.

The unpickler believes each length and memo index that it reads: five damaged bytes make it clear a
table of 30 GB. `pickletools.genops` would find them, but at many times the cost of unpickling, so
one regular expression steps over each run of opcodes that cannot ask for much.
"""

import pickle
import pickletools
import re
from collections import defaultdict
from functools import cache

from streamcut.data.errors import InputError

_LENGTH_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT1: 1,
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
# For each opcode that a length and so many bytes follow, the size of the length.
_COUNTED = {
    ord(opcode.code): _LENGTH_BYTES[opcode.arg.n]
    for opcode in pickletools.opcodes
    if opcode.arg and opcode.arg.n in _LENGTH_BYTES
}
_STOP, _FRAME, _PUT, _LONG_BINPUT = pickle.STOP + pickle.FRAME + pickle.PUT + pickle.LONG_BINPUT
_SHORT = 32  # texts up to this length, such as most ids, are stepped over too


@cache
def _harmless_run(memo_blocks: int) -> re.Pattern[bytes]:
    """It takes memo indices up to `memo_blocks` + 1 times 65,536."""
    codes: dict[str, str] = defaultdict(str)  # by the pattern of their argument
    for opcode in pickletools.opcodes:
        code, size = ord(opcode.code), opcode.arg.n if opcode.arg else 0
        if code in (_STOP, _FRAME):
            continue
        if code == _LONG_BINPUT:
            argument = rf"..[\0-\x{memo_blocks:02x}]\0"
        elif code == _PUT:
            argument = r"[0-9]{1,4}\n"
        elif code in _COUNTED:
            zeros = r"\x00" * (_COUNTED[code] - 1)
            argument = "|".join(rf"\x{n:02x}{zeros}.{{{n}}}" for n in range(_SHORT + 1))
        elif size == pickletools.UP_TO_NEWLINE:
            argument = r"[^\n]*+\n" * (2 if opcode.name in ("GLOBAL", "INST") else 1)
        else:
            argument = "." * size
        codes[argument] += rf"\x{code:02x}"
    plainest_first = sorted(codes, key=len)
    steps = "|".join(f"[{codes[argument]}](?:{argument})" for argument in plainest_first)
    return re.compile(f"(?:{steps})*+".encode(), re.DOTALL)


def require_sound_opcodes(content: bytes, pickles: int = 1) -> None:
    """Each length must fit in `content`, and no memo index may be far above its size."""
    size = len(content)
    step_over = _harmless_run(min(size >> 16, 255)).match
    at, end = 0, size  # no opcode may cross the end of a frame: the unpickler would lose its place
    while pickles:
        run = step_over(content, at, end)
        assert run is not None
        if (at := run.end()) == end < size:
            end = size
            continue
        code = content[at] if at < size else None
        if code in _COUNTED:
            start = at + 1 + _COUNTED[code]
            at = start + int.from_bytes(content[at + 1 : start], "little")
        elif code == _FRAME and end == size and pickles == 1:
            at, end = at + 9, at + 9 + int.from_bytes(content[at + 1 : at + 9], "little")
        elif code == _LONG_BINPUT and int.from_bytes(content[at + 1 : at + 5], "little") < size:
            at += 5
        elif code == _PUT and (index := re.match(rb"[0-9]+\n", content[at + 1 : at + 13])):
            at += 1 + index.end() if int(index[0]) < size else size
        elif code == _STOP:
            at, pickles = at + 1, pickles - 1
        else:
            break
        if not at <= end <= size:
            break
    if pickles or end > size:
        raise InputError("is damaged or cut short, and cannot be read as a pickle. Save it again.")
