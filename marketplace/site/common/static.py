"""Static URLs that change when their file does."""

import hashlib
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage


class DigestStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return _url(name)


@cache
def _url(name: str | None) -> str:
    return StaticFilesStorage().url(name) + _digest_query(name)


def _digest_query(name: str | None) -> str:
    path = name and finders.find(name)
    if not path or not Path(path).is_file():
        return ""
    return "?v=" + hashlib.sha256(Path(path).read_bytes()).hexdigest()[:8]
