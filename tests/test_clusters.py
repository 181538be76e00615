"""Which group is resampled when the user names none."""

import numpy as np
import pytest

from streamcut.data.clusters import default_clusters
from streamcut.data.ids import groups_in
from streamcut.data.samples import Grouping, Samples
from tests.conftest import edited
from tests.support.reading import COUNT, IDS, LABELS, NAMES, SUBJECTS, TABLE, A, B, save

ROWS = np.arange(COUNT)


@pytest.fixture
def compare(tmp_path):
    def line(table, *options):
        files = (save(tmp_path / f"{name}.npy", s) for name, s in (("a", A), ("b", B)))
        return (
            "compare",
            *files,
            "--drop",
            "b",
            "--labels",
            save(tmp_path / "y.csv", table),
            *options,
        )

    return line


def test_the_one_possible_group_is_taken_whatever_its_name(cli, compare):
    others = {
        "split": "test",
        "fold": ROWS % 3,
        "seed": ROWS % 2,
        "predicted": A.argmax(1),
        "other_model": np.where(ROWS % 9, LABELS, 0),
        "meaning": np.array(NAMES)[LABELS],
        "site": "one",
        "nickname": [f"athlete {subject}" for subject in SUBJECTS],
    }
    table = TABLE.rename(columns={"subject": "Participant"}).assign(**others)
    result = cli(*compare(table, "--json")).json
    assert (result["cluster"], result["endpoints"][0]["clusters"]) == ("participant", 7)


def test_a_group_from_the_ids_is_taken(cli, compare):
    result = cli(*compare(TABLE[["id", "label"]], "--group", r"batch=_(\d)", "--json")).json
    assert (result["cluster"], result["endpoints"][0]["clusters"]) == ("batch", 6)


def test_several_groups_are_refused_until_one_is_named(cli, refused, compare, workspace):
    table = TABLE.assign(Room=ROWS % 4)
    assert "subject (7 levels), room (4 levels)" in refused(*compare(table))
    assert not workspace.exists()
    for named, clusters in (("Room", 4), ("none", COUNT)):
        result = cli(*compare(table, "--cluster", named, "--name", named, "--json")).json
        assert result["endpoints"][0]["clusters"] == clusters
        assert cli("run", workspace / f"studies/{named}/study.toml", "--json").json == result


def test_a_study_file_has_the_same_default(cli, scores):
    assert cli("run", edited(scores, 'cluster = "setup"', ""), "--json").json["cluster"] == "setup"


def test_a_study_over_clips_has_the_same_default(cli, trained, tmp_path):
    study, result = trained
    text = study.read_text().replace('cluster = "subject"', "")
    unnamed = save(study.with_name(f"{tmp_path.name}.toml"), text)
    assert cli("run", unnamed, "--json").json == result


@pytest.mark.parametrize(
    ("name", "cluster"),
    [
        (lambda row: f"S{row % 4 * 2 + 1:03}C00{row % 3 + 1}P{row % 7:03}R001A{row:03}", "setup"),
        (lambda row: f"S{row % 4 + 1:03}C00{row % 3 + 1}P{row % 7:03}R001A{row:03}", "subject"),
        (
            lambda row: f"P{row % 7:03}S0{row % 3}G10B10H10UC022000LC021000A{row:03}R0_0824",
            "subject",
        ),
        (lambda row: f"rgb/a{row % 9}_s{row % 7}_t{row % 4}_color.avi", "subject"),
    ],
    ids=["NTU XSet", "NTU XSub", "UAV-Human", "UTD-MHAD"],
)
def test_known_data_is_clustered_by_what_its_split_holds_out(name, cluster):
    ids = [name(row) for row in range(1, 100)]
    assert default_clusters(Samples(ids, LABELS[:99], groups_in(ids, {}))) == [cluster]


def test_your_own_split_settles_it():
    groups = {"room": Grouping.of(ROWS % 4), "subject": Grouping.of(SUBJECTS)}
    assert default_clusters(Samples(IDS.tolist(), LABELS, groups), "room") == ["room"]
