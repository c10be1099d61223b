"""Telling a secret from a placeholder, a checksum, an identifier or a local default."""

import base64
import re
from itertools import pairwise

_PLACEHOLDER = re.compile(
    r"example|placeholder|redacted|change[-_]?(?:me|this)|replace|dummy|sample|your[-_]|[-_]here"
    r"|(?<![a-z])fake|not[-_]?(?:a[-_]?)?real|x{6}|0{12}|\*{3}|\.{3}|…"
    # The tokens of jwt.io's demonstration and of Supabase's local stack.
    r"|eyJzdWIiOiIxMjM0NTY3ODkw|eyJpc3MiOiJzdXBhYmFzZS1kZW1v",
    re.I,
)
_REFERENCE = re.compile(r"^[$%<{\[(]|\$[{(]|\{\{|#\{|^[A-Z_]+$")
_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# It can be pronounced: it has a vowel, and none of the letter pairs that words lack.
_WORD = re.compile(
    r"(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiou][xz]|[^aeioubdn]j"
    r"|[^aeiouns]q|[fghkpw][bfgkv](?<!ff)(?<!gg)|uu|ii|yy|[iuy]w))[a-z]{3,}",
    re.I,
)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4})", re.I)
_COMMIT_OR_SHA256 = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Checksums, addresses, paths, and keys that are made to be published.
_PUBLIC_VALUE = re.compile(
    r"(?:sha\d+|md5)[:=-]|.*@sha256:|\w+://|[~.]{1,2}/|/[a-z]{3,}/|pk_(?:live|test)_|phc_|age1"
    r"|sb_publishable_|.*\.(?:json|pem|key|txt|md|gpg|asc|[cm]?[jt]s)$"
)
_SECRET_WORD = re.compile(
    r"\w*(?:token|secret|passw(?:or)?d|passphrase|credential)s?"
    r"|(?:\w*(?:api|access|secret|private|auth|app|master|license))?keys?"
    r"|pass|pwd|pat|auth|authorization"
)
_PASSWORD_WORD = re.compile(r"pass|pwd", re.I)
# Anywhere in a name, or after its secret word, these say that the value is something else.
_PUBLIC_WORD = re.compile(r"public|pub|publishable|anon|checksum|digest|fingerprint|sha|integrity")
_SUFFIX_WORD = re.compile(
    r"ids?|hash|md|url|uri|path|file|dir|name|prefix|pattern|regex|re|chars|alphabet|address"
    r"|commit|rev|ref|version|arn|model|image"
)
_OTHER_KEYS = re.compile(
    r"cache|gpg|pgp|recv|apt|idempotency|sort|partition|primary|foreign|storage|object|site|host"
    r"|issue|row|lock|dedupe?|query|restore"
)
_DEFAULT_PASSWORD = re.compile(
    r"(?:(?:my|dev|local|test|db|app|super|top|some|the|your|user|admin|root|guest|postgres(?:ql)?"
    r"|mysql|redis|mongo|minio|p[a@]ss(?:w[o0]r?d)?|pwd?|secret|token|key|api|access|oauth|basic"
    r"|foo|bar|p|x+|\*+)[-_]?){1,5}+\d{0,6}!?",
    re.I,
)
_LOCAL_HOST = re.compile(
    r"(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[|host\.(?:docker|containers)\.internal"
    r"|db|database|postgres|mysql|mariadb|redis|mongo(?:db)?|rabbitmq|minio"
)


def is_placeholder(value: str) -> bool:
    if len(set(value)) < 8 or _PLACEHOLDER.search(value):
        return True
    in_order = sum(ord(b) - ord(a) == 1 for a, b in pairwise(value))  # as in abcdef123456
    return in_order > 0.6 * len(value)


def is_random(value: str) -> bool:
    """Whether a machine drew it. People build their names of words, with separators between."""
    value = value[:200]
    if not value.isascii() or value.startswith("$") or is_placeholder(value):
        return False
    if _HEX.fullmatch(value):
        return True
    if value.isalpha() and _SECRET_WORD.fullmatch(value.lower()):
        return False
    parts = re.split(r"[-_./:=]+", value)
    longest = max(parts, key=len)
    is_unbroken = len(longest) >= 16 or len(parts) <= 1 + len(value) // 10
    return is_unbroken and (_is_wordless(value) or (len(longest) >= 20 and _is_wordless(longest)))


def is_secret(name: str, value: str) -> bool:
    """Whether a value, given this name, is a key, token or password."""
    words = [piece.lower() for piece in _PIECES.findall(name)]
    at = max((i for i, word in enumerate(words) if _SECRET_WORD.fullmatch(word)), default=None)
    if at is None or len(value) < (12 if _PASSWORD_WORD.search(words[at]) else 16):
        return False
    is_public = (
        any(map(_PUBLIC_WORD.fullmatch, words))
        or any(map(_SUFFIX_WORD.fullmatch, words[at + 1 :]))
        or (at > 0 and words[at] in ("key", "keys") and _OTHER_KEYS.fullmatch(words[at - 1]))
        or (name == "key" and _COMMIT_OR_SHA256.fullmatch(value))
        or _PUBLIC_VALUE.match(value)
    )
    return not is_public and is_random(value)


def is_password(password: str, user: str, host: str) -> bool:
    """Whether the password of a login is worth keeping, however weak."""
    if password == user or _REFERENCE.search(password) or _PLACEHOLDER.search(password):
        return False
    if _LOCAL_HOST.fullmatch(host):
        return len(password) >= 12 and is_random(password)
    return not _DEFAULT_PASSWORD.fullmatch(password)


def is_authorization(value: str) -> bool:
    """Whether what follows `Bearer` or `Basic` is a token, or an encoded login."""
    try:
        user, colon, password = base64.b64decode(value, validate=True).decode().partition(":")
    except ValueError:
        colon = ""
    if colon and password and (user + password).isprintable():
        return is_password(password, user, "")
    return len(value) >= 16 and is_random(value)


def _is_wordless(value: str) -> bool:
    pieces = _PIECES.findall(value)
    letters = sum(len(piece) for piece in pieces if not piece.isdigit())
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    # Digits count for less, since dates and versions are full of them.
    numbers = sum(map(str.isdigit, pieces))
    return letters > 0 and in_words < 0.65 * (letters + numbers)
