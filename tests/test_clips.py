"""Readers, track rules, splits and the audit."""

import functools
import gzip
import http.server
import pickle
import threading
import zipfile

import numpy as np
import pytest

from streamcut.data.clips import sources
from streamcut.data.clips.formats import ntu
from streamcut.data.clips.formats.base import DatasetRequest
from streamcut.data.clips.formats.skeleton_text import parse_skeleton
from streamcut.data.clips.splits import partition
from streamcut.data.clips.store import stored_clips
from streamcut.data.errors import InputError
from streamcut.data.ids import NTU, ntu_ids, ntu_orders
from streamcut.data.samples import Samples
from streamcut.data.study_file import bundled_studies, parse_study
from tests.conftest import edited
from tests.support.files import FIRST_BODY_ID, ntu_clip, person, skeleton_text

RNG = np.random.default_rng(0)
A, B, C = (person(RNG, 30, action) for action in range(3))


def bodies(*tracks, frames=30):
    """Each track is an id offset, its joints, and the frames in which it is seen."""
    return skeleton_text(
        [
            [(FIRST_BODY_ID + i, track[t]) for i, track, seen in tracks if t in seen]
            for t in range(frames)
        ]
    )


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_paper_rule_keeps_the_two_longest_tracks_at_their_own_frames():
    seen = [*range(2, 10), *range(12, 26)]
    clip = parse_skeleton(
        bodies((0, C, range(5)), (1, B, range(4, 10)), (2, A, seen)), 25, "longest"
    )
    expected = np.zeros((26, 2, 25, 3))
    expected[seen, 0], expected[4:10, 1] = A[seen], B[4:10]
    close(clip, expected)


def test_paper_rule_breaks_ties_by_movement_then_id():
    every = range(30)
    close(parse_skeleton(bodies((0, A, every), (1, 3 * B, every)), 25, "longest")[:, 0], 3 * B)
    close(parse_skeleton(bodies((1, -A, every), (0, A, every)), 25, "longest")[:, 0], A)


def test_denoising_drops_short_and_squat_tracks_and_closes_gaps():
    squat, seen = B[..., [1, 0, 2]], [*range(10), *range(15, 30)]
    clip = parse_skeleton(
        bodies((0, A, seen), (1, squat, range(30)), (2, C, range(11))), 25, "denoised"
    )
    close(clip, A[seen][:, None])


def test_denoising_gives_a_later_track_the_free_slot():
    clip = parse_skeleton(
        bodies((0, 2 * A, range(14)), (1, B, range(30)), (2, C / 2, range(16, 30))), 25, "denoised"
    )
    close(clip[:, 0], np.concatenate([2 * A[:14], np.zeros((2, 25, 3)), C[16:] / 2]))
    close(clip[:, 1], B)


def test_energy_rule_ignores_ids():
    clip = parse_skeleton(bodies((0, A, range(10)), (1, 3 * B, range(30))), 25, "energy")
    close(clip[:, 0], np.concatenate([A[:10], 3 * B[10:]]))
    close(clip[:10, 1], 3 * B[:10])


def test_a_cut_file_is_refused_or_gives_the_whole_clip():
    content = ntu_clip(RNG, 2, 1)
    whole = parse_skeleton(content, 25, "longest")
    for end in range(0, len(content) - 3, 7):
        with pytest.raises(InputError):
            parse_skeleton(content[:end], 25, "longest")
    close(
        parse_skeleton(content.replace(b"\r", b"").replace(b" ", b"\t ").rstrip(), 25, "longest"),
        whole,
    )


