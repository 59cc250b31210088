"""Draws docs/images/speed.svg from the first table of docs/performance.md. It needs matplotlib."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"


def first_table() -> list[list[str]]:
    """Its rows, without the heading."""
    paragraphs = (DOCS / "performance.md").read_text().split("\n\n")
    lines = next(one for one in paragraphs if one.startswith("|")).splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "opdock", "font.size": 10})
    figure, panel = plt.subplots(figsize=(8, 2.8), layout="constrained")
    recipes, ours, theirs, factors, _ = zip(*first_table(), strict=True)
    for name, cells, offset, colour, notes in (
        ("opdock", ours, -0.2, "#2f6f9f", [f" ({factor})" for factor in factors]),
        ("PyTorch's DataLoader, 16 workers", theirs, 0.2, "#c8762b", [""] * len(factors)),
    ):
        medians = [cell.split()[0] for cell in cells]
        places = [at + offset for at in range(len(recipes))]
        rates = [float(median.replace(",", "")) for median in medians]
        bars = panel.barh(places, rates, 0.38, color=colour, label=name)
        panel.bar_label(bars, list(map(str.__add__, medians, notes)), padding=4)
    panel.set_yticks(range(len(recipes)), recipes)
    panel.set_xticks([])
    panel.set_title("Images a second, from JPEG files to batches on an H200", loc="left")
    panel.margins(x=0.22)
    panel.spines[["top", "right", "bottom"]].set_visible(False)
    panel.invert_yaxis()
    panel.legend(loc="lower right", frameon=False)
    figure.savefig(DOCS / "images/speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
