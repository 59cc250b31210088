"""The names of operators in `torch.ops.opdock`, which exported programs hold."""

import hashlib
import re
from typing import NamedTuple

# The dot is the first underscore of the joined name, and no part looks like what a variant adds.
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9]*\.(?!\w*_(by|batch)(_|$))\w+", re.ASCII)


class Variant(NamedTuple):
    """An operator, as `opdock.torch.op` was asked for it."""

    name: str
    backward: str | None
    batch: bool

    def short_name(self) -> str:
        """PyTorch's names have no dots, so `a.b_c` and `a_b.c` both give `a_b_c`."""
        words = [self.name, *["batch"] * self.batch]
        words += ["by", self.backward] if self.backward else []
        joined = "_".join(words).replace(".", "_")
        return joined if joined[0].isalpha() else f"op{joined}"

    def own_name(self) -> str:
        """No two variants have the same. Of those with one short name, only one may keep it."""
        if all(_PLAIN.fullmatch(name) for name in (self.name, self.backward) if name):
            return self.short_name()
        digest = hashlib.sha256(f"{self.name} {self.backward or ''} {self.batch:d}".encode())
        return f"{self.short_name()}_{digest.hexdigest()[:12]}"
