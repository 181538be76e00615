"""The ordinary files that ../shared builds, each through the command."""

import runpy

import numpy as np


def test_every_case_holds(cli, shared, tmp_path, monkeypatch, capsys):
    tool = runpy.run_path(shared / "tools/ordinary_files.py")

    def outcome(command, workspace):
        capsys.readouterr()  # the tool prints a line for each case
        finished = cli(*command, "--json", "--workspace", workspace)
        if finished.code:
            return "refused" if finished.code == 2 else "crashed", finished.err
        keys, endpoints = ("clusters", "reference", "candidate"), finished.json["endpoints"]
        return finished.json["verdict"], np.round(
            [[e[k] for k in keys] for e in endpoints], 4
        ).tolist()

    monkeypatch.setitem(tool["check"].__globals__, "outcome", outcome)
    # The two cases that train are read in test_ordinary_files.py, without the training.
    trains = "label_column_named_action", "stacked_clips_with_shuffled_numbers_as_ids"
    cases = {name: case for name, case in tool["CASES"].items() if name not in trains}
    assert len(cases) >= 21
    assert tool["check"](cases, tmp_path) == []
