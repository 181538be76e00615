"""ONNX files as people save them: each gives the plain file's logits, or a reason."""

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

import streamcut
from streamcut.data.errors import InputError
from streamcut.data.layouts import Layout
from streamcut.data.study_file.scores import Checkpoint
from streamcut.pipeline.engines.onnx_graph import compile_onnx
from streamcut.pipeline.models.adoption import OpenCheckpoint
from streamcut.pipeline.models.expected import Expected
from streamcut.pipeline.models.onnx_models import OnnxModel
from streamcut.pipeline.models.stored import load_model
from tests.support.files import write_scores
from tests.support.onnx_files import linear, model_of, node, saved, value, with_external_data

CPU = torch.device("cpu")
OURS = (1, 3, 8, 17, 2)
RNG = np.random.default_rng(0)
CLIPS = RNG.standard_normal((3, *OURS[1:]), np.float32)
MATRIX = RNG.standard_normal((CLIPS[0].size, 4), np.float32) / 30
LOGITS = CLIPS.reshape(3, -1) @ MATRIX
CLASSES = tuple("abcd")
STUDY = Expected(layout=Layout.parse("coco-17"), channels=("x", "y", "z"), class_names=CLASSES)
SOFTMAX = node("Softmax", ["y"], ["p"], axis=1)


def on_clips(path, **stated):
    keys = {"path": path.name, "form": "joint", "preprocessing": {"frames": 8}} | stated
    return OpenCheckpoint(Checkpoint.parse(keys), path.parent).on_clips(STUDY)


def timed(path, **stated):
    opened = OpenCheckpoint(Checkpoint.parse({"path": path.name, **stated}), path.parent)
    return opened.beside_scores(CLASSES)


def logits_of(model):
    return model.engine("fast", CPU)(torch.from_numpy(CLIPS)).numpy()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model").mkdir()
    return tmp_path / "model/net.onnx"


@pytest.mark.parametrize(
    ("shape", "stated", "order"),
    [
        (OURS, {}, "nctvm"),
        (("batch", 2, 8, 17, 3), {}, "nmtvc"),
        (("batch", 2, "frames", 17, 3), {}, "nmtvc"),
        ((1, 8, 17, 3), {}, "ntvc"),
        ((1, 1, 2, 8, 17, 3), {"axes": "N 1 M T V C"}, "nmtvc"),
        ((8, 1, 102), {"axes": "T N (M V C)"}, "ntmvc"),
        ((1, 8, 51), {"axes": "n t (c v)"}, "ntcv"),
        ((1, 3, 8, 17, "people"), {"shape": list(OURS)}, "nctvm"),
        (None, {"shape": "1,3,8,17,2", "axes": "(N, C, T, V, M)"}, "nctvm"),
    ],
)
def test_a_clip_reaches_the_file_in_its_own_order(path, shape, stated, order):
    clips = CLIPS if "m" in order else CLIPS[..., :1]
    theirs = np.einsum(f"nctvm->{order}", clips).reshape(3, -1)
    matrix = MATRIX[: theirs.shape[1]]
    model = on_clips(saved(linear(shape, matrix), path), **stated)
    actual = model.engine("fast", CPU)(torch.from_numpy(clips))
    np.testing.assert_allclose(actual, theirs @ matrix, atol=1e-5)


def in_a_function(model):
    body = [node("MatMul", ["a", "b"], ["c"])]
    opsets = [helper.make_opsetid("", 17)]
    model.functions.append(helper.make_function("mine", "Head", ["a", "b"], ["c"], body, opsets))
    model.graph.node[1].domain, model.graph.node[1].op_type = "mine", "Head"
    return model


def in_a_branch(model):
    """The branch refers to the outer graph's weights."""
    product = model.graph.node.pop()
    product.output[0] = "inner"
    taken = helper.make_graph([product], "taken", [], [value("inner", None)])
    other = [node("MatMul", ["flat", "w"], ["unused"]), node("Neg", ["unused"], ["negated"])]
    model.graph.node.extend(
        [
            node("ReduceMax", ["flat"], ["most"], keepdims=0),
            node("Equal", ["most", "most"], ["always"]),
            node(
                "If",
                ["always"],
                ["y"],
                then_branch=taken,
                else_branch=helper.make_graph(other, "other", [], [value("negated", None)]),
            ),
        ]
    )
    return model


def with_weights_as_inputs(model):
    model.graph.input.extend(value(t.name, t.dims, t.data_type) for t in model.graph.initializer)
    model.ir_version = 3
    return model


