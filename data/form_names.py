"""The form that a name mentions. Weights run on the wrong form give wrong labels and no error."""

import re
from pathlib import Path

from streamcut.data.errors import InputError
from streamcut.data.phrases import listed
from streamcut.data.recipes import FORMS, Form

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FORM_WORD = re.compile(r"(joint|bone|hybrid|[jb](?=m$))?s?(motion|vel|velocity|(?<=[jb])m)?")
_NEGATIONS = {"no", "not", "non", "without", "wo", "false", "off"}
_FOLDERS_OF_WEIGHTS = re.compile(r"(checkpoint|ckpt|weight|model|snapshot)s?|(seed|run|fold).?\d*")
_MOTIONS: frozenset[Form] = frozenset({"joint_motion", "bone_motion"})


def _forms_allowed_by(name: str) -> frozenset[Form] | None:
    """None where whole words mention no form, and empty where they contradict each other."""
    words = [word.lower() for word in _WORD.findall(name)]
    matches = [match for word in words if (match := _FORM_WORD.fullmatch(word))]
    bases = {match[1][0] for match in matches if match[1]}
    motion = any(match[2] for match in matches)
    if not (bases or motion):
        return None
    if len(bases) > 1 or _NEGATIONS.intersection(words):
        return frozenset()
    if not bases:
        return _MOTIONS
    return frozenset(f for f in FORMS if f[0] in bases and (f in _MOTIONS) == motion)


def form_named(name: str) -> Form | None:
    """`motion` alone is the joints' motion, as the networks' authors use the word."""
    allowed = _forms_allowed_by(name) or ()
    return next((form for form in FORMS if form in allowed), None)


def checkpoint_form(path: Path, stream: str = "") -> Form:
    """From the stream's, the file's and the folder's names, which must agree."""
    folder = path.parent.resolve()
    if _FOLDERS_OF_WEIGHTS.fullmatch(folder.name.lower()):
        folder = folder.parent
    names = (stream, path.stem, folder.name)
    evidence = {n: allowed for n in names if (allowed := _forms_allowed_by(n)) is not None}
    agreed = frozenset(FORMS).intersection(*evidence.values())
    if len(agreed) == 1:
        return min(agreed)
    if agreed == _MOTIONS and evidence.keys() & {stream, path.stem}:
        return "joint_motion"  # but a folder may be about motion in any sense
    cause = "neither its name nor its folder's mentions one"
    if evidence:
        cause = f"it cannot be told from {listed(map(repr, evidence))}"
    raise InputError(
        f"does not record its form, and {cause}. Name it with --form (form in a study file): "
        f"{', '.join(FORMS)}."
    )
