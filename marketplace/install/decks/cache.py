"""Downloads, kept by their checksum. Whatever is damaged or cannot be kept is fetched again."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs


def checksum_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Cache:
    def __init__(self) -> None:
        self.folder = platformdirs.user_cache_path("sandmarket") / "decks"

    def has_archive(self, checksum: str) -> bool:
        return self._path("archives", checksum).is_file()

    def archive(self, checksum: str) -> bytes | None:
        content = _read(self._path("archives", checksum))
        return content if content and checksum_of(content) == checksum else None

    def keep_archive(self, content: bytes) -> str:
        checksum = checksum_of(content)
        _write(self._path("archives", checksum), content)
        return checksum

    def note(self, subject: str) -> Any:
        """The JSON value last kept on a subject, or None."""
        checksum, _, content = _read(self._path("notes", subject)).partition(b"\n")
        return json.loads(content) if checksum == checksum_of(content).encode() else None

    def keep_note(self, subject: str, value: object) -> None:
        content = json.dumps(value).encode()
        _write(self._path("notes", subject), checksum_of(content).encode() + b"\n" + content)

    def _path(self, section: str, key: str) -> Path:
        """A key is hashed, so that none can lead out of the cache."""
        return self.folder / section / hashlib.sha256(ascii(key).encode()).hexdigest()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _write(path: Path, content: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent)
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        Path(draft).replace(path)