def test_the_built_in_id_list_and_its_partitions(shared):
    ids = ntu_ids()
    assert (
        ids
        == gzip.decompress((shared / "data/ntu-lists/ntu120_usable_ids.txt.gz").read_bytes())
        .decode()
        .split()
    )

    def sizes(ids, split, folds=None):
        parts = partition(Samples(ids, *NTU.read(ids)), ntu.describe(120).splits[split], folds)
        return sum(len(p.train) for p in parts), sum(len(p.test) for p in parts)

    folds = parse_study(bundled_studies()["paper-confirmation"].read_text()).dataset.folds
    assert sizes(ids, "xset") == (38_670 + 15_798, 59_477) == (54_468, 59_477)
    assert sizes(ids, "xset", folds) == (2 * 38_670, 38_670)
    assert sizes(ids, "xsub") == (63_026, 50_919)
    assert [sizes(ntu_ids(60), split) for split in ("xsub", "xview")] == [
        (40_091, 16_487),
        (37_646, 18_932),
    ]
    assert [len(list(ntu_orders(count))) for count in (50_919, 59_477, 59_478)] == [2, 1, 0]


@pytest.mark.parametrize("parallel", [False, True])
def test_ntu_audit_of_zips_and_folders(cli, tmp_path, monkeypatch, parallel):
    monkeypatch.setattr(sources, "_PARALLEL_FROM_BYTES", 0 if parallel else 10**12)
    same = ntu_clip(RNG, 6, 2)
    with zipfile.ZipFile(tmp_path / "first.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../S002C001P003R001A001.skeleton", same)
        archive.writestr("x/S001C001P001R001A002.skeleton", same)
        archive.writestr("x/S001C002P005R002A008.skeleton", same)
        archive.writestr("__MACOSX/._S001C001P001R001A002.skeleton", b"\0")
    (folder := tmp_path / "second").mkdir()
    (folder / "S019C001P042R001A070.skeleton").write_bytes(ntu_clip(RNG, 5, 1))
    (folder / "S019C001P042R001A071.skeleton").write_bytes(same[:900])
    audit = cli(
        "data",
        "check",
        tmp_path / "first.zip",
        folder,
        "--format",
        "ntu",
        "--split",
        "xset",
        "--json",
    ).json
    assert (audit["clips"], audit["frames"], audit["two_person_clips"], len(audit["classes"])) == (
        3,
        17,
        2,
        120,
    )
    assert audit["duplicates"] == [
        {"test": "S001C001P001R001A002", "train": "S002C001P003R001A001"}
    ]
    assert [
        "list" in audit["skipped"][0]["reason"],
        "truncated" in audit["skipped"][1]["reason"],
    ] == [True, True]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first.zip", "second"]


def test_real_data_audits(cli, shared, tmp_path):
    audit = cli(
        "data", "check", shared / "data/nucla/all_sqe.zip", "--format", "nucla", "--json"
    ).json
    assert (audit["clips"], audit["train"], audit["test"], len(audit["duplicates"])) == (
        1484,
        1020,
        464,
        95,
    )
    zipped = cli(
        "data", "check", shared / "data/utd-mhad/Skeleton.zip", "--format", "utd-mhad", "--json"
    ).json
    assert (zipped["train"], zipped["test"], zipped["skipped"]) == (431, 430, [])
    zipfile.ZipFile(shared / "data/utd-mhad/Skeleton.zip").extractall(tmp_path / "utd")
    assert cli("data", "check", tmp_path / "utd", "--format", "utd-mhad", "--json").json == zipped


def read(tmp_path, kind, path, **options):
    return stored_clips(
        DatasetRequest(format=kind, paths=(path,), **options), tmp_path / "clips", lambda _: None
    )


def test_uav_human(tmp_path):
    joints, name = person(RNG, 4, joints=17), "P003S01G20B00H10UC112000LC031000A000R0_09111909"
    lines = skeleton_text([[(1, frame)] for frame in joints]).decode().splitlines()
    (tmp_path / f"{name}.txt").write_text("\n".join(" ".join(line.split()[:3]) for line in lines))
    store = read(tmp_path, "uav-human", tmp_path / f"{name}.txt")
    close(store[0][:, 0], joints)
    assert (store.index.samples.labels[0], store.index.samples.groups["subject"].levels) == (
        0,
        ["3"],
    )


