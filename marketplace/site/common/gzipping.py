"""Compressing responses. With Python's own zlib, that is a third of a browse page's time."""

import secrets

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.cache import patch_vary_headers
from zlib_ng import zlib_ng

TEXT_TYPES = ("text/", "json", "xml")

_SMALL_BYTES = 2_000
_LEVEL = 5  # within 2% of the size that zlib gives by default
_AS_GZIP = 16 + zlib_ng.MAX_WBITS
_HEADER_BYTES, _FLAGS_AT, _HAS_NAME = 10, 3, 8  # RFC 1952


class TextGZipMiddleware(GZipMiddleware):
    """Compresses text only. Images and archives are compressed already."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        content_type = response.get("Content-Type", "")
        if response.status_code == 206 or not any(word in content_type for word in TEXT_TYPES):
            return response
        if (
            not isinstance(response, HttpResponse)  # a stream
            or len(response.content) < _SMALL_BYTES
            or "Content-Encoding" in response
            or "gzip" not in request.META.get("HTTP_ACCEPT_ENCODING", "")
        ):
            return super().process_response(request, response)
        response.content = self._padded(zlib_ng.compress(response.content, _LEVEL, _AS_GZIP))
        response["Content-Encoding"] = "gzip"
        response["Content-Length"] = len(response.content)
        if response.get("ETag", "").startswith('"'):
            response["ETag"] = "W/" + response["ETag"]
        patch_vary_headers(response, ["Accept-Encoding"])
        return response

    def _padded(self, compressed: bytes) -> bytes:
        """With a file name of random length, which is Django's defence against BREACH."""
        header = bytearray(compressed[:_HEADER_BYTES])
        header[_FLAGS_AT] |= _HAS_NAME
        name = b"-" * secrets.randbelow(self.max_random_bytes)
        return b"".join([header, name, b"\0", compressed[_HEADER_BYTES:]])
