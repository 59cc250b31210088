"""Prints docs/reference.md, from the descriptors of opdock's own operators."""

from collections.abc import Iterator

import opdock as od

PLUGINS = ("boxes", "codec", "core", "image", "points", "random")
HEADING = """\
# Operator reference

`python scripts/write_reference.py` writes this page from the descriptors, which `opdock info` and
Python's `help` show too. [Operators](operators.md) says what the results are held to."""


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def argument_row(kind: str, argument: od.Argument) -> str:
    notes = {
        "optional": argument.optional,
        "any number": argument.variadic,
        "on the host": argument.host,
        "one for the batch": argument.per_batch,
        "only its shape is read": argument.shape_only,
    }
    takes = [*argument.dtypes, *(note for note, holds in notes.items() if holds)]
    return row(f"`{argument.name}`", kind, ", ".join(takes), "", argument.doc)


def attribute_row(attribute: od.Attribute) -> str:
    takes = ", ".join(f"`{choice}`" for choice in attribute.choices) or attribute.type
    if attribute.range:
        takes += ", {:.15g} to {:.15g}".format(*attribute.range)
    takes += ", variable" * attribute.variable
    default = "none" if attribute.default is None else f"`{attribute.default!r}`"
    default = "required" if attribute.required else default
    return row(f"`{attribute.name}`", "attribute", takes, default, attribute.doc)


def section(op: od.Op) -> Iterator[str]:
    # Those of the other devices depend on the build.
    dtypes = dict.fromkeys(d for k in op.kernels if k.device == "cpu" for d in k.dtypes)
    yield f"\n## `{op.name}`\n"
    doc, _, _ = str(op.__doc__).partition("\n")
    yield f"{doc} Version {op.version}." + (f" Takes {', '.join(dtypes)}." if dtypes else "")
    yield "\n" + row("Name", "Is", "Takes", "Default", "Notes")
    yield row(*["---"] * 5)
    yield from (argument_row("input", argument) for argument in op.inputs)
    yield from map(attribute_row, op.attributes)
    yield from (argument_row("output", argument) for argument in op.outputs)


def main() -> None:
    print(HEADING)
    for name in od.list_ops():
        if name.partition(".")[0] in PLUGINS:
            print(*section(od.op(name)), sep="\n")


if __name__ == "__main__":
    main()
