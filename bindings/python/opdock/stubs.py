"""Writes type stubs for `opdock.ops`, from the descriptors of the loaded plugins.

Usage: python -m opdock.stubs [PLUGIN ...] > _namespaces.pyi

The package comes with those of the first-party plugins. To add others, replace that file.
"""

import argparse
import keyword
import re
import sys
from inspect import Parameter
from typing import Any

from ._ops import Op, list_ops, op
from ._plugins import load

_HEADER = """\
# Written by opdock.stubs.
import collections.abc
import typing
from typing import Any, Literal, Optional, Union

from ._ops import Op

class Namespace:
    def __getattr__(self, word: str) -> Any: ...
"""


class _Omitted:
    def __repr__(self) -> str:
        return "..."


def _class_name(name: str) -> str:
    return "_" + "".join(f"{len(word)}{word}" for word in name.split(".")) if name else "_Ops"


def _op_class(found: Op) -> str:
    parameters = [Parameter("__self", Parameter.POSITIONAL_ONLY)]
    for each in found.__signature__.parameters.values():
        annotation = Any if each.annotation is Parameter.empty else each.annotation
        default = each.default if each.default in (Parameter.empty, None) else _Omitted()
        parameters.append(each.replace(annotation=annotation, default=default))
    signature = found.__signature__.replace(parameters=parameters, return_annotation=Any)
    doc = re.sub(r'["\\]', r"\\\g<0>", found.__doc__ or "").replace("\n", "\n        ")
    return (
        f"class {_class_name(found.name)}(Op):\n"
        f"    def __call__{signature}:  # type: ignore[override]\n"
        f'        """{doc.encode(errors="backslashreplace").decode()}"""\n'
    )


def text() -> str:
    """The stub of the module that defines `opdock.ops`."""
    names = [name for name in list_ops() if not any(map(keyword.iskeyword, name.split(".")))]
    groups: dict[str, dict[str, str]] = {"": {}}
    for name in names:
        while name:
            parent, _, word = name.rpartition(".")
            groups.setdefault(parent, {})[word] = _class_name(name)
            name = parent
    blocks = [_HEADER, *(_op_class(op(name)) for name in names)]
    for group, members in groups.items():
        lines = [f"    {word}: {kind}\n" for word, kind in members.items()] or ["    pass\n"]
        if group not in names:
            blocks.append(f"class {_class_name(group)}(Namespace):\n{''.join(lines)}")
    return "\n".join([*blocks, "ops: _Ops\n"])


def main() -> None:
    """Prints the stub."""
    parser = argparse.ArgumentParser(
        "python -m opdock.stubs",
        description="Prints type stubs for opdock.ops, to replace the package's _namespaces.pyi.",
    )
    parser.add_argument("plugins", nargs="*", metavar="PLUGIN", help="another plugin to include")
    for path in parser.parse_args().plugins:
        load(path)
    sys.stdout.buffer.write(text().encode())


if __name__ == "__main__":
    main()
