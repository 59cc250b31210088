"""Only platform/ calls what POSIX lacks, so that a port has one place to change."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LINUX = re.compile(
    r"\b(secure_getenv|gettid|pipe2|prctl|memfd_create|mallopt|mallinfo2|posix_fadvise|madvise"
    r"|dladdr1|dlinfo|dl_iterate_phdr|sched_[gs]etaffinity|\w+_np)\(|\bst_mtim\b|\bSOCK_CLOEXEC\b"
    r'|"/(proc|sys)/|<(elf|link|malloc|linux/\w+)\.h>'
)


def callers_in(*folders):
    files = (path for folder in folders for path in (ROOT / folder).rglob("*.[ch]*"))
    return [path.name for path in files if LINUX.search(path.read_text(errors="replace"))]


def test_linuxs_own_calls_are_in_the_platform_layer():
    assert "linux.cpp" in callers_in("platform")
    assert callers_in("abi", "runtime", "plugins", "tools/cli", "bindings/python/native") == []
