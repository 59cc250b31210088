"""Draws docs/images/speed.svg from the tables of docs/performance.md. It needs matplotlib."""

from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"
TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100]


def bars(section: str) -> Iterator[tuple[str, str, float]]:
    """For each row with a target: the workload, its fastest peer, and that one's time over ours."""
    text = (DOCS / "performance.md").read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]
    lines = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("|")]
    heads, _, *rows = ([cell.strip() for cell in line] for line in lines)
    for cells in rows:
        row = dict(zip(heads, cells, strict=True))
        peers = (peer.split() for peer in (row.get("Peers, ms") or row["Best peer, ms"]).split(";"))
        time, peer = min((float(time), name) for name, time in peers)
        if row["Target"]:
            yield row["Workload"].partition(", with")[0], peer, time / float(row["opdock, ms"])


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "opdock", "font.size": 9})
    figure, panels = plt.subplots(2, sharex=True, figsize=(8, 5), layout="constrained")
    for panel, section in zip(panels, ["CUDA", "CPU"], strict=True):
        names, peers, ratios = zip(*bars(section), strict=True)
        panel.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#2f6f9f")
        for at, (peer, ratio) in enumerate(zip(peers, ratios, strict=True)):
            panel.text(max(ratio, 1) * 1.05, at, f"{ratio:.3g}x {peer}", va="center")
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set(xscale="log", xlim=(0.5, 500))
        panel.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
        panel.set_title(section, loc="left")
        panel.minorticks_off()
        panel.invert_yaxis()
    panels[-1].set_xlabel("Times as fast as the fastest peer")
    figure.savefig(DOCS / "images/speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