@pytest.mark.parametrize(
    ("model", "stated"),
    [
        (linear(OURS, MATRIX, opset=23), {}),
        (with_weights_as_inputs(linear(OURS, MATRIX, opset=9)), {}),
        (linear(OURS, MATRIX, kind=TensorProto.FLOAT16), {}),
        (linear(OURS, MATRIX, kind=TensorProto.DOUBLE), {}),
        (linear(OURS, MATRIX, outputs=("flat", "y")), {}),
        (linear(OURS, MATRIX, then=[SOFTMAX], outputs=("p", "y")), {"output": "y"}),
        (in_a_function(linear(OURS, MATRIX)), {}),
        (in_a_branch(linear(OURS, MATRIX)), {}),
    ],
    ids=["new", "old", "float16", "float64", "features", "named", "function", "branch"],
)
def test_each_kind_of_file_runs_is_kept_and_takes_a_batch_when_exported(
    path, model, stated, monkeypatch
):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    from onnxruntime import InferenceSession

    tolerance = 5e-3 if model.graph.input[0].type.tensor_type.elem_type == 10 else 1e-5
    on_clips(saved(model, path), **stated).save(kept := path.with_suffix(".safetensors"))
    path.unlink()
    model = load_model(kept)[0]
    graph = model.graph()
    (in_runtime,) = InferenceSession(graph).run(None, {"clips": CLIPS})
    for actual in (logits_of(model), compile_onnx(graph, 1)(CLIPS)[0], in_runtime):
        np.testing.assert_allclose(actual, LOGITS, atol=tolerance)


def test_probabilities_are_recognised(path):
    model = on_clips(saved(linear(OURS, MATRIX, then=[SOFTMAX], outputs=["p"]), path))
    assert model.card.space == "probabilities"
    np.testing.assert_allclose(logits_of(model), torch.tensor(LOGITS).log_softmax(1), atol=1e-5)


def test_weights_of_8_bits_meet_activations_of_32(path):
    codes = np.random.default_rng(1).integers(0, 256, (256, 64), np.uint8)
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("Slice", ["flat", "start", "end", "second"], ["most"]),
        node("DequantizeLinear", ["codes", "scale", "zero"], ["w"]),
        node("MatMul", ["most", "w"], ["wide"]),
        node("Slice", ["wide", "start", "four", "second"], ["y"]),
    ]
    # The runtime's own rounding needs sizes that its groups divide.
    weights = {"codes": codes, "start": [0], "end": [256], "four": [4], "second": [1]}
    weights |= {"scale": np.full(64, 0.001, np.float32), "zero": np.full(64, 128, np.uint8)}
    model = model_of(nodes, [value("x", OURS)], [value("y", [1, 4])], weights)
    expected = CLIPS.reshape(3, -1)[:, :256] @ (codes[:, :4] - 128.0) / 1000
    np.testing.assert_allclose(logits_of(on_clips(saved(model, path))), expected, atol=1e-5)


def test_a_file_is_known_by_its_content(path):
    model = on_clips(saved(linear(OURS, MATRIX), path.with_suffix(".bin")))
    np.testing.assert_allclose(logits_of(model), LOGITS, atol=1e-5)


def ending_in(*nodes):
    return linear(OURS, MATRIX, then=nodes, outputs=["z"])


def with_a_mask():
    model = linear(OURS, MATRIX)
    model.graph.input.append(value("mask", [1, 8]))
    return model


TRUE = node("Constant", [], ["on"], value=numpy_helper.from_array(np.array(True)))


