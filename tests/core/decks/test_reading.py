import io
import json
import tomllib

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.reading import load_manifest, parse_manifest
from tests.deck_builders import deck_manifest

FORMATS = ("deck.toml", "deck.yaml", "deck.json")


def written(file, data):
    if file == "deck.yaml":
        YAML().dump(data, stream := io.StringIO())
        return stream.getvalue()
    return tomlkit.dumps(data) if file == "deck.toml" else json.dumps(data, indent=2)


def read(file, text):
    return parse_manifest(file, text.encode())


def fault(file, text):
    with pytest.raises(InvalidPackage) as raised:
        read(file, text)
    (finding,) = raised.value.findings
    assert finding.file == file
    return finding


@pytest.mark.parametrize("file", FORMATS)
def test_every_format_reads_the_same_however_it_was_saved(file):
    data = deck_manifest(
        "@Acme/Tool",
        package={"keywords": ["no", "404"], "bin": "src/tool", "bin-dir": ""},
        engines={"Jennifer": ">=0.25.0 <0.27.0"},
        decks={"@Acme/Lib": "^1.10"},
        dev_decks={"@acme/kit": "*"},
        sources={"@ACME/lib": "../lib"},
        registries={"@Acme/*": "https://r.example", "*": "http://localhost:8000/decks"},
        provides={"tool": 1},
    )
    text = written(file, data)
    manifest = read(file, text)
    assert manifest == read("deck.json", json.dumps(data))
    assert manifest == read(file, "\ufeff" + text.replace("\n", "\r\n"))
    assert manifest == read("deck.json", json.dumps(manifest.to_json()))
    assert (manifest.name, manifest.bin_dir) == ("@acme/tool", "bin")
    assert manifest.decks == {"@acme/lib": "^1.10"}
    assert list(manifest.engines) == ["Jennifer"]
    assert read(file, "") == Manifest()


def test_real_manifests_read_the_same_in_every_format(deck_samples):
    paths = list(deck_samples.glob("real-decks/*/deck.toml"))
    assert paths
    for path in paths:
        data, manifest = tomllib.loads(path.read_text()), load_manifest(path.parent)
        assert manifest.urls == data["package"]["urls"]
        assert all(read(file, written(file, data)) == manifest for file in FORMATS)


def test_package_fields_fall_back_to_the_top_level_one_by_one():
    manifest = read("deck.toml", 'name = "top"\nversion = "2.0.0"\n[package]\nname = "app"')
    assert (manifest.name, manifest.version) == ("app", "2.0.0")
    text = '{"urls": {"deck": "https://a.example"}, "package": {"name": "app"}}'
    assert read("deck.json", text).urls == {"deck": "https://a.example"}


