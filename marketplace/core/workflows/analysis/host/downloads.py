"""What shell commands download, and whether they run it.

Quotes around several words are looked through, so `sh -c "curl … | sh"` reads like its inside.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from posixpath import basename

_NESTING = 8
_UNKNOWN, _FETCHED = "…", "\0"  # the output of a substitution, and of one that downloads
_SUBSTITUTION = re.compile(r"[$<]?\(([^()]*+)\)|`([^`]*+)`")
_TOKEN = re.compile(
    r"""\d?>&\d|&>|\|\||&&|\|&?\s*+|[;&\n]|\d?>>?|<+|(?:"[^\s"]*+"|'[^\s']*+'|[^\s|&;<>])++"""
)
_ASSIGNMENT = re.compile(r"(\w++)=(.*)")
_ADDRESS = re.compile(r"(?:\b[a-z][a-z+]{1,9}://|\bgit@)[^\s\"'\\]++", re.I)
_BARE_ADDRESS = re.compile(r"[\w-]++(?:\.[\w-]++)++(?:[:/].*)?|[$…].+")
_FETCHER = re.compile(r"curl|wget2?|aria2c|iwr|irm|invoke-(webrequest|restmethod)", re.I)
_INTERPRETER = re.compile(
    r"(ba|da|a|z|k|fi|pw)?sh|python[\d.]*|node|deno|bun|tsx|perl|ruby|php|source|\.|iex"
)
_WRAPPERS = frozenset(
    """! { busybox command do doas elif else env eval exec gosu if nice nohup runuser su sudo then
    time timeout until while xargs""".split()  # noqa: SIM905
)
_OUTPUT_OPTION = re.compile(r"-[a-zA-Z]*[oO]|--output(-document)?|1?>>?")


class Downloads:
    """Reads commands in order, as one may run a file that an earlier one downloaded."""

    def __init__(self) -> None:
        self._saved = {_FETCHED}  # names of the files and variables that hold a download
        self._addresses: list[str] = []
        self._runs = False

    def save(self, *paths: str) -> None:
        self._saved |= {basename(path.partition("?")[0]) for path in paths} - {"", _UNKNOWN}

    def read(self, script: str) -> tuple[list[str], bool]:
        """The addresses that a script downloads from, and whether it runs a download."""
        self._addresses, self._runs = [], False
        script = script.replace("\\\n", "")
        for _ in range(_NESTING):
            script = _SUBSTITUTION.sub(self._substituted, script)
        self._script(script)
        return list(dict.fromkeys(self._addresses)), self._runs

    def _substituted(self, match: re.Match[str]) -> str:
        return _FETCHED if self._script(match[1] or match[2] or "") else _UNKNOWN

    def _script(self, script: str) -> bool:
        """Whether it may print a download."""
        prints = piped = False
        for words, feeds_next in _commands(script):
            printed = self._command(words, piped)
            prints |= printed
            piped = printed and feeds_next
        return prints

    def _command(self, words: list[str], piped: bool) -> bool:
        """Whether it may print a download. `piped` says that its input is one."""
        for match in filter(None, map(_ASSIGNMENT.fullmatch, words)):
            if _FETCHED in match[2]:
                self._saved |= {f"${match[1]}", f"${{{match[1]}}}"}
        program, *arguments = _unwrapped(words) or [""]
        name = basename(program)
        addresses = [found for word in words for found in _ADDRESS.findall(word)]
        outputs = [b for a, b in pairwise(words) if _OUTPUT_OPTION.fullmatch(a)]
        operands = [word for word in arguments if word[0] not in "-<"]
        is_given = piped or any(map(self._is_saved, operands))
        fetches = bool(_FETCHER.fullmatch(name))
        if fetches:
            bare = set(filter(_BARE_ADDRESS.fullmatch, operands)) - set(outputs)
            addresses = addresses or [word for word in operands if word in bare]
            self.save(*outputs, *addresses, *_joined_outputs(arguments))
        elif _INTERPRETER.fullmatch(name):
            reads_input = not operands or not {"-", "-s", "/dev/stdin"}.isdisjoint(arguments)
            is_remote = name == "deno" and bool(addresses)
            runs_file = "-m" not in arguments and any(map(self._is_saved, operands[:2]))
            self._runs |= (piped and reads_input) or runs_file or is_remote
        elif self._is_saved(program) and ("/" in program or not name[0].isalpha()):
            self._runs = True
        elif is_given:
            self.save(*outputs, *(operands[-1:] if name in ("tee", "mv", "cp") else ()))
        if name not in ("echo", "printf") or "deb" in arguments:  # a line of apt's sources
            self._addresses += [address.replace(_FETCHED, _UNKNOWN) for address in addresses]
        return fetches or is_given

    def _is_saved(self, path: str) -> bool:
        return basename(path) in self._saved and (path == _FETCHED or _FETCHED not in path)


def _commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each simple command, and whether a pipe follows it."""
    words: list[str] = []
    for token in _TOKEN.findall(script):
        if token[0] in "|&;\n" and token != "&>":
            yield words, token[0] == "|" and token != "||"
            words = []
        elif word := re.sub(r"""["'\\]|^\d?>&\d""", "", token):
            words.append(word)
    yield words, False


def _unwrapped(words: list[str]) -> list[str]:
    """From the real program on: past `sudo -E`, `env A=1`, `sh -c` and the like."""
    takes_value = False
    for index, word in enumerate(words):
        name = basename(word)
        is_shell = name.endswith("sh") and bool(_INTERPRETER.fullmatch(name))
        if is_shell and any(re.fullmatch("-[a-z]*c", w) for w in words[index + 1 : index + 4]):
            continue
        is_prefix = name in _WRAPPERS or word[0] in "-0123456789" or _ASSIGNMENT.fullmatch(word)
        if not (is_prefix or takes_value):
            return words[index:]
        is_user_next = name in ("su", "gosu", "-u", "--user") or (takes_value and word in "-l")
        takes_value = is_user_next or word == "-o"
    return []


def _joined_outputs(arguments: list[str]) -> list[str]:
    """The file of `--output=FILE`, `-oFILE` or `-OFILE`."""
    matches = (re.fullmatch(r"(?:--output[\w-]*=|-[oO])(.+)", word) for word in arguments)
    return [match[1] for match in matches if match]
