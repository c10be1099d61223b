"""The parts of a package's URL."""

from django.urls import register_converter
from django.urls.converters import StringConverter

from marketplace.core.base import versions

PACKAGE = "<kind:kind>/<name:author>/<name:slug>"
VERSION = f"{PACKAGE}/<version:number>"
REPOSITORY = "g/<part:host>/<part:owner>/<part:name>"


class KindConverter(StringConverter):
    regex = "[wd]"

    def to_python(self, value: str) -> str:
        return {"w": "workflow", "d": "deck"}[value]

    def to_url(self, value: str) -> str:
        return value[0]


class NameConverter(StringConverter):
    regex = "[A-Za-z0-9-]{1,64}"

    def to_python(self, value: str) -> str:
        return value.lower()


class VersionConverter(StringConverter):
    regex = rf"[0-9][0-9A-Za-z.+-]{{0,{versions.MAX_CHARACTERS}}}"


class PartConverter(StringConverter):
    """Of a repository's address."""

    regex = r"[^/\x00]{1,255}"


class TextConverter(StringConverter):
    """The rest of the path, unless it has a NUL, which PostgreSQL cannot store."""

    regex = r"[^\x00]+"


register_converter(KindConverter, "kind")
register_converter(NameConverter, "name")
register_converter(VersionConverter, "version")
register_converter(PartConverter, "part")
register_converter(TextConverter, "text")
