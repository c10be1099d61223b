"""A palette picture as a PNG file.

Pillow's encoder weighs five filters for every row, which is most of its time, and here only
makes the file larger. So the rows go to the compressor as they are.
"""

import struct

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _INDEXED = 8, 3


def encode(indices: NDArray[np.uint8], palette: bytes) -> bytes:
    height, width = indices.shape
    rows = np.zeros((height, 1 + width), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = indices
    chunks = {
        b"IHDR": struct.pack(">IIBBxxx", width, height, _BITS, _INDEXED),
        b"PLTE": palette,
        b"IDAT": zlib_ng.compress(rows.data, 2),
        b"IEND": b"",
    }
    return _SIGNATURE + b"".join(_chunk(name, data) for name, data in chunks.items())


def _chunk(name: bytes, data: bytes) -> bytes:
    return (
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib_ng.crc32(name + data))
    )
