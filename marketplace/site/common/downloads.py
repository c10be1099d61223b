"""Large files, sent from a temporary copy, so that their visitors hold none of them in memory."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from weakref import WeakValueDictionary, finalize

from django.http import HttpResponse, StreamingHttpResponse

from marketplace.core.base.limits import KIB, MIB

LARGEST_IN_MEMORY = MIB
_CHUNK_BYTES = 256 * KIB


class _SharedFile:
    """A response's body on disk, shared by its downloads and deleted after the last of them."""

    def __init__(self, response: HttpResponse) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._file.write(response.content)
        self._file.flush()
        finalize(self, self._file.close)
        self._size = self._file.tell()
        self.headers = {**response.headers, "Content-Length": str(self._size)}

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self._size, _CHUNK_BYTES):
            with self._lock:
                self._file.seek(start)
                chunk = self._file.read(_CHUNK_BYTES)
            yield chunk


_copies: WeakValueDictionary[tuple[str, str], _SharedFile] = WeakValueDictionary()
_copying = threading.Lock()


def download(
    name: str, sha256: str, size: int, respond: Callable[[], HttpResponse]
) -> HttpResponse | StreamingHttpResponse:
    """The response of `respond`, streamed if large. Equal names and checksums share one copy."""
    if size <= LARGEST_IN_MEMORY:
        return respond()
    with _copying:
        if not (copy := _copies.get((name, sha256))):
            response = respond()
            response["ETag"] = f'"{sha256}"'
            try:
                copy = _copies[name, sha256] = _SharedFile(response)
            except OSError:  # on a full disk, reads go on
                return response
    return StreamingHttpResponse(copy.chunks(), headers=copy.headers)
