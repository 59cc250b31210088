"""Makes symbolic links, so that the library finds its files in a build folder as when installed.

Usage: link_build_tree.py LINK TARGET [LINK TARGET ...]
"""

import os
import sys
from pathlib import Path


def main() -> None:
    """Replaces each link with a relative one."""
    for name, target in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        link = Path(name)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(target, link.parent))


if __name__ == "__main__":
    main()
