"""The manual's Python, run page by page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opdock as od

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["python.md", "python-operators.md", "graphs.md", "frameworks.md"])
def test_the_python_pages_run(page, opdock, build_dir):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.S)
    Path("page.py").write_text("".join(blocks))
    env = opdock.env | {"PYTHONPATH": str(build_dir / "bindings/python")}
    env["OPDOCK_CACHE_DIR"] = os.environ["OPDOCK_CACHE_DIR"]
    assert blocks
    assert subprocess.run([sys.executable, "page.py"], env=env).returncode == 0


def test_the_graph_file_of_the_manual_runs():
    (text,) = re.findall(r"```json\n(.*?)```", (DOCS / "graphs.md").read_text(), re.S)
    assert od.Graph.from_json(text)(np.uint8([[1], [2]])).tolist() == [[4], [2]]
