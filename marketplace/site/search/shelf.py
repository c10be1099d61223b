"""A file of numbered entries. Each is read when it is wanted, and checked against its checksum.

It is not mapped: that would count as the process's memory, and a file cut short would kill it.
"""

import os
import struct
import threading
import weakref
from array import array
from collections.abc import Iterable
from typing import BinaryIO

from zlib_ng.zlib_ng import crc32

# The entries are followed by the contents: each one's start and checksum, then where the last ends.
# The file ends with the same two numbers for the contents, and a mark.
_ENDING = struct.Struct("=QQ5s")
_MARK = b"shelf"


class Damaged(ValueError):
    """The index's files are not as they were written."""


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._contents = file, array("Q", [0])

    def __len__(self) -> int:
        return len(self._contents) // 2

    def add(self, entry: bytes) -> int:
        """Returns its number."""
        self._contents.extend((crc32(entry), self._contents[-1] + self._file.write(entry)))
        return len(self) - 1

    def finish(self) -> None:
        contents = self._contents.tobytes()
        self._file.write(contents + _ENDING.pack(self._contents[-1], crc32(contents), _MARK))


class Shelf:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        weakref.finalize(self, file.close)
        self.is_damaged = False
        end = file.seek(max(0, file.seek(0, os.SEEK_END) - _ENDING.size))
        start, checksum, mark = _ENDING.unpack(file.read().ljust(_ENDING.size))
        if mark != _MARK or start >= end:
            raise Damaged("its table is cut short")
        self._contents = array("Q", [start, checksum, end])  # at first, of the contents alone
        self._contents = array("Q", self[0])

    def __len__(self) -> int:
        return len(self._contents) // 2

    def __getitem__(self, number: int) -> bytes:
        return self.read([number])[0]

    def read(self, numbers: Iterable[int]) -> list[bytes]:
        entries = []
        with self._lock:
            for number in numbers:
                start, checksum, end = self._contents[2 * number : 2 * number + 3]
                self._file.seek(start)
                entry = self._file.read(end - start)
                if crc32(entry) != checksum:
                    self.is_damaged = True
                    raise Damaged("its table fails a checksum")
                entries.append(entry)
        return entries
