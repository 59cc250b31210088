"""The released headers, today's, and those of an imagined later version."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def released():
    return Path(__file__).parent / "1.0"


@pytest.fixture(scope="session")
def dlpack_flag(build_dir):
    return f"-isystem{build_dir}/abi/include"


@pytest.fixture(scope="session")
def later_source(tmp_path_factory):
    """The library's source at ABI 1.7, where each struct has grown at its end."""
    folder = tmp_path_factory.mktemp("later")
    for name in ("abi", "runtime"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copytree(ROOT / "platform", folder / "runtime", dirs_exist_ok=True)
    grown = 0
    for header in (folder / "abi/opdock").glob("*.h"):
        text = re.sub(r"#define OD_ABI_MINOR \d+", "#define OD_ABI_MINOR 7", header.read_text())
        text, count = re.subn(
            r"(?s)(\{\n  size_t size;.*?)\n\}", r"\1\n  uint64_t later[3];\n}", text
        )
        header.write_text(text)
        grown += count
    assert grown >= 20
    return folder
