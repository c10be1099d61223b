"""Both sides of the search benchmarks, asked over HTTP."""

import itertools
import json
import time
from collections.abc import Iterable
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from huggingface_hub import constants

from marketplace.settings import DEFAULT_SEARCH_MODEL
from marketplace.site.search.encoder import Encoder

_DOCUMENTS_AT_ONCE = 20_000


def with_model() -> dict[str, str]:
    """The settings of a site that has the default model, which this fetches first."""
    Encoder(DEFAULT_SEARCH_MODEL)
    return {"SEARCH_MODEL": DEFAULT_SEARCH_MODEL, "HF_HUB_CACHE": constants.HF_HUB_CACHE}


class Client:
    """One kept-alive connection, the quickest way to call a server from Python."""

    def __init__(self, url: str, headers: dict[str, str] | None = None) -> None:
        self._headers = headers or {}
        self._connection = HTTPConnection(urlsplit(url).netloc)

    def reconnect(self) -> None:
        """After a pause, in which the server may have hung up."""
        self._connection.close()

    def call(self, method: str, path: str, body: Any = None, host: str = "localhost") -> bytes:
        content = None if body is None else json.dumps(body).encode()
        headers = self._headers | {"Host": host}
        headers |= {"Content-Type": "application/json"} if content else {}
        self._connection.request(method, path, content, headers)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status < 300, answer
        return answer


class Meilisearch(Client):
    def load(self, documents: Iterable[dict[str, Any]], settings: dict[str, Any]) -> None:
        """Queue them all, so that it indexes them together. `wait` tells when it has."""
        self.call("PATCH", "/indexes/packages/settings", settings)
        documents = iter(documents)
        while batch := list(itertools.islice(documents, _DOCUMENTS_AT_ONCE)):
            self.reconnect()
            self.call("POST", "/indexes/packages/documents?primaryKey=pk", batch)

    def size(self) -> int:
        indexes = json.loads(self.call("GET", "/stats"))["indexes"]
        return sum(it["numberOfDocuments"] for it in indexes.values())

    def wait(self) -> None:
        self.reconnect()
        while self._tasks("enqueued,processing"):
            time.sleep(0.5)
        assert not (failed := self._tasks("failed")), failed

    def search(self, request: dict[str, Any]) -> bytes:
        return self.call("POST", "/indexes/packages/search", request)

    def _tasks(self, statuses: str) -> Any:
        return json.loads(self.call("GET", f"/tasks?statuses={statuses}"))["results"]
