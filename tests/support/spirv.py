"""The shaders of a build."""

import re
import struct


def binaries_in(build_dir):
    """The SPIR-V of each, by its name."""
    found = {}
    for header in [
        *sorted(build_dir.glob("shaders/*.h")),
        *sorted(build_dir.glob("plugins/kit/*.h")),
    ]:
        words = [int(word, 16) for word in re.findall(r"0x\w{8}", header.read_text())]
        name = f"{header.parent.name}/{header.stem.removesuffix('_shader')}"
        found[name.removeprefix("shaders/")] = struct.pack(f"<{len(words)}I", *words)
    return found
