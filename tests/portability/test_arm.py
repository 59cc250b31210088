"""A build for aarch64 gives this machine's bytes, under qemu. ./dev test --arm makes that build."""

import pytest

PROGRAM = "tests/portability/digests"


@pytest.fixture(scope="module")
def native(digests, build_dir):
    """The build for aarch64 has no WebP."""
    found = digests(build_dir / PROGRAM, "cpu")
    return {case: digest for case, digest in found.items() if "format=webp" not in case}


@pytest.mark.parametrize("processor", ["neoverse-n1", "max,sve256=on"])
def test_every_operator_gives_the_same_bytes(digests, native, build_dir, tool, processor):
    found = digests(build_dir.parent / "build-arm/run", "-cpu", processor, PROGRAM, "cpu")
    plugins = tool.json("list")
    names = {op["name"] for plugin in plugins for op in plugin["operators"]}
    assert {case.split()[0] for case in found} == names
    assert [case for case in native | found if native.get(case) != found.get(case)] == []
    print(f"{len(found)} cases")
