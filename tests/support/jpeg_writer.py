"""Writes JPEGs from coefficients, with what no library offers: any tables and any sampling."""

import struct

import numpy as np

DC_SYMBOLS = list(range(16))
AC_SYMBOLS = [0, 0xF0, *(run << 4 | size for run in range(16) for size in range(1, 16))]


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def random_code(rng, symbols):
    """For each symbol its bits as text, in the order of the codes. Some space is left unused."""
    shortest = int(np.log2(len(symbols))) + 1
    lengths = np.sort(rng.integers(shortest + 1, 17, len(symbols)))
    lengths[:2] = [2, 3] if rng.random() < 0.7 else lengths[:2]
    codes, code = {}, 0
    for symbol, length in zip(rng.permutation(symbols).tolist(), lengths.tolist(), strict=True):
        codes[symbol] = format(code >> (16 - length), f"0{length}b")
        code += 1 << (16 - length)
    return codes


def table_of(codes):
    return bytes([*np.bincount(list(map(len, codes.values())), minlength=17)[1:], *codes])


def coded(codes, run, value):
    size = abs(value).bit_length()
    return codes[run << 4 | size] + (
        format((value - (value < 0)) % 2**size, f"0{size}b") * (size > 0)
    )


def block_bits(block, last_dc, dc_codes, ac_codes):
    bits, place = coded(dc_codes, 0, int(block[0]) - last_dc), 0
    for at in np.flatnonzero(block[1:]).tolist():
        bits += ac_codes[0xF0] * ((at - place) // 16) + coded(
            ac_codes, (at - place) % 16, int(block[at + 1])
        )
        place = at + 1
    return bits + ac_codes[0] * (place < 63)


def write(rng, height, width, factors, *, interval=0, tables=3, scale=1, padding="1"):
    """An extended JPEG of random blocks. `factors` has each component's blocks across and down."""
    codes = [(random_code(rng, DC_SYMBOLS), random_code(rng, AC_SYMBOLS)) for _ in range(tables)]
    file = b"\xff\xd8"
    frame, scan = struct.pack(">BHHB", 8, height, width, len(factors)), bytes([len(factors)])
    for at, (across, down) in enumerate(factors):
        steps = rng.integers(1, 9, 64) * scale
        file += segment(0xDB, bytes([0x10 + at + 1]) + steps.astype(">u2").tobytes())
        frame += bytes([at + 1, across << 4 | down, at + 1])
        scan += bytes([at + 1, 0x11 * (3 - at % tables)])
    for at, (dc, ac) in enumerate(codes):
        file += segment(0xC4, bytes([3 - at]) + table_of(dc) + bytes([0x13 - at]) + table_of(ac))
    file += segment(0xC1, frame) + segment(0xDD, struct.pack(">H", interval))
    file += segment(0xDA, scan + b"\0\x3f\0")

    factors = [(1, 1)] if len(factors) == 1 else factors
    mcus = -(-width // (8 * factors[0][0])) * -(-height // (8 * factors[0][1]))
    slots = [at for at, (across, down) in enumerate(factors) for _ in range(across * down)]
    for number, first in enumerate(range(0, mcus, interval or mcus)):
        bits, last = "", [0] * 3
        for at in slots * min(interval or mcus, mcus - first):
            block = rng.integers(-20, 21, 64) * (rng.random(64) < rng.choice([0, 0.05, 0.3, 1]))
            block[0] = rng.integers(-120, 121)
            bits += block_bits(block, last[at], *codes[at % tables])
            last[at] = int(block[0])
        bits += padding * (-len(bits) % 8)
        file += bytes([0xFF, 0xD0 + (number - 1) % 8]) * (number > 0)
        file += int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    return file + b"\xff\xd9"


def lossless(pixels):
    """Of HWC. Each sample is predicted by the one to its left, and a row's first by that above."""
    height, width, channels = pixels.shape
    predicted = np.roll(pixels.astype(int), 1, axis=1)
    predicted[0, 0], predicted[1:, 0] = 128, pixels[:-1, 0]
    codes = {size: f"{size:04b}" for size in range(9)}
    bits = "".join(coded(codes, 0, int(change)) for change in (pixels - predicted).ravel())
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    names = b"RGB"[:channels]
    frame = bytes([8, *height.to_bytes(2, "big"), *width.to_bytes(2, "big"), channels])
    frame += b"".join(bytes([name, 0x11, 0]) for name in names)
    start = bytes([channels, *(n for name in names for n in (name, 0)), 1, 0, 0])
    segments = segment(0xC3, frame) + segment(0xC4, b"\0" + table_of(codes)) + segment(0xDA, start)
    return b"\xff\xd8" + segments + scan + b"\xff\xd9"
