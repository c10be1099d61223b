"""A response as plain data, ready to be sent any number of times."""

from collections.abc import Callable
from typing import NamedTuple, Self

from django.http import HttpResponse, HttpResponseBase

View = Callable[..., HttpResponseBase]


class Reply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def of(cls, response: HttpResponseBase) -> Self:
        """A streamed response gives only its status and headers."""
        headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
        headers += [(b"Set-Cookie", it.OutputString().encode()) for it in response.cookies.values()]
        body = response.content if isinstance(response, HttpResponse) else b""
        return cls(response.status_code, headers, body)

    def response(self) -> HttpResponse:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.headers}
        return HttpResponse(self.body, status=self.status, headers=headers)
