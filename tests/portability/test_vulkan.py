"""The shaders on drivers unlike NVIDIA's: lavapipe at each subgroup size, and AMD's compiler."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from spirv import binaries_in


def driver(name):
    found = sorted(Path("/usr/share/vulkan/icd.d").glob(f"{name}_icd*.json"))
    return found[0] if found else pytest.skip(f"Mesa's {name} driver is not installed")


@pytest.fixture(scope="module")
def parts(build_dir):
    return build_dir / "tests/portability"


@pytest.fixture(scope="module")
def pipelines(tmp_path_factory):
    return tmp_path_factory.mktemp("pipelines")


@pytest.fixture(scope="module")
def usual(digests, parts, pipelines):
    """With subgroups of 8. Each pipeline is recorded."""
    libraries = subprocess.check_output(["ldd", parts / "compile-pipelines"], text=True)
    return digests(
        parts / "digests",
        "vulkan:0",
        cwd=pipelines,
        VK_ICD_FILENAMES=driver("lvp"),
        LP_NATIVE_VECTOR_WIDTH=256,
        LD_LIBRARY_PATH=parts,
        REAL_LOADER=re.search(r"=> (\S*libvulkan\S*)", libraries)[1],
    )


@pytest.mark.parametrize("size", [4, 16])
def test_the_size_of_a_subgroup_changes_no_byte(digests, parts, usual, size):
    settings = {"VK_ICD_FILENAMES": driver("lvp"), "LP_NATIVE_VECTOR_WIDTH": str(32 * size)}
    report = subprocess.run(
        ["vulkaninfo"], env=os.environ | settings, capture_output=True, text=True
    ).stdout
    if (has := int(re.search(r"\bsubgroupSize\s*= (\d+)", report)[1])) != size:
        pytest.skip(f"this lavapipe stays at subgroups of {has}")
    found = digests(parts / "digests", "vulkan:0", **settings)
    assert len(found) > 1000
    assert [case for case in usual | found if usual.get(case) != found.get(case)] == []
    print(f"{len(found)} cases")


@pytest.mark.usefixtures("usual")
@pytest.mark.parametrize("family", ["polaris10", "vega10", "navi21"])
def test_every_pipeline_compiles_for_amd(parts, pipelines, build_dir, family):
    # Each shader with its default constants too, as a few ran in no case.
    for at, code in enumerate(binaries_in(build_dir).values()):
        (pipelines / f"default{at}.pipeline").write_bytes(bytes(4) + code)
    files = sorted(pipelines.iterdir())
    assert len(files) > 100
    env = os.environ | {"VK_ICD_FILENAMES": driver("radeon"), "RADV_FORCE_FAMILY": family}
    device = subprocess.check_output([parts / "compile-pipelines", *files], env=env, text=True)
    assert "RADV" in device
    print(f"{len(files)} pipelines on {device}")
