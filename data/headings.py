"""What a column's heading, or an array's key, says that it holds."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Meaning = Literal[
    "division",  # how the data was divided: never a cluster
    "group",
    "prediction",
    "truth",
    "label",
    "measure",  # a number about a sample that is no class's score
    "category",  # the label, unless another column has a better claim
    "index",
    "id",
    "unknown",
]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SCORE_WORDS = _words("logit score prob proba probability p pred prediction output class")
ID_NAMES = _words(
    "id sample_id clip_id video_id file_name filename frame_dir file path sample clip video name"
)
_WHOLE_HEADINGS: dict[Meaning, frozenset[str]] = {
    "label": _words("label target y y_test y_val test_y label_id label_idx label_index"),
    "index": _words("row index idx unnamed_0 level_0 index_level_0 row_number row_id no") | {""},
}
# The first meaning with one of the heading's words wins, so `subject_label` is no label.
_ANY_WORD: dict[Meaning, frozenset[str]] = {
    "group": _words(
        "subject subj participant person signer speaker patient user performer actor volunteer "
        "setup camera view session site group cluster trial repetition"
    ),
    "prediction": _words("pred predicted prediction ypred hat yhat argmax top1 guess correct"),
    "truth": _words("true truth groundtruth ytrue gt gold actual"),
    "measure": _words(
        "confidence conf loss entropy margin max duration latency time timestamp ms seconds "
        "length frames fps epoch"
    ),
    "category": _words("label target class action activity category gesture gloss"),
    "id": _words("id uid key name file filename path dir sample clip video image recording"),
}
_DIVISIONS = _words("split fold seed")
_FILLERS = _words("id index idx number no name data dataset cv k random train training test val")
_VOCABULARY = SCORE_WORDS.union(_DIVISIONS, *_ANY_WORD.values(), ("index",))
_PLURALS = {"classes": "class", "indices": "index", "probabilities": "probability"}


def column_name(heading: str) -> str:
    """`Sample ID` and `sampleId` both become `sample_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFC", heading))
    return re.sub(r"\W+", "_", spaced).strip("_").lower()


def singular(name: str) -> str:
    """`sample_ids` becomes `sample_id`. Words that are not ours stay as they are."""
    words = (_PLURALS.get(word, word) for word in name.split("_"))
    return "_".join(w[:-1] if w.endswith("s") and w[:-1] in _VOCABULARY else w for w in words)


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning:
    name = singular(column_name(heading))
    for meaning, names in _WHOLE_HEADINGS.items():
        if name in names:
            return meaning
    words = set(re.findall(r"top1|[^\W\d_]+", name))
    if words & _DIVISIONS and words <= _DIVISIONS | _FILLERS:
        return "division"
    return next((meaning for meaning, known in _ANY_WORD.items() if words & known), "unknown")


def class_key(name: str) -> str:
    """Equal for `Sit down`, `sit_down` and `sit.down`, as tools rewrite headings."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.]+|(?<=\w)-(?=\w)", " ", folded).strip() or folded