@pytest.mark.parametrize(
    ("model", "stated", "message"),
    [
        (linear(OURS, MATRIX), {"form": None}, "State its form"),
        (linear(OURS, MATRIX), {"preprocessing": None}, "and its preprocessing"),
        (linear(OURS, MATRIX), {"network": "ctrgcn"}, "Leave network out"),
        (linear(OURS, MATRIX), {"preprocessing": "stream-paper"}, r"8, 17, 2\), but .* T = 64"),
        (linear(OURS, MATRIX), {"form": "hybrid"}, "C = 6"),
        (linear(OURS, MATRIX), {"axes": "NMTVC"}, "as N M T V C, but"),
        (linear(OURS, MATRIX), {"axes": "NCTT"}, "once each"),
        (linear(OURS, MATRIX), {"shape": [1, 3, 9, 17, 2]}, r"not \(1, 3, 9, 17, 2\)"),
        (linear(OURS, MATRIX), {"shape": [1, "x"]}, "whole numbers"),
        (linear(OURS, MATRIX), {"output": "yy"}, "Did you mean 'y'"),
        (linear(OURS, MATRIX), {"space": "probabilities"}, "gives logits, not probabilities"),
        (linear(OURS, MATRIX[:, :3]), {}, "scores 3 classes, but the study has 4"),
        (linear(OURS, MATRIX * np.nan), {}, "not finite"),
        (linear((1, 3, 224, 224), MATRIX), {}, r"shape \(1, 3, 224, 224\), but a clip"),
        (linear((4, *OURS[1:]), MATRIX), {}, "a fixed batch of 4"),
        (linear((1, 8, 102), MATRIX), {}, "merges or adds axes"),
        (linear((1, 3, 17, 17, 2), MATRIX), {"preprocessing": "frames=17"}, "State axes"),
        (linear((1, 3, "a", "b", 2), MATRIX), {}, "State axes"),
        (linear((1, 3, 8, 17, "m"), MATRIX), {}, "State shape"),
        (linear((1, 3, "t", 17, 2), MATRIX), {"preprocessing": "frames=9"}, "does not run in"),
        (linear(OURS, MATRIX, kind=TensorProto.INT64), {}, "no array of floats"),
        (with_a_mask(), {}, "takes 2 inputs"),
        (linear(OURS, MATRIX, then=[SOFTMAX], outputs=("p", "y")), {}, "State output"),
        (ending_in(node("Sigmoid", ["y"], ["z"])), {}, "ends in a sigmoid"),
        (ending_in(node("Concat", ["y", "y"], ["z"], axis=0)), {}, r"gives 'z' \(2, 4\)"),
        (ending_in(TRUE, node("Dropout", ["y", "", "on"], ["z"])), {}, r"model.eval\(\)"),
        (
            ending_in(node("RandomNormalLike", ["y"], ["r"]), node("Add", ["y", "r"], ["z"])),
            {},
            "other scores each time",
        ),
        (onnx.ModelProto(), {}, "holds no ONNX graph"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_file_that_does_not_fit_is_explained(path, model, stated, message):
    with pytest.raises(InputError, match=message):
        on_clips(saved(model, path), **stated)


def test_a_damaged_file_is_called_unreadable(path):
    content = linear(OURS, MATRIX).SerializeToString()
    for damaged in (content[:-4000], content.replace(b"flat", b"fl\xfft")):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"net\.onnx: cannot be read as"):
            on_clips(path)


def holding(place, inner):
    """A model with the node `inner`, which makes `extra`, in one of the places that take nodes."""
    model = linear(OURS, MATRIX)
    if place == "graph":
        model.graph.node.append(inner)
    elif place == "branch":
        model = in_a_branch(model)
        model.graph.node[-1].attribute[0].g.node.append(inner)
    else:
        model = in_a_function(model)
        model.functions[0].node.append(inner)
    return model


@pytest.mark.parametrize("place", ["graph", "branch", "function"])
@pytest.mark.parametrize(("domain", "operator"), [("ai.onnx.contrib", "Relu"), ("", "ATen")])
def test_an_operator_outside_the_standard_is_refused(path, place, domain, operator):
    model = holding(place, node(operator, [], ["extra"], domain=domain))
    with pytest.raises(InputError, match=f"outside ONNX's standard set .*{operator}"):
        on_clips(saved(model, path))


def test_functions_that_unfold_without_bound_are_refused(path):
    model = in_a_function(linear(OURS, MATRIX))
    for depth in range(40):
        inner = f"F{depth - 1}" if depth else "Head"
        body = [node(inner, ["a", "b"], [out], domain="mine") for out in "dc"]
        function = helper.make_function("mine", f"F{depth}", "ab", "c", body, model.opset_import)
        model.functions.append(function)
    model.graph.node[1].op_type = "F39"
    with pytest.raises(InputError, match="operators is past the limit"):
        on_clips(saved(model, path))


def external(location, name="extra"):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[1])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    return tensor


def pointing_to(location, place):
    if place in ("graph", "branch", "function"):
        return holding(place, node("Constant", [], ["extra"], value=external(location)))
    model = in_a_function(linear(OURS, MATRIX))
    if place == "weights":
        model.graph.initializer.append(external(location))
    elif place == "sparse":
        model.graph.sparse_initializer.add(values=external(location), dims=[1])
    else:
        model.functions[0].attribute_proto.append(helper.make_attribute("x", external(location)))
    return model


@pytest.mark.parametrize("place", ["weights", "sparse", "graph", "branch", "function", "default"])
def test_nothing_outside_its_folder_is_read(path, place, tmp_path):
    (outside := tmp_path / "outside.bin").write_bytes(bytes(4))
    path.with_name("link.bin").symlink_to(outside)
    path.with_name("up").symlink_to(tmp_path)
    for location in (
        str(outside),
        "../outside.bin",
        r"..\outside.bin",
        "link.bin",
        "up/outside.bin",
    ):
        with pytest.raises(InputError, match="outside its folder or behind a link"):
            on_clips(saved(pointing_to(location, place), path))


def test_a_copy_in_our_format_is_checked_like_its_original(path):
    card, kept = on_clips(saved(linear(OURS, MATRIX), path)).card, path.with_suffix(".safetensors")
    for model, message in [
        (pointing_to("net.onnx", "branch"), "refers to another file"),
        (holding("graph", node("Run", [], ["extra"], domain="mine")), "standard set"),
    ]:
        OnnxModel(model.SerializeToString(), card).save(kept)
        with pytest.raises(InputError, match=message):
            on_clips(kept)


def test_external_data_is_taken_in_and_counts_in_the_digest(path):
    model = on_clips(with_external_data(linear(OURS, MATRIX), path))
    data = path.with_name("weights.data")
    data.write_bytes((-MATRIX).tobytes())
    changed = on_clips(path)
    assert changed.card.content != model.card.content
    data.write_bytes(bytes(8))
    with pytest.raises(InputError, match=r"its weights in 'weights\.data'"):
        on_clips(path)
    data.unlink()
    with pytest.raises(InputError, match=r"'weights\.data', which is not beside it"):
        on_clips(path)
    np.testing.assert_allclose([logits_of(model), -logits_of(changed)], [LOGITS] * 2, atol=1e-5)


def text_and_image(length="length"):
    nodes = [
        node("Gather", ["table", "tokens"], ["words"]),
        node("ReduceSum", ["words", "second"], ["text"], keepdims=0),
        node("ReduceMax", ["image"], ["bright"], keepdims=0),
        node("Mul", ["text", "bright"], ["y"]),
    ]
    inputs = [
        value("tokens", ["n", length], TensorProto.INT64),
        value("image", ["n", 3, 32, 32], TensorProto.FLOAT16),
    ]
    nodes[2].input[0] = "wide"
    nodes.insert(0, node("Cast", ["image"], ["wide"], to=TensorProto.FLOAT))
    outputs = [value("words", None), value("y", ["n", 4])]
    return model_of(nodes, inputs, outputs, {"table": MATRIX[:2], "second": [1]})


def test_beside_scores_a_file_runs_on_input_of_its_own_shape(path):
    with pytest.raises(InputError, match=r'shape = \{ "tokens" = \[1, length\] \}'):
        timed(saved(text_and_image(), path))
    timed(path, shape={"tokens": [1, 5]}).save(kept := path.with_suffix(".safetensors"))
    model = load_model(kept)[0]
    assert model.card.in_words == "an ONNX graph of 5 operators, on input of 1×5 and 1×3×32×32"
    # Five tokens of 1, and the brightest of 3,072 values below 1.
    actual = model.engine("fast", CPU)(torch.empty(2, 0))
    np.testing.assert_allclose(actual, [5 * MATRIX[1]] * 2, rtol=5e-3)


@pytest.mark.parametrize(
    ("model", "stated", "message"),
    [
        (linear(OURS, MATRIX[:, :3]), {}, "scores 3 classes, but the study has 4"),
        (text_and_image(), {"shape": [1, 5]}, "Give shape as a table"),
        (text_and_image(), {"shape": {"token": [1, 5]}}, "Did you mean 'tokens'"),
        (text_and_image(5), {"shape": {"tokens": [2, 5]}}, r"'y' \(2, 4\) for one sample"),
        (text_and_image(), {"shape": {"tokens": [1, 10**9]}}, "past the limit"),
        (linear(OURS, MATRIX), {"form": "joint", "preprocessing": "frames=8"}, "State its layout"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_what_cannot_be_timed_is_explained(path, model, stated, message):
    with pytest.raises(InputError, match=message):
        timed(saved(model, path), **stated)


def test_compare_writes_checkpoints_and_shapes_into_its_study_file(cli, refused, path, workspace):
    folder = write_scores(path.parent, samples=400, classes=4).parent
    saved(text_and_image(), path)
    saved(linear(("n", "samples"), MATRIX), folder / "bone.onnx")
    compare = [
        "compare",
        folder / "joint.npz",
        folder / "bone.npz",
        "--drop",
        "bone",
        "--name",
        "two",
    ]
    compare += ["--checkpoint", f"joint={path}", "--checkpoint", folder / "bone.onnx"]
    assert "leaves sizes of its input open" in refused(*compare)
    assert "NAME=SIZES" in refused(*compare, "--shape", "1,5")
    assert "rgb has none" in refused(*compare, "--shape", "rgb=1,5")
    assert "twice" in refused(*compare, "--shape", "bone=1,5", "--shape", "bone:x=1,5")
    assert cli(*compare, "--shape", "joint:tokens=1,5", "--shape", "bone=1,816").code == 0
    assert cli("run", workspace / "studies/two/study.toml", "--json").json["version"] == 1
    streams = streamcut.load("two", workspace).study.streams
    assert {name: stream.card.shapes for name, stream in streams.items()} == {
        "joint": {"tokens": (1, 5), "image": (1, 3, 32, 32)},
        "bone": {"x": (1, 816)},
    }
