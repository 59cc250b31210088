"""Prints the architectures of this machine's GPUs that nvcc knows, such as "80,90".

Usage: gpu_archs.py NVCC FALLBACK  that, on a machine without a GPU
       gpu_archs.py NVCC all       enough of those that nvcc knows to serve every GPU
       gpu_archs.py NVCC auto      all, on a machine without a GPU: it builds for others
"""

import subprocess
import sys

OLDEST = 75


def words_of(*command: str) -> list[str]:
    """Empty where the program is missing or fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    except (OSError, subprocess.CalledProcessError):
        return []


def covering(known: list[str]) -> list[int]:
    """Code runs on the later GPUs of its major version."""
    archs = sorted(int(name[3:]) for name in known if name[3:].isdigit())
    first_of_major = {arch // 10: arch for arch in reversed(archs) if arch >= OLDEST}
    return sorted(first_of_major.values())


def main() -> None:
    """For a GPU that is newer than nvcc, the driver compiles the PTX of the last one."""
    nvcc, fallback = sys.argv[1:]
    present = words_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    known = words_of(nvcc, "--list-gpu-code")
    archs = {cap.replace(".", "") for cap in present}
    usable = sorted(int(arch) for arch in archs if f"sm_{arch}" in known and int(arch) >= OLDEST)
    if fallback == "all" or (fallback == "auto" and not usable):
        usable = covering(known)
    print(",".join(map(str, usable)) or fallback)


if __name__ == "__main__":
    main()
