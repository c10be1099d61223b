"""A package's files as a program: which are code, and which file an import means."""

import posixpath
import re
from dataclasses import dataclass, field
from time import thread_time

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.workflows.analysis.parsing.syntax import Script
from marketplace.core.workflows.layout import SANDCASTLE

CODE = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")

_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_OTHER_CODE = (
    *(".sh", ".bash", ".zsh", ".fish", ".ps1", ".psm1", ".bat", ".cmd", ".py", ".rb", ".pl"),
    *(".php", ".lua", ".wasm", ".node", ".exe", ".so", ".dylib", ".dll", ".jar"),
)
_TEST = re.compile(r"\.(test|spec)\.\w+$")
_BASE_FUEL, _MAX_FUEL = 100_000, 1_500_000
_BASE_PARSE_SECONDS = 1.0
_PARSE_SECONDS_PER_BYTE = 3e-6  # some twenty times what sound code takes


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


@dataclass
class Program:
    files: FileSet
    entrypoint: str
    package_name: str = SANDCASTLE
    _scripts: dict[str, Script] = field(default_factory=dict)
    _parsed_bytes: int = 0
    _parse_seconds: float = _BASE_PARSE_SECONDS
    _has_retried: bool = False

    @property
    def code(self) -> list[str]:
        paths = (path for path in sorted(self.files) if not path.endswith(_DECLARATIONS))
        return [path for path in paths if path.lower().endswith(CODE)]

    @property
    def other_code(self) -> list[str]:
        """Scripts and programs in languages that the analysis does not read."""
        return [
            path
            for path, file in sorted(self.files.items())
            if not path.lower().endswith(CODE) and path != self.entrypoint
            if path.lower().endswith(_OTHER_CODE)
            or file.content.startswith((b"#!", b"\xef\xbb\xbf#!", b"\x7fELF"))
        ]

    @property
    def fuel(self) -> int:
        """Steps that one pass starts with. Each module that it loads adds a reserve."""
        paths = (path for path in self.files if path.endswith((*CODE, ".json")))
        return min(_BASE_FUEL + 2 * sum(len(self.files[p].content) for p in paths), _MAX_FUEL)

    def script(self, path: str) -> Script | None:
        """None for a file that is past a limit on size."""
        if path not in self._scripts:
            file = self.files[path]
            size, room = len(file.content), limits.ANALYSED_TOTAL_BYTES - self._parsed_bytes
            if size > min(limits.ANALYSED_SOURCE_BYTES, room):
                return None
            self._parsed_bytes += size
            prefix = "module.exports = " if path.endswith(".json") else ""
            self._scripts[path] = self._parse(path, prefix + file.text, size)
        return self._scripts[path]

    def _parse(self, path: str, text: str, size: int) -> Script:
        """A file that takes more time than is left counts as a syntax error."""
        self._parse_seconds += size * _PARSE_SECONDS_PER_BYTE
        start = thread_time()
        script = Script(path, text, start + self._parse_seconds)
        spent = thread_time() - start
        if script.syntax_error and spent >= self._parse_seconds and not self._has_retried:
            # The cause may be a pause, such as a garbage collection, which will not come twice.
            self._has_retried, self._parse_seconds = True, _BASE_PARSE_SECONDS
            return self._parse(path, text, size)
        self._parse_seconds -= spent / 2  # code with errors is parsed twice
        return script

    def resolve(self, specifier: str, importer: str) -> list[str]:
        """Runtimes differ on whether `./x.js` is `x.js` or `x.ts`, so both count."""
        relative = re.split(r"[?#]", specifier, maxsplit=1)[0]
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), relative))
        typed = re.sub(r"\.([mc]?)js(x?)$", r".\1ts\2", path)
        for candidates in (
            (typed, path, typed + "x"),
            [path + suffix for suffix in (*CODE, ".json")],
            [f"{path}/index{suffix}" for suffix in CODE],
        ):
            if found := [name for name in dict.fromkeys(candidates) if name in self.files]:
                return found
        return []
