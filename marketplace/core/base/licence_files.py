"""Recognising the text of licence files, and checking a manifest's licence against it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marketplace.core.base import documents, limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding
from marketplace.core.base.json_document import Document, Location, as_object, read_metadata
from marketplace.core.base.licences import ALL_RIGHTS_RESERVED, COMMON, identifiers, licence_problem
from marketplace.core.base.source import Folder, Source
from marketplace.core.base.text import quoted

_READ_CHARACTERS = 128 * 1024  # of all the files together; the longest licences have 40,000
# A file may give only a licence's name and opening. Past these lengths it is a changed text.
_SHORT_TITLES, _LONG_TITLES = 600, 4000
_TITLES = (
    (r"(gnu )?(affero general public licen[cs]e|agpl)\W{0,3}(version |v)?3", "AGPL-3.0"),
    (r"(gnu )?(lesser general public licen[cs]e|lgpl)\W{0,3}(version |v)?3", "LGPL-3.0"),
    (r"(gnu )?(lesser general public licen[cs]e|lgpl)\W{0,3}(version |v)?2\.1", "LGPL-2.1"),
    (r"(gnu )?(general public licen[cs]e|gpl)\W{0,3}(version |v)?3", "GPL-3.0"),
    (r"(gnu )?(general public licen[cs]e|gpl)\W{0,3}(version |v)?2", "GPL-2.0"),
    (r"apache( licen[cs]e)?\W{0,3}(version |v)?2", "Apache-2.0"),
    (r"(mozilla public licen[cs]e|mpl)\W{0,3}(version |v)?2", "MPL-2.0"),
    (r"bsd[ -]3-clause(?!-)", "BSD-3-Clause"),
    (r"bsd[ -]2-clause(?!-)", "BSD-2-Clause"),
    (r"mit( licen[cs]e|\W*$)", "MIT"),
    (r"isc( licen[cs]e|\W*$)", "ISC"),
)
_BEFORE_TITLE = r"\W*+(?:[^.]{0,60}?licen[cs]ed under (?:the terms of )?)?(?:the )?"
_COPYRIGHT = re.compile(r"\W*(copyright|c\))|\s*©", re.I)
_TAG = re.compile(r"SPDX-License-Identifier:[ \t]*+([\w.+() -]{1,200})")
_RESTRICTION = re.compile(
    r"commons clause|non-?commercial\b|\bno commercial|\bnot\b[^.]{0,60}\bcommercial"
    r"|commercial (use|purposes?)[^.]{0,40}(prohibit|forbid|requires?\b)|modified version of the"
    r"|(additional|further) (conditions|restrictions)|following additional|good, not evil"
    r"|(software|code|work) (may|shall|must) not be (used|sold)"
    r"|\bnot (use|sell|resell|offer|host) (it\b|(the|this) (software|code|work))"
)
_CONDITION = re.compile(r"\b(not|no|must|only|except|prohibit\w*|forbid\w*|restrict\w*|shall)\b")
_RESERVED = re.compile(r"all rights reserved|proprietary")
_GRANT = re.compile(r"granted|permitted|licen[cs]ed under|\bfree\b|\bmay (?!not)|\bcan\b|https?:")
_CHOICE = re.compile(r"\beither\b|\bdual|your (option|choice)")
_NAMED_FILE = re.compile(r"mit|apache|bsd|isc|gpl|mpl|cc0|unlicen", re.I)
_GNU_TEXT = re.compile(r"[AL]?GPL-\d\.\d")


@dataclass(frozen=True)
class Terms:
    """What licence files say. A GNU text with no notice is `GPL-3.0`: "or later" is left open."""

    licences: tuple[str, ...] = ()
    expression: str = ""  # empty unless all of the text is accounted for
    is_restricted: bool = False  # a standard licence, with a rider that takes rights away

    def names(self, licence: str) -> bool:
        return any(_covers(own, name) for own in self.licences for name in identifiers(licence))

    def contradicts(self, licence: str) -> bool:
        if self.is_restricted:
            return all(name in COMMON or self.names(name) for name in identifiers(licence))
        if self.licences == (ALL_RIGHTS_RESERVED,):
            return all(name in COMMON for name in identifiers(licence))
        return bool(self.expression) and not self.names(licence)


def check_licence(document: Document, location: Location, files: FileSet) -> Iterator[Finding]:
    licence = document.get(*location)
    if not files or not isinstance(licence, str) or licence_problem(licence):
        return
    terms = recognise(files)
    if not terms.contradicts(licence):
        return
    names = " and ".join(map(quoted, files))
    if terms.is_restricted:
        says = f"adds restrictions to {terms.licences[0]}"
        advice = '"LicenseRef-" and a name for those terms'
    else:
        says, advice = f"is {terms.expression}", quoted(terms.expression)
    message = (
        f"The license is {quoted(licence)}, but the text of {names} {says}. "
        f"Write {advice}, or replace the file."
    )
    yield document.error("license-mismatch", message, location)


def read_licences(source: Source, folder: str) -> FileSet:
    entries = source.entries(folder)
    paths = documents.licences(source, folder)
    return {path: source.read(path) for path in paths if entries[path].size <= limits.README_BYTES}


def recognise(files: FileSet) -> Terms:
    # Without its zero bytes, UTF-16 reads as ASCII does.
    texts = {path: file.text.replace("\0", "") for path, file in files.items()}
    if sum(map(len, texts.values())) > _READ_CHARACTERS:
        return Terms()
    each = {path: _recognise(text) for path, text in texts.items() if text.strip()}
    known = {path: terms for path, terms in each.items() if terms.licences}
    licences = _distinct([name for terms in known.values() for name in terms.licences])
    if any(terms.is_restricted for terms in each.values()):
        return Terms(licences, is_restricted=True)
    # LICENSE may only point to LICENSE-MIT and LICENSE-APACHE.
    others = " ".join(_plain(texts[path]) for path in each.keys() - known.keys())
    offers_choice = bool(_CHOICE.search(others))
    if (others and not offers_choice) or not all(terms.expression for terms in known.values()):
        return Terms(licences)
    if len(known) == 1 and not others:
        return next(iter(known.values()))
    is_choice = offers_choice or all(map(_NAMED_FILE.search, known))
    return Terms(licences, _joined(licences, is_choice))


def _recognise(text: str) -> Terms:
    found, rest = _standard_texts(text)
    tag = _TAG.search(rest)
    tagged = tag[1].strip(" -") if tag and not licence_problem(tag[1].strip(" -")) else ""
    rest = _plain(_TAG.sub("", rest))
    licences = _distinct(identifiers(tagged) or found)
    if not licences:
        return _by_title(rest)
    if _RESTRICTION.search(rest):
        # Among several licences, it may be about someone else's code.
        return Terms(licences, is_restricted=len(licences) == 1)
    expression = tagged or _joined(licences, bool(_CHOICE.search(rest)))
    return Terms(licences, "" if _CONDITION.search(rest) else expression)


def _standard_texts(text: str) -> tuple[list[str], str]:
    """The licences whose whole text or notice is here, and the text that remains."""
    from licenseclassifier import identify_license  # late, since many packages have no such file

    found: list[str] = []
    rest, position = "", 0
    for match in identify_license(text, coverage_threshold=0):
        # A match starts at the copyright line above the terms, and a rider may stand between.
        start = match.start
        if _COPYRIGHT.match(text, start) and (below := text.find("\n", start, match.end) + 1):
            again = identify_license(text[below : match.end], coverage_threshold=0)
            if [terms.id for terms in again] == [match.id]:
                start = below + again[0].start
        rest += text[position:start] + "\n"
        position = match.end
        # A notice below a GNU text is the sample in its appendix.
        if _base(match.id) not in found:
            found.append(match.id)
    return found, rest + text[position:]


def _by_title(text: str) -> Terms:
    for title, licence in _TITLES:
        if re.match(_BEFORE_TITLE + title, text):
            if len(text) <= _LONG_TITLES and _RESTRICTION.search(text):
                return Terms((licence,), is_restricted=True)
            limit = _SHORT_TITLES if licence.startswith(("MIT", "ISC", "BSD")) else _LONG_TITLES
            is_plain = len(text) <= limit and not _CHOICE.search(text)
            return Terms((licence,), _joined((licence,), False)) if is_plain else Terms()
    if len(text) <= _SHORT_TITLES and _RESERVED.search(text) and not _GRANT.search(text):
        return Terms((ALL_RIGHTS_RESERVED,), ALL_RIGHTS_RESERVED)
    return Terms()


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _distinct(licences: list[str]) -> tuple[str, ...]:
    """A GNU text gives way to a notice about it, and the GPL to the LGPL, which builds on it."""
    noticed = {_base(name) for name in licences if name != _base(name)}
    kept = [name for name in dict.fromkeys(licences) if name not in noticed]
    has_lesser = any(name.startswith("LGPL") for name in kept)
    return tuple(name for name in kept if not (has_lesser and name.startswith("GPL")))


def _joined(licences: tuple[str, ...], is_choice: bool) -> str:
    """Where nothing says "or later", the author has granted only the one version."""
    names = [f"{name}-only" if _GNU_TEXT.fullmatch(name) else name for name in licences]
    names.sort(key=lambda name: COMMON.index(name) if name in COMMON else len(COMMON))
    expression = (" OR " if is_choice else " AND ").join(names)
    return "" if licence_problem(expression) else expression


def _base(licence: str) -> str:
    return re.sub(r"(?i)(-only|-or-later|\+)$", "", licence)


def _covers(own: str, claimed: str) -> bool:
    """Whether a file under the licence `own` supports a manifest that says `claimed`."""
    own, claimed = own.lower(), claimed.lower()
    if own.endswith("-only") and claimed.endswith(("-or-later", "+")):
        return False
    # SPDX gives small changes of wording their own names, such as BSD-3-Clause-Clear.
    is_variant = (own, claimed) == ("x11", "mit") or ("clause" in claimed and claimed in own)
    return is_variant or _base(own) == _base(claimed)


# Each file, and the tables in it that may have a `license`.
_METADATA = {
    "package.json": [""],
    "deno.json": [""],
    "jsr.json": [""],
    "composer.json": [""],
    "pyproject.toml": ["project", "tool.poetry"],
    "Cargo.toml": ["package", "workspace.package"],
}


@dataclass(frozen=True)
class ProjectLicence:
    licence: str  # empty where the project does not say
    reason: str  # a sentence for the author
    folder: Path  # where the files are
    files: FileSet  # by name
    terms: Terms

    def files_for(self, licence: str) -> FileSet:
        """The files to ship with a package under this licence: none, if they state another."""
        is_theirs = licence == self.licence or self.terms.names(licence) or _is_unusual(licence)
        return self.files if is_theirs and not self.terms.contradicts(licence) else {}


def find_licence(root: Path, own_folder: str = "") -> ProjectLicence:
    """The nearest statement wins, from the package's own folder up to the repository's top."""
    root = root.resolve()
    folders = [root, *root.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    stated = where = ""
    for folder in dict.fromkeys((root / own_folder, *folders[: top + 1])):
        if not stated:
            stated, where = _in_metadata(folder)
        files = read_licences(Folder(folder), "")
        if not files:
            continue
        terms = recognise(files)
        # A folder's own metadata outranks the licence of the repository around it.
        if (
            stated
            and folder not in (root / own_folder, Path(where).parent)
            and not terms.names(stated)
        ):
            break
        licence, reason = _reconcile(terms, " and ".join(files), stated, Path(where).name)
        return ProjectLicence(licence, reason, folder, files, terms)
    reason = f"{Path(where).name} says so." if stated else "The project states no licence."
    return ProjectLicence(stated, reason, root, {}, Terms())


def _reconcile(terms: Terms, files: str, stated: str, metadata: str) -> tuple[str, str]:
    """The file decides. Metadata adds what a text cannot say, such as "or later"."""
    if stated and not terms.contradicts(stated) and (terms.names(stated) or _is_unusual(stated)):
        return stated, f"{metadata} says so."
    if terms.expression:
        overruled = f", though {metadata} says {stated}" if stated else ""
        return terms.expression, f"It was recognised in {files}{overruled}."
    return "", f"The text of {files} is not that of a standard licence."


def _is_unusual(licence: str) -> bool:
    """Whether the licence is rare enough that its text might go unrecognised."""
    return not any(name in COMMON for name in identifiers(licence))


def _in_metadata(folder: Path) -> tuple[str, str]:
    for name, tables in _METADATA.items():
        data = read_metadata(folder / name)
        for table in tables:
            fields = data
            for key in filter(None, table.split(".")):
                fields = as_object(fields.get(key))
            if licence := _stated(fields):
                return licence, str(folder / name)
    return "", ""


def _stated(fields: dict[str, Any]) -> str:
    value = fields.get("license", fields.get("licenses"))
    if value == "ISC" and fields.get("author") == "":
        return ""  # as `npm init` leaves them, unasked
    options = value if isinstance(value, list) else [value]
    names = [o.get("type", o.get("text")) if isinstance(o, dict) else o for o in options]
    text = " OR ".join(name.strip() for name in names if isinstance(name, str))
    if text.lower() in ("unlicensed", "proprietary"):
        return ALL_RIGHTS_RESERVED
    text = re.sub(r"^\(([^()]*)\)$", r"\1", text).replace("/", " OR ")  # npm's and Cargo's styles
    return "" if len(text) > limits.NAME_CHARACTERS or licence_problem(text) else text
