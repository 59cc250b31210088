"""What a backward operator takes, and where a call of the forward one has it."""

from ._errors import ArgumentTypeError
from ._ops import Op


def wanted_by(backward: Op, forward: Op) -> list[int]:
    """For each input after the gradients: its place among the inputs, the seed and the outputs."""
    count = len(forward.inputs)
    subject = f"{backward.name} cannot be the backward operator of {forward.name}"
    if len(backward.inputs) < len(forward.outputs) or len(backward.outputs) > count:
        raise ArgumentTypeError(
            f"{subject}: it must take the gradients of {len(forward.outputs)} outputs, and give "
            f"those of at most {count} inputs"
        )
    if backward._described.is_random and not forward._described.is_random:
        raise ArgumentTypeError(f"{subject}: it is random, and there is no seed to give it")
    places = {each.name: count + 1 + at for at, each in enumerate(forward.outputs)}
    places |= {each.name: at for at, each in enumerate(forward.inputs)}
    wanted = backward.inputs[len(forward.outputs) :]
    if unknown := [each.name for each in wanted if each.name not in places]:
        raise ArgumentTypeError(
            f"{subject}: after the gradients it takes '{unknown[0]}'; expected any of "
            + ", ".join(f"'{name}'" for name in places)
        )
    return [places[each.name] for each in wanted]
