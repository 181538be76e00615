"""A message names a setting as its reader knows it."""

import ast
import re

from streamcut.data.setting_names import LABEL_BASE, SPLIT, as_on_the_page, of_validation
from tests.support.driving import ROOT

SPELT_OUT = re.compile(r"(^|[ (`])--[a-z]|under \[|\b[a-z]+_[a-z]+ = ")


def test_a_setting_in_each_place():
    assert f"{SPLIT}" == "split under [samples] (--split)"
    assert LABEL_BASE.at(1) == "label_base = 1 under [samples] (--label-base 1)"
    with of_validation():
        assert f"{SPLIT}" == "validation_split under [samples] (--validation-split)"
        with as_on_the_page():
            assert f"{SPLIT}" == "“Validation split”"
            assert LABEL_BASE.at(1) == "“Labels count from” to 1"
    assert "--split" in f"{SPLIT}"


def test_no_message_about_saved_scores_spells_out_a_flag_or_a_key():
    """Add a `Setting` to data/setting_names.py, and put that in the message."""
    files = [*(ROOT / "data/imports").glob("*.py"), ROOT / "data/clusters.py"]
    files += [ROOT / "data/systems.py", ROOT / "data/protocol.py"]
    files.remove(ROOT / "data/imports/compose.py")  # the page checks these choices itself
    spelt_out = []
    for file in files:
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        spelt_out += [(file.name, t) for t in texts if isinstance(t, str) and SPELT_OUT.search(t)]
    assert spelt_out == []
