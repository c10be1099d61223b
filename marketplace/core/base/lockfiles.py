"""Reading a lockfile of either kind, as far as its format's version."""

import json
import re
from dataclasses import dataclass
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.findings import Failure
from marketplace.core.base.text import one_line, quoted


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    when_damaged: str  # advice, in whole sentences
    when_conflicted: str

    def read(self, content: bytes) -> dict[str, Any]:
        if len(content) > limits.LOCKFILE_BYTES:
            raise self.damaged(f"it is over the limit of {limits.LOCKFILE_BYTES // limits.MIB} MiB")
        document = self._parse(content)
        if not isinstance(document, dict):
            raise self.damaged("it is not a JSON object")
        version = document.get("lockfileVersion", self.version)
        if type(version) is not int or version < 1:
            raise self.damaged("lockfileVersion is missing or of the wrong type")
        if version > self.version:
            raise Failure(
                f"{self.name} has lockfileVersion {version}, and this sandmarket reads only "
                f"up to {self.version}. Upgrade sandmarket."
            )
        return document

    def write(self, content: dict[str, Any], version: int | None = None) -> bytes:
        document = {"lockfileVersion": version or self.version, **content}
        return json.dumps(document, indent=2).encode() + b"\n"

    def damaged(self, cause: str) -> Failure:
        return Failure(one_line(f"{self.name} cannot be used: {cause}. {self.when_damaged}"))

    def _parse(self, content: bytes) -> object:
        if re.search(rb"(?m)^(<{7}|>{7}) ", content):
            raise Failure(f"{self.name} holds a merge conflict. {self.when_conflicted}")
        try:
            return json.loads(content, object_pairs_hook=self._without_repeats)
        except json.JSONDecodeError as problem:
            raise self.damaged(f"line {problem.lineno} is not valid JSON ({problem.msg})") from None
        except (ValueError, RecursionError):
            raise self.damaged("it is not UTF-8 JSON") from None

    def _without_repeats(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if key in table:
                raise self.damaged(f"it has the key {quoted(key)} twice")
            table[key] = value
        return table
