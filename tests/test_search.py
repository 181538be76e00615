"""The search: what it finds, what it may look at, and how its answer is stored."""

import shutil
import tomllib

import numpy as np
import pytest
from pytest import approx

import streamcut
from streamcut.data.fusion import decide
from streamcut.queries.search.walk import Step, Walk
from streamcut.views.study_export import new_study_text
from tests.conftest import edited, query
from tests.support.files import STREAMS, ensemble

SEARCHING = 'candidate = "stream3"', 'search = "cascade"'


def test_autsl_saves_three_times_the_papers_cut(cli, shared):
    folder = shared / "data" / "autsl-scores"
    files = [folder / f"{stream}.pkl" for stream in sorted(STREAMS)]
    options = "--labels", folder / "test_labels.csv", "--group", r"signer=^(signer\d+)_"
    found = cli("search", *files, *options, "--json").json
    assert (found["verdict"], found["status"], found["cluster"]) == ("met", "imported", "signer")
    assert found["search"]["order"] == ["joint", "bone_motion", "bone", "joint_motion"]
    assert found["search"]["stops"] == approx([0.94, 0.03, 0.02, 0.01], abs=0.005)
    assert found["cost"] == {
        "unit": "forward passes",
        "basis": "counted",
        "reference": 4,
        "candidate": approx(np.dot(found["search"]["stops"], [1, 2, 3, 4])),
        "worst": 4,
        "saving": approx(0.727, abs=0.002),
    }


def test_eleven_models_in_any_order_of_rows_and_files(shared):
    folder = shared / "data" / "uav-contest-scores"
    scores = {path.stem: np.load(path) for path in sorted(folder.glob("*.npy"))}
    labels, rows = (
        np.loadtxt(folder / "labels.txt", int),
        np.random.default_rng(0).permutation(2000),
    )
    found = streamcut.search(scores, labels)
    again = streamcut.search({name: scores[name][rows] for name in reversed(scores)}, labels[rows])
    assert found.verdict == "met" and found.cost.saving > 0.72
    assert again.system.definition == found.system.definition
    assert again.endpoints["bootstrap_bound"].tolist() == approx(found.endpoints["bootstrap_bound"])


def test_few_samples_without_ids_in_any_order():
    scores, labels = ensemble(600)
    rows = np.random.default_rng(0).permutation(600)
    found = streamcut.search(scores, labels, margin=3)
    again = streamcut.search({name: s[rows] for name, s in scores.items()}, labels[rows], margin=3)
    assert found.verdict == "met" and again.system.definition == found.system.definition
    assert again.endpoints["bootstrap_bound"].tolist() == approx(found.endpoints["bootstrap_bound"])


@pytest.mark.parametrize("kind", ["cascade", "subset"])
def test_the_plan_owes_nothing_to_the_labels_and_each_step_is_its_system(kind):
    scores, labels = ensemble(1500, noise=(0.4, 0.5, 0.6, 0.7, 0.3))
    options = {
        "kind": kind,
        "scouts": "s4",
        "costs": dict(zip(scores, [3, 1, 2, 2, 1], strict=True)),
    }
    found = streamcut.search(scores, labels, margin=3, **options)
    # These labels would make another stream the best by far.
    other = streamcut.search(scores, scores["s3"].argmax(axis=1), margin=3, **options)
    walk = found.search.walk
    assert walk.plan.replace(key="0" * 32) == other.search.walk.plan.replace(key="0" * 32)
    assert [s.cost for s in walk.steps] == sorted((s.cost for s in walk.steps), reverse=True)
    for step in walk.steps[:: 1 + len(walk.steps) // 4]:
        tried = found.what_if(candidate=walk.plan.system(step.index))
        assert (np.array(step.bounds) <= tried.endpoints["cautious_bound"] + 1e-12).all()
        assert (step.cost, step.top1_change) == approx(
            (tried.cost.candidate, tried.endpoints["delta"][0])
        )


def test_an_order_that_has_only_met_these_samples_luck_is_not_certified():
    """The sum of forty is the labels, and any n streams lose Φ(−√(n / 2)): 1.27% for ten."""
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 2, 2000)
    scores = {f"m{k:02}": np.eye(2)[labels] + rng.normal(size=(2000, 2)) for k in range(40)}
    found = streamcut.search(scores, labels, kind="subset")
    assert found.verdict == "met" and 11 <= len(found.system.streams) <= 16
    loose = streamcut.search(scores, labels, kind="subset", margin=2.5)
    assert len(loose.system.streams) <= 10
    own_bound = -100 * loose.endpoints[["bootstrap_bound", "cautious_bound"]].min(axis=None)
    assert loose.what_if(margin=own_bound + 0.01).verdict == "inconclusive"