def test_pyskl_annotations(tmp_path):
    keypoints = {"a": np.stack([A, B]).astype(np.float16), "b": A[None, :9].astype(np.float16)}
    records = [
        {"frame_dir": name, "label": i, "keypoint": coordinates}
        for i, (name, coordinates) in enumerate(keypoints.items())
    ]
    (path := tmp_path / "a.pkl").write_bytes(
        pickle.dumps({"split": {"xsub_train": ["b"], "xsub_val": ["a"]}, "annotations": records})
    )
    store = read(tmp_path, "pyskl", path)
    close(store[0], keypoints["a"].swapaxes(0, 1))
    (divided,) = partition(store.index.samples, store.index.summary.description.splits["xsub"])
    assert (divided.train.tolist(), divided.test.tolist(), store[1].shape) == (
        [1],
        [0],
        (9, 1, 25, 3),
    )


def test_ctrgcn_archive(tmp_path):
    x = np.zeros((2, 300, 150), np.float32)
    x[0, :30, :75], x[1, :30] = A.reshape(30, 75), np.stack([B, C], axis=1).reshape(30, 150)
    np.savez(
        path := tmp_path / "a.npz",
        x_train=x[:1],
        y_train=np.eye(60)[[4]],
        x_test=x[1:],
        y_test=np.eye(60)[[9]],
    )
    store = read(tmp_path, "ctrgcn-npz", path)
    close(store[0][:, 0], A)
    close(store[1][:, 1], C)
    assert (store.index.samples.ids, store.index.samples.labels.tolist()) == (
        ["train_0", "test_0"],
        [4, 9],
    )


@pytest.mark.parametrize("stacked", [False, True])
def test_own_arrays_with_named_labels_and_an_own_layout(tmp_path, stacked):
    from streamcut.data.layouts import Layout

    arrays = {"a": A[:, :3, :2], "b": B[:, :3, :2]}
    np.savez(
        path := tmp_path / "a.npz",
        **({"clips": np.stack(list(arrays.values()))} if stacked else arrays),
    )
    (table := tmp_path / "t.csv").write_text("ID;Label;Split\na;wave;Train\nb;clap;TEST\n")
    store = read(tmp_path, "arrays", path, table=table, layout=Layout(parents=(0, 0, 1)))
    close(store[1][:, 0], arrays["b"])
    assert store.index.summary.description.class_names == ("clap", "wave")
    assert store.index.samples.labels.tolist() == [1, 0]


def test_a_layout_that_does_not_fit_is_explained_before_training(refused, clips, workspace):
    message = refused("run", edited(clips, "coco-17", "mediapipe"))
    assert "has 17 joints" in message
    assert "33 joints" in message
    assert not (workspace / "streamcut.duckdb").exists()


def test_a_changed_clip_is_read_again_and_duplicates_are_left_out(cli, clips):
    def test_clips(*extra):
        return cli("run", clips, "--dry-run", "--json", *extra).json["jobs"][0]["test_clips"]

    assert test_clips() == 48
    (clips.parent / "clips/c4.npy").write_bytes((clips.parent / "clips/c0.npy").read_bytes())
    assert (test_clips(), test_clips("--set", "dataset.duplicates=keep")) == (47, 48)


def test_download_then_a_few_steps_on_the_real_clips(cli, refused, shared, workspace):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=shared / "data")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run = ("run", "utd-mhad", "--download", "--url")
        root = f"http://127.0.0.1:{server.server_port}"
        assert "404" in refused(*run, f"{root}/gone.zip")
        assert "no .mat file" in refused(*run, f"{root}/nucla/all_sqe.zip")
        assert not list((workspace / "downloads").iterdir())
        small = ("--set", "training = { epochs = 3, channels = [16], strides = [2] }")
        small += ("--set", "training.frames = 8", "--engine", "eager", "--workers", 1)
        result = cli(*run, f"{root}/utd-mhad/Skeleton.zip", *small, "--json").json
        server.shutdown()
    assert (result["samples"], result["endpoints"][0]["clusters"]) == (430, 4)
    assert result["endpoints"][0]["reference"] > 3 / 27
