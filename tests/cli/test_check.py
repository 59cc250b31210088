"""`opdock check`: each fault is found, named, shrunk and replayed; right operators pass."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.fixture
def check(opdock, build_dir):
    """Checks a plugin of tests/fixtures, with the mock backend, and returns the report."""
    tool = opdock.having(OPDOCK_EXTRA_BACKEND=build_dir / "tests/mock.so")

    def run(name, *options, status):
        plugin = build_dir / f"tests/{name}.so"
        return json.loads(tool("check", plugin, "--json", *options, status=status).stdout)

    run.tool = tool
    return run


def findings(report):
    return [f for op in report["operators"] for on in op["devices"] for f in on["findings"]]


def replayed(check, finding):
    env = check.tool.env | {"PATH": f"{check.tool.path.parent}:{os.environ['PATH']}"}
    command = finding["replay"] + " --json"
    done = subprocess.run(command, shell=True, env=env, capture_output=True, timeout=120)
    assert done.returncode == 1
    return findings(json.loads(done.stdout))


# The operator, its fault, words of the message, and the smallest case.
FAULTS = [
    ("drops_tail", "unwritten", "output 'y' is not written in 1 of 1 element", "float32[1]"),
    ("accumulates", "unwritten", "when it held other values before", "float32[1]"),
    ("rounds_up", "writes-outside", "after its end", "float32[1]"),
    ("writes_before", "writes-outside", "4 bytes before its start", "float32[1]"),
    ("overruns_far", "writes-outside", "after its end", "float32[1]"),
    ("reads_past", "reads-outside", "other values lie around the inputs", "float32[1]"),
    ("uses_input", "input-changed", "input 'x' is changed at byte 16", "float32[5]"),
    ("ignores_strides", "strides", "with the strides", "float32[2]"),
    ("assumes_forwards", "strides", "with the strides [-", None),
    ("ignores_offset", "alignment", "at an offset of one element", "float32[1]"),
    ("needs_more_alignment", "alignment", "at an offset of 16 bytes", "float32[1]"),
    ("first_sample", "batch", "of sample 1 is not written", "float32[1]; float32[1]"),
    ("assumes_one_shape", "batch", "is not written", None),
    ("uses_first_value", "variable", "with a value of 'level' for each sample", None),
    ("clears_first", "in-place", "when input 'x' is an output", "float32[1]"),
    ("fails_empty", "shapes", "cannot take 0 elements", "float32[0]"),
    ("fails_one", "shapes", "cannot take 1 elements", "float32[1]"),
    ("fails_odd", "shapes", "cannot take 3 elements", "float32[3]"),
    ("fails_prime", "shapes", "cannot take 67 elements", "float32[67]"),
    ("makes_one_more", "shape-rule", "as float32 2, but the shape rule says", "float32[1]"),
    ("counts_calls", "varies", "in a second run", "float32[1]"),
    ("depends_on_ranges", "threads", "on 4 threads of the pool", None),
    ("shares_scratch", "threads", "when 4 threads call at once", None),
    ("retains", "leak", "each call leaves 1 tensor behind", "float32[1]"),
    ("crashes", "crash", "signal 11", "float32[17]"),
    ("assumes_output", "crash", "'y' has neither `like` nor a shape rule", "float32[1]"),
    ("exits", "crash", "exited with status 0, after printing: <giving", "float32[1]"),
    ("hangs", "hang", "a call did not return within", "float32[3]"),
    ("bad_example", "descriptor", "'float32[4' is no input", None),
    ("refused_example", "descriptor", "unknown attribute 'gain'", "float32[4]"),
    ("differs", "mismatch", "1 of 21 elements, first at [20]", "float32[21]"),
    ("fast_differs", "mismatch", "beside that of kernel 'cpu plain'", "float32[8]"),
    ("wrong_stream", "stream", "while the call's stream is busy", "float32[1]"),
    ("not_capturable", "capture", "when the graph is replayed", "float32[1]"),
    ("trusts_scratch", "uninitialised", "when scratch and new memory hold other", "float32[1]"),
    ("wide_bools", "bool", "is neither 0 nor 1 in 1 of 1 element, first at [0]: 255", "float32[1]"),
    ("reads_middle_late", "in-place", "when input 'b' is an output", None),
    ("trusts_shapes", "reads-outside", "around the inputs", "float32[2] float32[1]"),
    ("assumes_square", "unwritten", "is not written", "float32[1,2]"),
    ("assumes_squares", "unwritten", "is not written", "float32[1,2] float32[1,2]"),
    ("stops_early", "unwritten", "first at [1000]", "float32[1001]"),
    ("roomy_first_sample", "batch", "of sample 1 is not written", "float32[290]; float32[290]"),
    ("even_example", "descriptor", "no cpu kernel takes an even size", "float32[4]"),
    ("lacks_dtype", "dtype", "float64 is not implemented", "float64[1]"),
    ("lacks_choice", "choice", "rare is not implemented", "float32[1]"),
    ("divides", "crash", "signal 8", "float32[1]"),
    ("rotates", "reads-outside", "around the inputs", "float32[2]"),
    ("needs_last", "crash", "signal 11", "float32[1] float32[1]"),
    ("needs_middle", "crash", "signal 11", "float32[1] - float32[1]"),
    ("takes_two_at_most", "unwritten", "is not written", "float32[1] float32[1] float32[1]"),
    ("rarely_retains", "leak", "each call leaves 1 tensor behind", "float32[1]"),
    ("rarely_shares", "threads", "when 4 threads call at once", None),
    ("rarely_wrong_stream", "stream", "while the call's stream is busy", "float32[1]"),
    ("rarely_not_capturable", "capture", "when the graph is replayed", "float32[1]"),
]


def assert_found(check, plugin, name, kind, message, inputs, *options):
    report = check(plugin, "--op", f"{plugin}.{name}", *options, status=1)
    assert (report["passed"], report["failed"]) == (0, 1)
    finding = findings(report)[0]
    assert (finding["kind"], message in finding["message"]) == (kind, True), finding
    if inputs is not None:
        assert finding["case"]["inputs"] == inputs
    assert [each["kind"] for each in replayed(check, finding)] == [kind]


@pytest.mark.parametrize(("name", "kind", "message", "inputs"), FAULTS, ids=[f[0] for f in FAULTS])
@pytest.mark.slow
def test_a_fault_is_named_with_its_smallest_case(check, name, kind, message, inputs):
    options = ("--timeout", "2") if kind == "hang" else ()
    assert_found(check, "faulty", name, kind, message, inputs, *options)


@pytest.mark.parametrize("seed", ["0", "1", "2"])
def test_a_fault_that_depends_on_the_data_has_one_name(check, seed):
    report = check("faulty", "--op", "faulty.overruns_by_data", "--seed", seed, status=1)
    assert [each["kind"] for each in findings(report)] == ["writes-outside"]


def test_a_fault_that_needs_earlier_cases_is_replayed_with_them(check):
    (finding,) = findings(check("faulty", "--op", "faulty.spoiled_by_history", status=1))
    assert (finding["kind"], "--inputs" in finding["replay"]) == ("unwritten", False)
    assert replayed(check, finding) == [finding]


def test_an_example_on_which_the_kernel_fails_is_a_fault(check):
    report = check("faulty", "--op", "faulty.failing_example", status=1)
    (finding,) = findings(report)
    assert (finding["kind"], finding["case"]["inputs"]) == ("descriptor", "float32[101]")
    assert "cannot take 101 elements" in finding["message"]


@pytest.mark.parametrize(
    ("name", "kind", "message", "inputs"),
    [
        ("differs", "mismatch", "beside the CPU's", "float32[1]"),
        ("one_block", "unwritten", "first at [64]", "float32[65]"),
        ("unbounded", "writes-outside", "after its end", "float32[1]"),
        ("wild", "crash", "illegal memory access", "float32[1]"),
        ("default_stream", "stream", "the call's stream is busy", "float32[1]"),
        ("waits", "capture", "capture", "float32[1]"),
    ],
)
def test_a_fault_on_cuda_is_named(check, cuda, name, kind, message, inputs):
    assert_found(check, "faulty_cuda", name, kind, message, inputs, "--device", "cuda")


def test_a_cuda_kernel_may_wait_for_its_stream(check, cuda):
    assert check("faulty_cuda", "--op", "faulty_cuda.only_waits", status=0)["passed"] == 1


@pytest.mark.parametrize(
    ("plugin", "kind", "message"),
    [
        ("throws", "exception", "an exception crossed the ABI: too many"),
        ("malformed", "descriptor", "operator 'answer.not a name' is malformed"),
        ("no_entry", "descriptor", "does not export opdock_plugin_entry"),
        ("wild_name", "crash", "as it is loaded or unloaded, the process died of signal 11"),
    ],
)
def test_a_fault_of_the_whole_plugin_is_named(check, plugin, kind, message):
    (finding,) = findings(check(plugin, status=1))
    assert (finding["kind"], message in finding["message"]) == (kind, True), finding
    assert [each["kind"] for each in replayed(check, finding)] == [kind]


@pytest.mark.slow
def test_right_operators_pass_and_one_that_never_ran_is_unchecked(check):
    report = check("honest", "--junit", "report.xml", status=1)
    assert findings(report) == []
    statuses = {op["name"]: op["status"] for op in report["operators"]}
    unchecked = {name for name, status in statuses.items() if status != "passed"}
    assert unchecked == {"honest.refuses", "honest.metal_only"}
    assert (report["passed"], report["failed"], report["unchecked"]) == (18, 0, 2)
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("0", "2")
    assert "it needs a licence" in suite.find("*[@classname='honest.refuses']/error").get("message")
    assert (
        check("honest", "--op", "honest.refuses", "--allow-unchecked", status=0)["unchecked"] == 1
    )


@pytest.mark.parametrize("seed", ["1", "2", "3", "4"])
def test_an_error_that_depends_on_the_data_is_no_fault(check, seed):
    report = check("honest", "--op", "honest.divide", "--seed", seed, status=0)
    (gap,) = report["operators"][0]["devices"][0]["not_run"]
    assert "division by zero" in gap["message"]
    assert "an example with values" in gap["message"]


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        ("checked_gather", []),
        ("swap_channels", ["expected an RGB image"]),
        ("pairs", ["the last pair is cut short", "expected elements of 4 bytes"]),
        ("any_pairs", ["the last pair is cut short", "expected elements of 4 bytes"]),
        ("weighs", ["no weights"]),
        ("crop", []),
        ("canvases", []),
        ("filters", ["the size is even", "the deviation is zero", "expected up to 4 channels"]),
        ("never_signed", ["floats have no signed mode"]),
    ],
)
def test_what_the_kernel_would_not_run_is_listed(check, build_dir, name, messages):
    options = ("--op", f"honest.{name}")
    report = check("honest", *options, "--junit", "report.xml", status=0)
    gaps = report["operators"][0]["devices"][0]["not_run"]
    assert [gap["message"].rpartition(": ")[2] for gap in gaps] == messages
    text = check.tool.text("check", build_dir / "tests/honest.so", *options)
    junit = ElementTree.parse("report.xml").findtext(".//system-out", "")
    for gap in gaps:
        assert all(f"not run: {gap['inputs']}" in each for each in (text, junit))


def test_a_given_case_whose_values_the_kernel_refuses_is_unchecked(check):
    options = ("--op", "honest.checked_gather", "--inputs", "float32[2] int32[1]=7")
    (result,) = check("honest", *options, status=1)["operators"][0]["devices"]
    assert (result["status"], "index out of range" in result["note"]) == ("unchecked", True)


@pytest.mark.parametrize("plugins", ["core", "boxes codec image points random"])
def test_the_first_party_plugins_pass(opdock, device, build_dir, plugins):
    # The validation layer doubles the time. It sees the other plugins in their own tests.
    tool = opdock if plugins == "core" else opdock.having(OPDOCK_VULKAN_VALIDATE=0)
    files = [build_dir / f"plugins/{name}.so" for name in plugins.split()]
    options = ("--device", device, "--seed", "7", "--json")
    report = json.loads(tool("check", *files, *options, timeout=1800).stdout)
    assert {"core.cast", "image.sobel"} & {op["name"] for op in report["operators"]}
    assert all(op["devices"][0]["cases"] > 20 for op in report["operators"])


def test_a_seed_fixes_the_cases_and_their_data(check):
    def found(seed):
        return findings(check("faulty", "--op", "faulty.clears_first", "--seed", seed, status=1))

    assert found("1") == found("1")
    assert found("1")[0]["message"] != found("2")[0]["message"]


def test_text_and_junit_hold_whatever_a_plugin_prints(check, build_dir):
    shutil.copy(build_dir / "tests/faulty.so", "it's <here>.so")
    words = ("check", "it's <here>.so", "--op", "faulty.exits", "--op", "faulty.differs")
    text = check.tool(*words, "--junit", "report.xml", status=1).stdout.decode(errors="replace")
    assert "faulty.differs: failed\n  cpu: passed (" in text
    assert "  mock:0: failed (" in text
    assert "    a crash [crash]\n" in text
    assert "      case: float32[1]\n      replay: opdock check 'it'\\''s <here>.so' --op " in text
    assert text.endswith("0 passed, 2 failed, 0 unchecked\n")
    failure = ElementTree.parse("report.xml").find(".//testcase[@classname='faulty.exits']/failure")
    assert "<giving \ufffd\ufffd up>" in failure.text


def test_a_python_file_is_checked(opdock):
    source = "import opdock\nright = opdock.python_op(lambda x: x.copy())\n"
    Path("ops.py").write_text(source + "wrong = opdock.python_op(lambda x: x.max())\n")
    done = opdock.having(OPDOCK_PYTHON=sys.executable)("check", "ops.py", "--json", status=1)
    report = json.loads(done.stdout)
    assert [op["status"] for op in report["operators"]] == ["passed", "failed"]
    assert findings(report)[0]["case"]["inputs"] == "float32[0]"


@pytest.mark.parametrize(
    ("status", "words", "message"),
    [
        (1, ["absent.so"], "cannot load plugin absent.so"),
        (1, ["--junit", "absent/report.xml"], "absent/report.xml"),
        (2, ["--op", "core.ad"], "did you mean 'core.add'"),
        (2, ["--device", "cude"], "did you mean 'cuda'"),
        (2, ["--timeout", "0"], "--timeout is '0'"),
        (2, ["--inputs", "uint8[1]"], "--inputs needs one --op"),
        (2, ["--op", "core.copy", "--inputs", "uint9[1]"], "unknown dtype 'uint9'"),
        (2, ["--op", "core.copy", "--test", "fast"], "expected one of plain, strides"),
    ],
)
def test_a_wrong_command_is_refused(opdock, status, words, message):
    assert message in opdock.refuses(status, "check", *words)
