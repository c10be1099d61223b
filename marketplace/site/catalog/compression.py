"""A file's bytes in the form that the database holds."""

import zlib
from typing import NamedTuple


class Packed(NamedTuple):
    stored: bytes
    full_size: int | None  # None where `stored` is the content itself

    @property
    def content(self) -> bytes:
        if self.full_size is None:
            return bytes(self.stored)
        return zlib.decompress(self.stored, bufsize=self.full_size)


def compress(content: bytes) -> Packed:
    smaller = zlib.compress(content)
    return Packed(smaller, len(content)) if len(smaller) < len(content) else Packed(content, None)
