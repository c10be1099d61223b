"""A file of numbered entries. Each is read when it is wanted, and checked against its checksum.

It is not mapped: that would count as the process's memory, and a file cut short would kill it.
"""

import os
import threading
import weakref
from array import array
from typing import BinaryIO

from zlib_ng.zlib_ng import crc32

_CHECKSUM_BYTES, _OFFSET_BYTES = 4, 8
_CONTENTS = -2  # the number of the entry that holds the others' offsets


class Damaged(ValueError):
    """The index's files are not as they were written."""


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._offsets = file, array("Q", [0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def add(self, entry: bytes) -> int:
        """Returns its number."""
        number = len(self)
        size = self._file.write(_checksum(entry, number) + entry)
        self._offsets.append(self._offsets[-1] + size)
        return number

    def finish(self) -> None:
        contents, start = self._offsets.tobytes(), self._offsets[-1]
        self._file.write(_checksum(contents, _CONTENTS) + contents + start.to_bytes(_OFFSET_BYTES))


class Shelf:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        weakref.finalize(self, file.close)
        self.is_damaged = False
        end = file.seek(max(0, file.seek(0, os.SEEK_END) - _OFFSET_BYTES))
        start = min(end, int.from_bytes(file.read(_OFFSET_BYTES)))
        self._offsets = array("Q", self._read(_CONTENTS, start, end))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> bytes:
        return self._read(number, self._offsets[number], self._offsets[number + 1])

    def _read(self, number: int, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            stored = self._file.read(end - start)
        entry = stored[_CHECKSUM_BYTES:]
        if not stored.startswith(_checksum(entry, number)):
            self.is_damaged = True
            raise Damaged("its table fails a checksum")
        return entry


def _checksum(entry: bytes, number: int) -> bytes:
    """Begun from the number, so that a run of zeros is no empty entry."""
    return crc32(entry, (number + 1) % 2**32).to_bytes(_CHECKSUM_BYTES)