def test_the_luckiest_of_thirty_scouts_is_not_certified():
    """Each loses 3.05 pp. On these samples one of them would win any four folds, and pass."""
    rng, onehot = np.random.default_rng(1010), 8 * np.eye(4)
    labels = rng.integers(0, 4, 1000)
    scores = {f"r{i}": onehot[labels] + rng.normal(size=(1000, 4)) for i in range(2)}
    for i in range(30):
        said = np.where(rng.random(1000) < 0.0305, (labels + rng.integers(1, 4, 1000)) % 4, labels)
        scores[f"s{i}"] = onehot[said] + rng.normal(size=(1000, 4))
    costs = {name: 10 if name[0] == "r" else 0.1 for name in scores}
    found = streamcut.search(
        scores, labels, kind="subset", reference=["r0", "r1"], costs=costs, margin=3
    )
    luckiest = found.search.walk.plan.subsets[-1]
    assert found.what_if(candidate=luckiest).verdict == "met" and luckiest.streams[0][0] == "s"
    assert found.system.streams[0][0] == "r"


def test_a_stored_searchs_kind_and_budget_stay(cli, refused, scores):
    files = sorted(scores.parent.glob("*.npz"))
    costs = "--cost", ",".join(f"{stream}=1" for stream in STREAMS)
    options = "--kind", "subset", "--budget", "1", "--cost-unit", "J", "--name", "hard"
    cli("search", *files, *costs, *options)
    again = cli("search", "--study", "hard", "--margin", "20", *costs, "--json").json
    assert (again["search"]["kind"], again["search"]["budget"]) == ("subset", 1)
    assert (again["cost"]["unit"], again["cost"]["worst"]) == ("J", 1)
    assert streamcut.load("hard").what_if(search="cascade").search.settings.budget == 1
    assert "other units" in refused("search", "--study", "hard", "--basis", "counted")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": ["s0", "s1"], "scouts": "s0"}, "cannot be a scout and"),
        ({"reference": ["s3", "s0"], "weights": [1, 9]}, "could follow"),
        ({"scouts": "s0", "weights": [1, 1, 1, 1]}, "s0 is outside the reference"),
        ({"required_saving": 0.5}, "For 50%, give 50"),
    ],
)
def test_an_option_that_would_be_misread_is_refused(options, message):
    with pytest.raises(streamcut.InputError, match=message):
        streamcut.search(*ensemble(200), **options)


def test_the_walk_ends_at_its_first_failure_and_starts_within_the_budget():
    walk = Walk(None, None, None)
    bounds = [-0.001, -0.005, -0.02, -0.003, -0.004, -0.03]
    walk.__dict__["_steps"] = [
        Step(index=i, cost=6 - i, saving=0, top1_change=0, bounds=(0, bound))
        for i, bound in enumerate(bounds)
    ]
    assert [step.index for step in walk.certified([-0.01, -0.01])] == [0, 1]
    assert [step.index for step in walk.certified([-0.01, -0.005])] == [0]
    assert [step.index for step in walk.certified([-0.01, -0.01], budget=3)] == [3, 4]
    assert walk.certified([-0.01, -0.01], budget=4) == []


@pytest.mark.parametrize("kind", ["cascade", "subset"])
def test_streams_that_are_all_needed_give_the_reference_back(kind):
    """Each is surest where it is wrong, and only their sum cancels that."""
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=2000)
    errors = 4 * rng.normal(size=(3, 2000, 4))
    scores = dict(zip("abc", 2 * np.eye(4)[labels] + errors - errors.mean(axis=0), strict=True))
    found = streamcut.search(scores, labels, kind=kind, margin=0.4)
    assert (found.verdict, found.cost.saving, found.search.found) == ("not_met", 0, False)
    assert found.system.definition == found.comparison.reference
    assert found.search.stops == [0, 0, 1] and "every stream is needed" in str(found)
    assert found.what_if(margin=5).verdict == "not_met" and "Met" not in str(found)


def test_too_few_samples_or_too_small_a_budget_are_named():
    scores, labels = ensemble(200)
    assert "too few samples" in str(streamcut.search(scores, labels))
    poor = streamcut.search(scores, labels, margin=10, budget=0.5)
    assert poor.verdict == "not_met" and "fits the budget of 0.5 forward passes" in str(poor)


