"""Benchmark results, as a table and as JSON."""

import dataclasses
from dataclasses import dataclass, field


@dataclass
class Row:
    """One workload at one size. Times are medians, in `unit`."""

    section: str
    workload: str
    ours: float
    unit: str = "ms"
    peers: dict[str, float] = field(default_factory=dict)
    result: str = ""
    target: str = ""
    met: bool | None = None

    def judge(self, result: str, target: str, met: bool) -> "Row":
        """Notes the figure that the target is about."""
        self.result, self.target, self.met = result, target, met
        return self

    def as_json(self) -> dict[str, object]:
        """Every field."""
        return dataclasses.asdict(self)

    def cells(self) -> list[str]:
        """The row of the table."""
        ranked = sorted(self.peers.items(), key=lambda peer: peer[1])
        peers = ", ".join(f"{name} {time:.3g}" for name, time in ranked)
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return [
            self.workload,
            f"{self.ours:.3g} {self.unit}",
            self.result,
            self.target,
            verdict,
            peers,
        ]


def keeps_rate(row: Row, usual: Row, work_ratio: float) -> Row:
    """Judges a row of an awkward size, which does `work_ratio` of the usual one's work."""
    kept = usual.ours * work_ratio / row.ours
    return row.judge(f"{kept:.0%} of the rate", "75%", kept >= 0.75)


def table(rows: list[Row]) -> str:
    """The rows of one section."""
    lines = [[rows[0].section, "opdock", "Result", "Target", "", "Peers"]]
    lines += [row.cells() for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
