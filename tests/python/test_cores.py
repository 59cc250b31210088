"""How many threads opdock starts by default, and where they may run."""

import os
import subprocess
import sys

import pytest

CORES = len(os.sched_getaffinity(0))

pytestmark = pytest.mark.skipif(CORES < 2, reason="it takes two cores to tell")


def test_openmps_binding_of_the_main_thread_is_not_opdocks(python, torch):
    code = """
        import glob, os
        od.ops.image.sobel(np.zeros((2000, 2000), np.uint8))
        threads = [int(path.split("/")[-2]) for path in glob.glob("/proc/self/task/*/comm")
                   if open(path).read().startswith("opdock")]
        cores = {len(os.sched_getaffinity(thread)) for thread in threads}
        print(len(os.sched_getaffinity(0)), od.num_threads(), *cores)
    """
    usual = python("print(od.num_threads())")
    prelude = "import torch, numpy as np, opdock as od\n"
    assert python(code, prelude, OMP_PROC_BIND="true") == f"1 {usual} {CORES}"
    alone = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}]); {prelude}"
    assert python("print(od.num_threads())", alone, OMP_PROC_BIND="true") == "1"


V1 = "4:cpu,cpuacct:/jobs/ours"


@pytest.mark.parametrize(
    ("group", "files", "threads"),
    [
        ("0::/jobs/ours", {"jobs/ours/cpu.max": "max 100", "jobs/cpu.max": "100 100"}, 1),
        ("0::/jobs/ours", {"jobs/ours/cpu.max": "150 100", "jobs/cpu.max": "max 100"}, 2),
        ("0::/", {"cpu.max": "50 100"}, 1),
        (V1, {"cpu/cpu.cfs_quota_us": "100", "cpu/cpu.cfs_period_us": "100"}, 1),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, CORES),
        (V1, {f"cpu,cpuacct/jobs/cpu.cfs_{name}_us": "9" for name in ("quota", "period")}, 1),
    ],
)
def test_the_quota_of_the_control_groups(tmp_path, build_dir, group, files, threads):
    for name, content in {**files, "own": group}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    # The stand-ins are mounted in a namespace of the child's own.
    mounts = "mount --bind . /sys/fs/cgroup && mount --bind own /proc/$$/cgroup"
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*isolated, mounts], cwd=tmp_path, capture_output=True).returncode != 0:
        pytest.skip("a process may not have mounts of its own here")
    script = f"{mounts} && exec {sys.executable} -c 'import opdock; print(opdock.num_threads())'"
    env = {"PYTHONPATH": str(build_dir / "bindings/python"), "PATH": os.environ["PATH"]}
    assert int(subprocess.check_output([*isolated, script], cwd=tmp_path, env=env)) == threads