def test_costs_choose_the_order_and_a_scout_is_used_only_if_it_helps():
    scores, labels = ensemble(3000, noise=(0.4, 0.6, 0.6))
    assert streamcut.search(scores, labels).search.order[0] == "s0"
    costs = {"s0": 50, "s1": 1, "s2": 2}
    dear = streamcut.search(scores, labels, costs=costs, cost_unit="GFLOP")
    assert dear.search.order == ["s1", "s2", "s0"]
    assert (dear.cost.unit, dear.cost.basis, dear.cost.worst) == ("GFLOP", "declared", 53)
    assert dear.cost.candidate == approx(np.dot(dear.search.stops, [1, 3, 53]))

    noise = np.random.default_rng(1).normal(size=scores["s0"].shape)
    student = 100 * (sum(scores.values()) / 3 + 0.3 * noise)  # on a scale of its own
    scouts, costs = (
        {"student": student, "junk": np.eye(8)[labels] + noise},
        dict.fromkeys(scores, 10),
    )
    plain = streamcut.search(scores, labels, costs=costs)
    for names, first in ((["student", "junk"], "student"), (["junk"], "s0")):
        given = {name: scouts[name] for name in names}
        priced = costs | {name: {"student": 1, "junk": 8}[name] for name in names}
        found = streamcut.search(scores | given, labels, scouts=names, costs=priced)
        assert (found.verdict, found.search.order[0], found.cost.reference) == ("met", first, 30)
        assert found.cost.saving >= plain.cost.saving + (0.2 if first == "student" else 0)
    alone = streamcut.search(scores | scouts, labels, scouts=list(scouts), kind="subset", margin=4)
    assert alone.system.streams == ["student"] and alone.search.stops == [1, 0, 0, 0]


def test_a_stored_search_is_an_ordinary_study(cli, scores, workspace, tmp_path):
    found = cli("run", edited(scores, *SEARCHING), "--json").json
    assert (found["verdict"], found["status"], found["candidate"]) == (
        "met",
        "imported",
        "searched",
    )
    assert cli("run", scores, "--json").json == found == cli("gate", "scores", "--json").json
    assert query(workspace, "select lost, gained from paired_counts") == [
        (found["paired"]["lost"], found["paired"]["gained"])
    ]
    cli("report", "scores", "--out", tmp_path / "report.html")
    assert "needs no fresh data" in (tmp_path / "report.html").read_text()
    cli("bundle", "scores", "--out", tmp_path / "search.zip")
    assert (
        cli("open", tmp_path / "search.zip", "--json", "--workspace", tmp_path / "w").json == found
    )

    looser = cli("search", "--study", "scores", "--margin", "3", "--json").json
    assert (looser["study"], looser["status"]) == ("scores-cascade", "post_hoc")
    tried = streamcut.load("scores").what_if(search="cascade", margin=3)
    assert (
        tried.status is None
        and looser["cost"]["saving"] == tried.cost.saving > found["cost"]["saving"]
    )
    unsaved = streamcut.search(study="scores", margin=3)
    assert (unsaved.status, unsaved.cost) == ("post_hoc", tried.cost)
    assert not streamcut.load("scores").what_if(search="cascade").is_what_if
    cli("remove", "scores")
    assert cli("gate", "scores-cascade", "--json").json == looser


def test_a_protocol_cannot_both_search_and_name_its_candidate(refused, scores):
    assert "finds its own" in refused("run", scores, "--set", "protocol.search=subset")
    assert "Leave out --labels" in refused("search", "--study", "scores", "--labels", scores)


@pytest.mark.parametrize("origin", ["imported", "bundled"])
def test_a_saved_what_if_runs_from_any_folder(
    origin, cli, scores, workspace, tmp_path, monkeypatch
):
    cli("run", scores)
    if origin == "bundled":
        cli("bundle", "scores", "--out", tmp_path / "study.zip")
        shutil.rmtree(workspace)
        cli("open", tmp_path / "study.zip")
    shutil.rmtree(scores.parent)
    stored = streamcut.load("scores")
    (elsewhere := tmp_path / "downloads").mkdir()
    monkeypatch.chdir(elsewhere)
    what_ifs = stored.what_if(search="cascade", margin=2), stored.what_if(candidate={"bone": 1})
    for tried, target in zip(what_ifs, (workspace, "another"), strict=True):
        (elsewhere / "saved.toml").write_text(new_study_text(tried, workspace))
        result = cli("run", "saved.toml", "--json", "--workspace", target).json
        assert (result["status"], result["cluster"]) == ("post_hoc", "setup")
        assert all(result[key] == tried.to_dict()[key] for key in ("endpoints", "cost", "search"))
    assert "workspace" not in tomllib.loads(new_study_text(tried, None))["stored"]


def test_a_search_on_trained_streams_keeps_their_networks(cli, trained, workspace):
    found = cli("search", "--study", "clips", "--margin", "60", "--name", "early", "--json").json
    assert (found["verdict"], found["status"]) == ("met", "post_hoc")
    result = streamcut.load("early")
    assert result.study.streams == streamcut.load("clips").study.streams
    system, evidence = result.comparison.candidate, result.evidence
    judged = decide(system, evidence.scores(system.streams), result.study.spaces)
    stored = "select prediction from decisions where system = 'searched' order by row"
    assert [decision for (decision,) in query(workspace, stored)] == judged.tolist()
