"""Compression, for the responses that gain from it."""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

TEXT_TYPES = ("text/", "json", "xml")


class TextGZipMiddleware(GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        content_type = response.get("Content-Type", "")
        if response.status_code == 206 or not any(word in content_type for word in TEXT_TYPES):
            return response
        return super().process_response(request, response)
