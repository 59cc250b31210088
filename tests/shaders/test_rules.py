"""The shaders are valid, and keep the rules that only some drivers punish."""

import re
import shutil
import subprocess
from collections import defaultdict

import pytest
from spirv import binaries_in


@pytest.fixture(scope="module")
def binaries(build_dir):
    if not (found := binaries_in(build_dir)) or not shutil.which("spirv-dis"):
        pytest.skip("it needs a build with Vulkan, and spirv-dis")
    return found


@pytest.fixture(scope="module")
def shaders(binaries):
    """For each shader, its instructions as (result or "", opcode, operands)."""
    found = {}
    for name, code in binaries.items():
        text = subprocess.check_output(["spirv-dis", "--raw-id", "-"], input=code).decode()
        lines = re.findall(r"(?m)^ *(?:(%\d+) = )?(Op\w+)(.*)", text)
        found[name] = [(result, opcode, rest.split()) for result, opcode, rest in lines]
    return found


def varying_in(instructions):
    """The values that are computed from an invocation's index."""
    flows, parameters, roots = defaultdict(set), defaultdict(list), {}
    for result, opcode, operands in instructions:
        if opcode == "OpFunction":
            function = result
        elif opcode == "OpFunctionParameter":
            parameters[function].append(result)
        elif opcode == "OpReturnValue":
            flows[operands[0]].add(function)
        elif opcode == "OpAccessChain":
            roots[result] = roots.get(operands[1], operands[1])
        elif opcode == "OpStore":
            flows[operands[1]].add(roots.get(operands[0], operands[0]))
        for operand in operands[1:] if result else ():
            flows[operand].add(result)
    for _, opcode, operands in instructions:
        if opcode == "OpFunctionCall":
            for argument, parameter in zip(operands[2:], parameters[operands[1]], strict=True):
                flows[argument].add(parameter)
                flows[parameter].add(argument)
    varying = set()
    left = [o[0] for _, op, o in instructions if op == "OpDecorate" and "Invocation" in o[-1]]
    while left:
        if (value := left.pop()) not in varying:
            varying.add(value)
            left += flows[value]
    return varying


def test_each_shader_is_valid(binaries):
    validate = ["spirv-val", "--target-env", "vulkan1.2", "-"]
    wrong = [
        name for name, code in binaries.items() if subprocess.run(validate, input=code).returncode
    ]
    assert (wrong, len(binaries) > 30) == ([], True)


def test_no_shader_knows_of_subgroups(shaders):
    for name, instructions in shaders.items():
        asked = [o[0] for _, op, o in instructions if op == "OpCapability"]
        assert "Shader" in asked
        assert not [one for one in asked if "group" in one.lower()], name


def test_push_constants_are_indexed_by_uniform_values(shaders):
    wrong = set()
    for name, instructions in shaders.items():
        pushed = {r for r, op, o in instructions if op == "OpVariable" and "PushConstant" in o}
        chains = [o for _, op, o in instructions if op == "OpAccessChain" and o[1] in pushed]
        assert chains
        if varying_in(instructions) & {index for chain in chains for index in chain[2:]}:
            wrong.add(name)
    assert wrong == set()


def test_a_shader_that_orders_its_writes_to_buffers_makes_them_coherent(shaders):
    uniform_memory, ordering = 0x40, []
    for name, instructions in shaders.items():
        constants = {result: o[-1] for result, op, o in instructions if op == "OpConstant"}
        barriers = [o[-1] for _, op, o in instructions if op.endswith("Barrier")]
        if not any(int(constants[semantics]) & uniform_memory for semantics in barriers):
            continue
        ordering.append(name)
        marks = defaultdict(set)
        for _, opcode, operands in instructions:
            if opcode in ("OpDecorate", "OpMemberDecorate"):
                marks[operands[0]].update(operands[1:])
        pointed = {
            o[1] for _, op, o in instructions if op == "OpTypePointer" and "Physical" in o[0]
        }
        blocks = [marks[block] for block in pointed if "Block" in marks[block]]
        assert all(block & {"Coherent", "NonWritable"} for block in blocks), name
    assert ordering == ["sobel_packed"]


def test_the_kits_exact_arithmetic_is_never_fused(shaders):
    for name in ("autocontrast", "brightness", "contrast", "saturation", "sharpness", "warp"):
        instructions = shaders[f"kit/{name}"]
        exact = {o[0] for _, op, o in instructions if op == "OpDecorate" and "NoContraction" in o}
        # A product by a power of two is not rounded, so fusing it changes nothing.
        scales = {r for r, op, o in instructions if op == "OpConstant" and o[1] == f"{2**-32:.9g}"}
        products = {r for r, op, o in instructions if op == "OpFMul" and not scales & set(o)}
        assert products
        assert products <= exact, name


def test_only_what_needs_float64_asks_a_device_for_it(shaders):
    asking = [n for n, code in shaders.items() if ("", "OpCapability", ["Float64"]) in code]
    of_the_kit = [name.removeprefix("kit/") for name in asking if name.startswith("kit/")]
    assert of_the_kit == ["autocontrast", "carry", "deep", "warp"]
