"""The loader from tar archives, and the time and memory of opening a million samples."""

import ctypes
import io
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import loader_peers
import opdock as od
from epochs import batch_ms, epoch_of
from loader_peers import BATCH, Files
from report import Row
from scaling import kilobytes

ARCHIVES, SAMPLES = 1000, 1000


def write(path: Path, samples: list[tuple[bytes, int]]) -> None:
    with tarfile.open(path, "w") as archive:
        for number, (image, label) in enumerate(samples):
            for extension, data in (("jpg", image), ("cls", b"%d" % label)):
                info = tarfile.TarInfo(f"n01440764_{number:06}.{extension}")
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))


def from_archives(files: Files, graph: od.Graph, device: str, with_peers: bool) -> Row:
    """An epoch goes through one archive many times, as it does through the files."""
    listed = epoch_of(files, device)

    def epoch_ms(source: object) -> float:
        loader = od.Loader(source, graph, BATCH, device=device, shuffle=True)
        return batch_ms(lambda: sum(1 for _ in loader))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.tar")
        write(path, [(Path(name).read_bytes(), label) for name, label in files])
        row = Row(
            "Loader",
            f"{device}, from tar archives",
            epoch_ms(od.Tar([path] * -(-len(listed) // len(files)))),
        )
        row.peers = {"files": epoch_ms(od.FileList(listed))}
        if with_peers and loader_peers.has("webdataset"):
            row.peers["WebDataset"] = batch_ms(
                loader_peers.web_dataset(path, device, od.num_threads())
            )
    kept = row.peers["files"] / row.ours
    return row.judge(
        f"{BATCH / row.ours * 1e3:,.0f} images/s; {kept:.0%} of the rate from files",
        "90%",
        kept >= 0.9,
    )


def opening(name: str, make: Callable[[], Any]) -> Row:
    """Until the first shuffled batch. The memory is what the process then has more."""
    ctypes.CDLL(None).malloc_trim(0)
    before, start = kilobytes("RssAnon"), time.perf_counter()
    loader = od.Loader(make(), None, BATCH, shuffle=True)
    next(iter(loader))
    taken = time.perf_counter() - start
    return Row(
        "Sources",
        f"A million samples: {name}",
        taken * 1e3,
        result=f"{(kilobytes('RssAnon') - before) / 1e3:.0f} MB",
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        archive, file = Path(folder, "a.tar"), Path(folder, "n01440764_000000.jpg")
        # Larger than one read of the indexer's, as an image is.
        write(archive, [(bytes(8192), 0)] * SAMPLES)
        file.write_bytes(bytes(8192))
        pairs = [(str(file), 0)] * (ARCHIVES * SAMPLES)
        yield opening(f"{ARCHIVES:,} archives", lambda: od.Tar([archive] * ARCHIVES))
        yield opening("a FileList", lambda: od.FileList(pairs))
        yield opening("a dataset", lambda: pairs)
