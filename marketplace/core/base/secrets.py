"""Keys and tokens in what would be published. They are found by shape, and never shown."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, error
from marketplace.core.base.secret_values import (
    PREFIXES,
    is_authorization,
    is_password,
    is_placeholder,
    is_random,
    is_secret,
)
from marketplace.core.base.text import quoted

_Found = tuple[str, int, int]  # what it is, its start and its end

_STARTS = "|".join(start for _, start, _ in PREFIXES)
# An escape such as `\n` may stand right before a key, but a word or base64 may not.
_BOUNDARY = r"(?:(?<![A-Za-z0-9+])|(?<=\\[nrt]))"
# These two and `_STARTS` are slow to compile, so `re` does that when they are first needed.
_KEY = (
    f"(?={_STARTS}){_BOUNDARY}(?:"
    + "|".join(f"(?:{start})({rest})" for _, start, rest in PREFIXES)
    + ")"
)
_CUT_SHORT = rf"{_BOUNDARY}(?:{_STARTS})[\w/.-]{{4,200}}(?=…)"
# Every key of `PREFIXES` lies in such a word, and few other things do.
_LONG_WORD = re.compile(r"[\w+/=.-](?<![\w+/=.-].)[\w+/=.-]{19,}+", re.A)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\s\"',+]|\\[rn]|[A-Z][\w-]{2,16}: [^\n\\]{1,80}){0,40}+[A-Za-z0-9+/]{20}[\w+/=\s\\]*+"
)
# From a name's keyword (key, token, …) to its value, in code, JSON, YAML, XML, a shell or a table.
_ASSIGNMENT = re.compile(
    r"""(?=[ktspca])(?:key|token|secret|pass|pwd|credential|auth|pat)[\w-]{0,40}+
    (?P<link>
        [\\"'`\]*]{0,3}+
        (?: [\s,]{1,40}+ ["']?value["']? (?=\s?[:=])    # a name, then a field for its value
          | :[ ]?[a-z&\[\]| ]{1,16}+ (?==[ "'`]) | [ ]as[ ]string[ ]init    # a type
        )?
        [ \t]{0,40}+ [-:=?|>,(*]{0,3}+ (?:[ ][|>]-?(?=\r?\n))? \s{0,40}+
        (?: [\w.\[\]"']{1,60}+ \s{0,20}+ (?:\?\?|\|\||or\b) \s{0,20}+  # a default
          | (?:new[ ])?[\w.]{0,30}+ [(\[] \s{0,20}+ (?=["'`])        # a wrapper or a list
        )?
        (?:[bru]?\\?["'`])?
    )
    (?=(?P<value>[^\s"'`\\,;<>(){}\[\]]{12,200}+))""",
    re.X | re.I | re.A,
)
_NOT_IN_NAME = re.compile(r"(?<!api)[^\w-]", re.I | re.A)  # "API key" is one name
_END_OF_VALUE = re.compile(r"""[\s"'`\\<]|&[\w.-]{1,40}=""")
_AUTHORIZATION = re.compile(
    r"(?:Bearer|bearer|Basic|[Aa]uthorization\W{1,6}[A-Za-z]{3,8}) {1,4}([\w+/.~:-]{8,}+=*)", re.A
)
_URL_LOGIN = re.compile(
    r"""://(?P<user>[^\s/:"'`<>]{0,200}?)(?::(?P<password>(?!\d+[?#])[^\s/"'`]{1,200}))?"""
    r"""@(?P<host>[\w.\[\]${}-]{1,200})""",
    re.A,
)
_CURL_LOGIN = re.compile(
    r"""curl\b[^\n|;]{0,200}?[ ](?:-u|--user)[ =]["']?(?P<user>[^\s:"']{0,100}+):"""
    r"""(?P<password>[^\s"'`]{1,200}+)(?P<host>)"""
)
_LOGIN_FILES = re.compile(
    r"\.env(\.(local|dev|development|prod|production|staging|bak|backup|old))*"
    r"|auth\.json|\.?credentials\.json|\.git-credentials|\.netrc|id_(rsa|dsa|ecdsa|ed25519)",
    re.I,
)
_HIDDEN = "[secret]"
_PER_FILE = 20
_TRACED = 50  # secrets whose copies are hidden too; each costs a pass over the text


def is_credentials_file(path: str) -> bool:
    """Whether a file's very name says that it is private."""
    return _LOGIN_FILES.fullmatch(posixpath.basename(path)) is not None


def scan(files: FileSet) -> list[Finding]:
    findings = []
    for path, file in files.items():
        if is_credentials_file(path):
            message = f"{quoted(path)} is a file of logins or keys. Keep it out of the package."
            findings.append(error("secret", message, path))
            continue
        if redact(path) != path:
            findings.append(error("secret", "This file's name holds a key. Rename it.", path))
        # Without its zero bytes, UTF-16 reads as ASCII does.
        text = file.text.replace("\0", "")
        lines: dict[int, str] = {}
        for what, start, _ in islice(_secrets(text), _PER_FILE):
            lines.setdefault(text.count("\n", 0, start) + 1, what)
        for line, what in lines.items():
            message = (
                f"This line holds what looks like {what}. Remove it, and revoke it if it is real."
            )
            findings.append(error("secret", message, path, line))
    return findings


def redact(text: str) -> str:
    """The text without its secrets, even those cut short. Lines keep their numbers."""
    pieces: list[str] = []
    position = 0
    for _, start, end in sorted(_secrets(text), key=lambda found: found[1]):
        if start >= position:
            pieces += text[position:start], _HIDDEN, "\n" * text.count("\n", start, end)
        position = max(position, end)
    text = "".join((*pieces, text[position:]))
    return re.sub(_CUT_SHORT, _HIDDEN, text) if "…" in text else text


def redact_files(files: FileSet) -> FileSet:
    """Redact before analysis, which copies constants to places where a scan would miss them."""
    texts = {path: file.text for path, file in files.items()}
    found = {path: [text[a:b] for _, a, b in _secrets(text)] for path, text in texts.items()}
    # A short password may also be an ordinary word of the code.
    traced = dict.fromkeys(s for some in found.values() for s in some if len(s) >= 8)
    redacted = {}
    for path, text in texts.items():
        clean = redact(text) if found[path] else text
        for secret in islice(traced, _TRACED):
            clean = clean.replace(secret, _HIDDEN + "\n" * secret.count("\n"))
        if clean != text:
            redacted[path] = replace(files[path], content=clean.encode())
    return files | redacted


def _secrets(text: str) -> Iterator[_Found]:
    yield from _prefixed(text)
    for match in _PRIVATE_KEY.finditer(text):
        yield "a private key", *match.span()
    yield from _logins(text)
    for match in _AUTHORIZATION.finditer(text):
        if is_authorization(match[1]):
            yield "a token", *match.span(1)
    yield from _assigned(text)


def _prefixed(text: str) -> Iterator[_Found]:
    for word in _LONG_WORD.finditer(text):
        position, starts = word.start(), re.compile(_STARTS)
        while start := starts.search(text, position, word.end()):
            match = re.compile(_KEY, re.A).match(text, start.start())
            position = match.end() if match else start.start() + 1
            if match and match.lastindex and not is_placeholder(match[match.lastindex]):
                yield PREFIXES[match.lastindex - 1][0], *match.span()


def _logins(text: str) -> Iterator[_Found]:
    for match in chain(_URL_LOGIN.finditer(text), _CURL_LOGIN.finditer(text)):
        user, password, host = match.group("user", "password", "host")
        if password and is_password(password, user, host):
            yield "a password", *match.span("password")
        # A token may stand in for the user. Sentry's is meant to be public.
        if len(user) >= 32 and is_random(user) and "sentry" not in host:
            yield "a token", *match.span("user")


def _assigned(text: str) -> Iterator[_Found]:
    position = 0
    while match := _ASSIGNMENT.search(text, position):
        position = match.end()
        before = text[max(match.start() - 60, 0) : match.start()]
        name = _NOT_IN_NAME.split(before)[-1] + text[match.start() : match.start("link")]
        value = _END_OF_VALUE.split(match["value"])[0]
        if _assigns(name, match["link"]) and is_secret(name, value):
            end = _END_OF_VALUE.search(text, position)
            position = end.start() if end else len(text)
            yield "a key or password", match.end(), position


def _assigns(name: str, link: str) -> bool:
    """After an ordinary word, a space or a comma is prose. After `ENV NAME` or a flag it is not."""
    if link.strip(", \t\r\n`("):
        return True
    return bool(link) and "\n" not in link and (name.isupper() or name[0] == "-" or "_" in name)
