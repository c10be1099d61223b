import subprocess
import sys

import pytest

from marketplace import resources
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.check import check_folder, check_upload
from tests.builders import workflow_files, write_folder
from tests.deck_builders import deck_files

SCRIPT = "#!/usr/bin/env -S jennifer run\n"
NET = "# pragma-jennifer-capability: net\n"
TINY = {"jennifer-tiny": ">=0.25.0"}


def errors(files):
    with pytest.raises(InvalidPackage) as raised:
        check_upload(files)
    return [(f.code, f.file, f.line) for f in raised.value.findings if f.severity == "error"]


def test_a_deck_publishes_its_own_files_and_vendors_only_its_modules(tmp_path):
    published = ["README.md", "LICENSE", "src/sub/x.j", "src/tool_test.j", "template/main.j"]
    others = ["notes.txt", ".env", "src/.env", "src/out.log", "vendor/a/b/b.j"]
    texts = dict.fromkeys(published + others, "x") | {".gitignore": "*.log"}
    package = {"keywords": ["Net-Tools", "c++", "net-tools"]}
    write_folder(tmp_path, deck_files("@Acme/Tool", package=package, files=texts))

    deck = check_folder(tmp_path)

    assert (deck.kind, deck.namespace, deck.slug) == ("deck", "acme", "tool")
    assert set(deck.files) == {"deck.toml", "src/tool.j", *published}
    assert deck.installed_paths == {"src/tool.j", "src/sub/x.j"}
    assert deck.tags == ("net-tools",)
    assert [f.code for f in deck.warnings] == ["keyword-dropped", "private-file"]
    assert not deck.runs_on_host
    assert check_upload(deck.files).files == deck.files


def test_an_app_keeps_its_whole_tree():
    texts = {"bin/tool": SCRIPT, "assets/a.css": "", ".github/ci.yml": "", "vendor/a/b/b.j": ""}
    deck = check_upload(deck_files(package={"bin": "bin/tool"}, files=texts))
    assert set(deck.files) == {"deck.toml", "src/tool.j", "bin/tool", "assets/a.css"}
    assert [f.code for f in deck.warnings] == ["command-not-vendored"]
    assert deck.runs_on_host


def test_exec_runs_on_the_host():
    assert check_upload(deck_files(package={"capabilities": ["exec"]})).runs_on_host
    assert not check_upload(deck_files(package={"capabilities": ["net"]})).runs_on_host


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"name": "tool"}, "invalid-deck-name"),
        ({"version": "v1.0.0"}, "invalid-version"),
        ({"version": ""}, "missing-field"),
        ({"package": {"urls": {}}}, "missing-field"),
        ({"package": {"urls": "https://a.example"}}, "wrong-type"),
        ({"package": {"urls": {"deck": "javascript:alert(1)"}}}, "invalid-url"),
        ({"package": {"license": "Beerish"}}, "invalid-license"),
        ({"package": {"description": "x" * 513}}, "too-long"),
        ({"package": {"capabilities": ["disk"]}}, "invalid-capability"),
        ({"package": {"bin": "src/run"}}, "missing-file"),
        ({"package": {"capabilities": ["net"]}, "engines": TINY}, "engine-lacks-capability"),
        ({"decks": {"@Acme/Tool": "*"}}, "self-dependency"),
        ({"decks": {f"@a/d{n}": "*" for n in range(257)}}, "too-many-items"),
        ({"sources": {"@a/b": "https://me:secret@git.example/b"}}, "invalid-source"),
        ({"files": {"src/tool.j": None, "src/Tool.j": ""}}, "missing-entrypoint"),
    ],
)
def test_the_gate_refuses(options, code):
    ((found, file, line),) = errors(deck_files(**options))
    assert (found, file) == (code, "deck.toml")
    assert line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NET, ("undeclared-capability", 1)),
        ("\ufeff#!x\r\n\r\n#pragma-jennifer-capability:sql\r\n", ("undeclared-capability", 3)),
        ("/* a /* b */\nuse io; */\n" + NET, ("undeclared-capability", 3)),
        ("# pragma-jennifer-capability: net # why\n", ("invalid-pragma", 1)),
        ("# pragma-jennifer-capability net\n", ("invalid-pragma", 1)),
        ("# pragma-jennifer-version: ^0.25\n", ("invalid-pragma", 1)),
        ("# pragma-jennifer-version: >=0.25.0\n" * 2, ("invalid-pragma", 2)),
        ("use io;\nuse term as t;", ("engine-lacks-library", 2)),
    ],
)
def test_code_is_held_to_the_manifest(text, expected):
    code, line = expected
    assert errors(deck_files(files={"src/a/b.j": text}, engines=TINY)) == [
        (code, "src/a/b.j", line)
    ]


@pytest.mark.parametrize(
    "text", ["use io;\n" + NET, f"/*\n{NET}*/", "# use term;\ndef s as string init 'use gpio;';"]
)
def test_only_real_pragmas_and_uses_count(text):
    assert check_upload(deck_files(files={"src/tool.j": text}, engines=TINY)).warnings == ()


def test_capabilities_may_list_more_than_the_pragmas_name():
    files = deck_files(package={"capabilities": ["net", "sql"]}, files={"src/tool.j": NET})
    assert check_upload(files).warnings == ()


def test_a_secret_is_refused():
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    files = deck_files(files={"src/tool.j": f'\ndef const KEY as string init "{token}";'})
    assert errors(files) == [("secret", "src/tool.j", 2)]


def test_a_link_in_src_is_refused(tmp_path):
    write_folder(tmp_path, deck_files())
    (tmp_path / "src/other.j").symlink_to("../deck.toml")
    with pytest.raises(InvalidPackage, match="not-a-regular-file"):
        check_folder(tmp_path)


def test_the_kind_must_be_plain():
    assert errors(deck_files() | workflow_files())[0][0] == "several-manifests"
    assert errors(deck_files() | {"deck.json": File(b"{}")})[0][0] == "several-manifests"
    with pytest.raises(InvalidPackage, match=r"Rename it to deck\.toml"):
        check_upload({"Deck.toml": File(b"")})


def test_checking_a_deck_loads_no_workflow_or_yaml_code():
    script = (
        "import sys, pathlib, marketplace.core.check as c;"
        "c.check_folder(pathlib.Path(sys.argv[1]));"
        "assert not {'pydantic', 'ruamel.yaml', 'tree_sitter'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, resources.EXAMPLES / "decks/probe"], check=True)
