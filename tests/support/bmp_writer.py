"""Bitmaps of the kinds that Pillow reads but does not write."""

import itertools
import struct

import numpy as np

PALETTE = np.random.default_rng(0).integers(0, 256, (256, 4), np.uint8)


def bitmap(width, height, bits, data, compression=0, extra=b"", header=40, colours=0):
    """`extra` is the masks or the palette."""
    info = struct.pack("<IiiHHI12xI4x", header, width, height, 1, bits, compression, colours)
    if header == 12:
        info = struct.pack("<IHHHH", 12, width, height, 1, bits)
    before = (info + extra).ljust(header, b"\0")
    return struct.pack("<2sI4xI", b"BM", 14 + len(before + data), 14 + len(before)) + before + data


def padded(rows):
    return b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in rows)


def with_runs(indices, bits):
    """Each row starts with four plain indices, and goes on in runs."""
    data = bytearray()
    for row in indices[::-1].tolist():
        first = row[:4] if bits == 8 else [16 * row[0] + row[1], 16 * row[2] + row[3]]
        data += bytes([0, 4, *first])
        for index, run in itertools.groupby(row[4:]):
            data += bytes([len(list(run)), index if bits == 8 else 17 * index])
        data += b"\0\0"
    height, width = indices.shape
    palette = PALETTE[: 2**bits].tobytes()
    return bitmap(width, height, bits, bytes(data[:-2]) + b"\0\1", 1 if bits == 8 else 2, palette)