@pytest.mark.parametrize("file", FORMATS)
@pytest.mark.parametrize(
    ("data", "code", "on_line", "says"),
    [
        ({"decks": {"@a/b": "*", "http": "*"}}, "invalid-deck-name", "http", "[engines]"),
        ({"dev-decks": {"ansi": "*"}}, "invalid-deck-name", "ansi", "[engines]"),
        ({"conflicts": {"ansi": "*"}}, "invalid-deck-name", "ansi", "[engines]"),
        ({"decks": {"@a-b/c": "*", "@a/b-c": "*"}}, "invalid-deck-name", "@a/b-c", "namespace"),
        ({"decks": {"@a/b": "^2.0.0-rc.1"}}, "invalid-constraint", "@a/b", "prerelease"),
        ({"decks": {"@a/b": "*", "@A/B": "*"}}, "duplicate-key", "@A/B", '"@a/b" and "@A/B"'),
        ({"engines": {"jennifer": "*", "Jennifer": "*"}}, "duplicate-key", "Jennifer", "both"),
        ({"conflicts": {"@a/b": ""}}, "invalid-constraint", "@a/b", "is empty"),
        ({"dev-decks": {"@a/b": "^1 || ^2"}}, "invalid-constraint", "@a/b", "compound"),
        ({"engines": {"jennifer": ">=2.0.0 <1.0.0"}}, "invalid-engine-range", "jennifer", "range"),
        ({"sources": {"@a/b": "ext::sh"}}, "invalid-source", "ext::", "helper"),
        ({"registries": {"@a/b": "https://r.example"}}, "invalid-scope", "@a/b", "@scope/*"),
        ({"registries": {"*": "ftp://r.example"}}, "invalid-url", "ftp", "http"),
        ({"package": {"name": "a", "version": 1.5}}, "wrong-type", "1.5", "in quotes"),
        ({"package": {"name": "a", "bin": ["a"]}}, "wrong-type", "bin", "one string"),
        ({"package": {"name": "a", "bin-dir": "./bin"}}, "unsafe-path", "./bin", "./"),
        ({"package": {"authors": ["a", 7]}}, "wrong-type", "7", "authors[1]"),
        ({"package": {"description": "a\0"}}, "invalid-character", "description", "NUL"),
    ],
)
def test_a_fault_has_its_line(file, data, code, on_line, says):
    text = written(file, {"provides": {"x": "y"}} | data)
    finding = fault(file, text)
    assert finding.code == code
    assert on_line in text.splitlines()[finding.line - 1]
    assert says in finding.message


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
LADDER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("file", "text", "code", "line"),
    [
        ("deck.toml", '[decks]\n@a/b = "*"', "invalid-toml", 2),
        ("deck.toml", 'name = "a"\n\nname = "b"\n', "duplicate-key", 3),
        (
            "deck.toml",
            'a = """\n[x]\n"""\ndecks = { "@a/b" = "*", c = "*" }',
            "invalid-deck-name",
            4,
        ),
        ("deck.toml", 'package.authors = [\n"a", # ]\n{ b = 1 },\n]', "wrong-type", 3),
        ("deck.toml", "a" + ".a" * 100_000 + " = 1", "nesting-too-deep", 1),
        ("deck.toml", "\na = " + "[" * 5_000, "nesting-too-deep", 2),
        ("deck.toml", "a = " + "{ a = " * 5_000, "nesting-too-deep", 1),
        ("deck.yaml", "decks:\n  @a/b: ^1", "invalid-yaml", 2),
        ("deck.yaml", "name: a\nname: b", "duplicate-key", 2),
        ("deck.yaml", "name: a\n---\nname: b", "invalid-yaml", 3),
        ("deck.yaml", "a: &a [*a]", "invalid-yaml", 1),
        ("deck.yaml", "- a", "wrong-type", 1),
        ("deck.yaml", "a: " + "[" * 100, "nesting-too-deep", 1),
        ("deck.yaml", LAUGHS, "file-too-large", 16),
        ("deck.yaml", LADDER, "nesting-too-deep", 32),
        ("deck.json", "null", "wrong-type", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_and_hostile_files(file, text, code, line):
    finding = fault(file, text)
    assert (finding.code, finding.line) == (code, line)


@pytest.mark.parametrize("file", ["deck.toml", "deck.yaml"])
def test_pasted_text_is_refused_by_its_cause(file):
    text = written(file, deck_manifest())
    assert "code fence" in fault(file, f"```\n{text}```").message
    assert (
        "no-break space"
        in fault(file, text.replace(' "@', '\xa0"@').replace(" '@", "\xa0'@")).message
    )


def test_yaml_shows_a_number_as_written_and_follows_merges():
    assert "cannot be 1.10." in fault("deck.yml", "version: 1.10").message
    text = 'decks: &d {"@a/b": ^1, "@a/c": ^1}\ndev-decks: {<<: *d, "@a/c": ^2}\nconflicts:\n'
    assert read("deck.yml", text).dev_decks == {"@a/b": "^1", "@a/c": "^2"}


PIECES = [
    *"[]{}=,.:\"'#\n-&*!|>?\\ %a1",
    "decks",
    "package",
    '"""',
    ": ",
    "\n  ",
    "<<",
    "\\U",
    "\0",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(FORMATS), st.lists(st.sampled_from(PIECES), max_size=14))
def test_any_text_is_read_or_refused_with_a_line(file, pieces):
    try:
        assert isinstance(read(file, "".join(pieces)), Manifest)
    except InvalidPackage as refusal:
        assert all(finding.line for finding in refusal.findings)


def test_two_manifests_are_both_named(tmp_path):
    (tmp_path / "deck.toml").touch()
    (tmp_path / "deck.yml").touch()
    with pytest.raises(InvalidPackage, match=r"deck\.toml, deck\.yml"):
        load_manifest(tmp_path)


def test_a_dev_build_skips_the_range_but_not_the_list():
    engines = {"Jennifer": ">=0.30.0"}
    assert Engine("jennifer", "0.26.0-dev+3").runs(engines)
    assert not Engine("jennifer", "0.26.0").runs(engines)
    assert not Engine("jennifer-tiny", "0.31.0-dev").runs(engines)
    assert Engine("jennifer-tiny", "0.1.0").runs({})
    assert Engine("jennifer-tiny", "0.1.0").runs(engines | {"jennifer-tiny": "*"})
