"""Graphs as JSON."""

import json
import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od

IMAGE = (np.arange(40 * 60 * 3) % 251).astype(np.uint8).reshape(40, 60, 3)


@pytest.fixture
def document(stored_graph):
    return json.loads(stored_graph.read_text())


def results_of(graph):
    return graph(IMAGE, seed=7, epoch=2, indices=[5])


def test_version_1_opens_and_gives_its_results(stored_graph):
    small, box, edges = results_of(od.Graph.load(stored_graph))
    image = od.ops.image
    assert box.tolist() == [6, 18, 34, 39]
    options = {"size": (4, 6), "mean": (1.5, 2, 3), "std": 64, "dtype": "float16"}
    assert_array_equal(small, 2 * image.resize_normalize(IMAGE, box, True, **options), strict=True)
    assert_array_equal(edges, image.sobel(image.gray(IMAGE), border="zero")[:, ::-1] + 1)


def reordered(value):
    """Some tools also write 2 as 2.0."""
    if type(value) is int:
        return float(value)
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_way_it_was_saved_changes_nothing(
    stored_graph, stored_graph_saved_again, document, tmp_path, encoding
):
    path = tmp_path / "граф 1.JSON"
    path.write_text(json.dumps(reordered(document), indent="\t"), encoding, newline="\r\n")
    assert od.Graph.load(path).to_json() == stored_graph_saved_again


def test_nodes_in_any_order_keep_their_random_values(stored_graph, document):
    document["nodes"].reverse()
    got = results_of(od.Graph.from_json(json.dumps(document)))
    for one, expected in zip(got, results_of(od.Graph.load(stored_graph)), strict=True):
        assert_array_equal(one, expected, strict=True)


def test_every_attribute_and_constant_comes_back(kit, named):
    text = 'a "quote", \\ \n and 字 😀'

    def describe(*, label="", gain=0.0, sizes=(1,)):
        return np.frombuffer(repr((label, gain, sizes)).encode(), np.uint8)

    op = named(describe, "describe")
    constants = [
        np.float32([0.1, math.inf, math.nan, -0.0, 1e-45]),
        np.float16([[6e-8], [65504]]),
        np.uint64([2**64 - 1]),
        np.int64([-(2**63)]),
        np.array(True),
        np.zeros((0, 3), np.int8),
    ]
    graph = od.trace(lambda: (op(label=text, gain=-math.inf, sizes=(2**62, -1)), *constants))
    json.loads(graph.to_json(), parse_constant=pytest.fail)
    told, *rest = od.Graph.from_json(graph.to_json())()
    assert told.numpy().tobytes().decode() == repr((text, -math.inf, (2**62, -1)))
    for got, expected in zip(rest, constants, strict=True):
        assert (got.shape, got.numpy().tobytes()) == (expected.shape, expected.tobytes())


def test_an_unnamed_callback_cannot_be_saved_and_the_old_file_stays(tmp_path):
    path = tmp_path / "g.json"
    path.write_text("old")
    with pytest.raises(od.UnsupportedError, match=r"\(node 0\): the operator is unnamed.*name="):
        od.trace(od.python_op(lambda a: a)).save(path)
    assert [(one, one.read_text()) for one in tmp_path.iterdir()] == [(path, "old")]


def test_missing_files_and_folders(tmp_path, stored_graph):
    with pytest.raises(FileNotFoundError, match=r"none\.json"):
        od.Graph.load(tmp_path / "none.json")
    with pytest.raises(OSError, match="directory"):
        od.Graph.load(tmp_path)
    with pytest.raises(OSError, match=r"none/g\.json"):
        od.Graph.load(stored_graph).save(tmp_path / "none/g.json")


def node(at, **fields):
    return lambda document: document["nodes"][at].update(fields)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (node(4, op="image.sobol"), r"image.sobol \(node 4\): .*image.sobel"),
        (node(4, version=2), r"image.sobel \(node 4\): the operator is too old.*needs version 2"),
        (node(3, inputs=["y#4"]), r"cycle: .*image.gray \(node 3\).*"),
        (node(4, inputs=["y#4"]), r"cycle: image.sobel \(node 4\) needs image.sobel \(node 4\)"),
        (node(4, devise="cpu"), r"\(node 4\): unknown field 'devise'.*device"),
        (node(4, attributes={"boarder": "zero"}), r"\(node 4\): .*'boarder'"),
        (node(4, attributes={"border": 3}), r"\(node 4\): .*'border'"),
        (node(4, inputs=["nothing"]), r"\(node 4\): no input, constant or node gives 'nothing'"),
        (node(4, inputs=[]), r"\(node 4\): .*input"),
        (node(4, outputs=["y#3"]), "two values are named 'y#3'"),
        (node(4, id=3), "two nodes have id 3"),
        (node(4, id=-1), r"nodes\[4\]: field 'id' is -1"),
        (node(4, device="mock:9"), r"\(node 4\): .*mock:9"),
        (lambda d: d.update(version=3, more=1), "format version 3, from a newer opdock"),
        (lambda d: d.update(plugins=["x.so"]), r"plugins\[0\]: .* expected an object"),
        (lambda d: d.pop("format"), "it is not a graph"),
        (lambda d: d.pop("outputs"), "no outputs"),
        (lambda d: d["constants"][1].update(values=[256]), "uint8 does not hold 256"),
        (lambda d: d["constants"][1].update(shape=[2**40]), "it has 1 values"),
        (lambda d: d.update(nodes=[{}] * 10_001), "10001 nodes, over the limit"),
    ],
)
def test_a_wrong_graph_is_named(document, tmp_path, change, message):
    change(document)
    (tmp_path / "g.json").write_text(json.dumps(document))
    with pytest.raises(od.Error, match=r"g\.json: .*" + message):
        od.Graph.load(tmp_path / "g.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "not JSON"),
        (b'{"format": \n "opdock.graph",}', "line 2"),
        (b"[1]", "expected an object"),
        (b'{"a": 1, "a": 2}', "'a' is given twice"),
        (b"[" * 33, "nested more than 32"),
        (b" " * (16 << 20) + b"{}", "16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_graph_is_refused(text, message):
    with pytest.raises(od.DataError, match=message):
        od.Graph.from_json(text)


def test_the_most_nodes_are_saved_opened_and_run():
    def count(x):
        for _ in range(10_000):
            x = od.ops.core.add(x, 1)
        return x

    assert od.Graph.from_json(od.trace(count).to_json())(np.int32([0])).tolist() == [10_000]
    with pytest.raises(ValueError, match="at most 10000 nodes"):
        od.trace(lambda x: count(x) + 1)
