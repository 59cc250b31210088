"""Benchmark results, as a table and as JSON."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field


class Median(float):
    """Of several times, which remembers their range."""

    least: float
    most: float

    def __new__(cls, times: Iterable[float], scale: float = 1) -> "Median":
        scaled = [time * scale for time in times]
        median = super().__new__(cls, statistics.median(scaled))
        median.least, median.most = min(scaled), max(scaled)
        return median

    def __getnewargs__(self) -> tuple[list[float]]:  # type: ignore[override]
        return ([self.least, float(self), self.most],)


def range_of(time: float) -> list[float]:
    """Empty for a figure that is no median."""
    return [time.least, time.most] if isinstance(time, Median) else []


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
        """Every field, and the ranges."""
        ranges = {peer: range_of(time) for peer, time in self.peers.items()}
        return vars(self) | {"range": range_of(self.ours), "peer_ranges": ranges}

    def cells(self) -> list[str]:
        """The row of the table."""
        ranked = sorted(self.peers.items(), key=lambda peer: peer[1])
        peers = ", ".join(f"{name} {time:.3g}" for name, time in ranked)
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return [
            self.workload,
            f"{self.ours:.3g} {self.unit}",
            " to ".join(f"{time:.3g}" for time in range_of(self.ours)),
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
    lines = [[rows[0].section, "opdock", "Range", "Result", "Target", "", "Peers"]]
    lines += [row.cells() for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
