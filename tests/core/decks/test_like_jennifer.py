"""Where Jennifer, jvc or git decides what is right."""

import io
import subprocess

import pytest

from marketplace.core.base.archives import unpack
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.decks.editing.json_yaml import edit
from marketplace.core.decks.formats import read_document
from marketplace.core.decks.names import import_line
from marketplace.core.decks.pragmas import read_pragmas
from marketplace.install.decks.fetch import commit_files
from tests.builders import write_folder
from tests.services.programs import require


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("@acme/report", 'import "@acme/report/";'),
        ("@list/listing", 'import "@list/listing/";'),
        ("@acme/list", 'import "@acme/list/" as listDeck;'),
        ("@Acme/JSON", 'import "@acme/json/" as jsonDeck;'),
        ("@acme/match", 'import "@acme/match/" as matchDeck;'),
    ],
)
def test_a_keyword_or_a_librarys_name_is_imported_under_another(name, line):
    assert import_line(name) == line


def test_a_version_pragma_is_read_as_jennifer_reads_it():
    loads = [">=0.25.0", ">= 0.25.0", ">=\t0.25.0 ", ">=0.25.0-dev", ">=0.25.0 <0.27.0"]
    fails = ["0.25.0", "^0.25.0", ">=0.25", "> =0.25.0", ">=v0.25.0", ">=0.27.0 <0.25.0"]
    refused = [
        v for v in loads + fails if read_pragmas("a.j", f"# pragma-jennifer-version: {v}")[1]
    ]
    assert refused == fails


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a:\tb\n", "b"),
        ("a\t: b\t# why\n", "b"),
        ('a: "b"\t\n\t\n\t# why\n', "b"),
        ("a:\n  -\tb\n", ["b"]),
        ("a: [\n\tb,\tc]\n", ["b", "c"]),
        ("a: b\tc\n", "b\tc"),
        ("a:\t'b\tc'\n", "b\tc"),
        ("a: |\n  \tb\n", "\tb\n"),
    ],
)
def test_yaml_allows_a_tab_but_to_indent(text, value):
    assert read_document("deck.yaml", text.encode()).value == {"a": value}
    edited = edit("deck.yaml", text, "decks", "@a/b", "^1")
    assert edited.startswith(text.rstrip())
    assert read_document("deck.yaml", edited.encode()).get("decks") == {"@a/b": "^1"}


def test_a_tab_that_indents_is_named():
    with pytest.raises(InvalidPackage, match=r"deck\.yaml:2.*indented with a tab"):
        read_document("deck.yaml", b"a:\n\tb: c\n")


def test_a_git_deck_holds_what_git_archive_gives(tmp_path):
    names = "a.j b.j c.bat d.bat docs/a.j dev/a.j dev/keep.j deep/dev deep/a.j deep/x.md x.md"
    files = {f"src/{name}": "one\ntwo\n" for name in names.split()} | {
        "deck.toml": "",
        "b.j": "",
        ".gitattributes": (
            "/b.j export-ignore\r\n*.md export-ignore\ndev/ export-ignore\n[ export-ignore\n"
            "src/docs/** export-ignore\nkeep.j -export-ignore\n*.bat eol=crlf\nd.bat binary\n"
        ),
        "src/deep/.gitattributes": "x.md !export-ignore\n/a.j export-ignore\n",
    }
    write_folder(tmp_path, {path: File(text.encode()) for path, text in files.items()})

    def git(*arguments):
        command = [require("git"), "-c", "user.name=A", "-c", "user.email=a@a.test", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout

    for command in (["init"], ["add", "."], ["commit", "-m", "a"]):
        git(*command)
    archived = unpack(io.BytesIO(git("archive", "--format=tgz", "HEAD")))
    assert "src/deep/x.md" in archived
    assert "src/x.md" not in archived
    assert commit_files(str(tmp_path), "HEAD", whole=True) == archived
    vendored = {p: file for p, file in archived.items() if p.startswith(("src/", "deck.toml"))}
    assert commit_files(str(tmp_path), "HEAD", whole=False) == vendored
