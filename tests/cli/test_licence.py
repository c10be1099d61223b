"""The licence that `init` drafts, and that `validate` holds a manifest to."""

import json
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from typer.testing import CliRunner

from marketplace.cli import deck, init
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.check import check_folder, check_upload
from tests.builders import workflow_files, write_folder
from tests.core.workflows.analysis.programs import files_of
from tests.deck_builders import deck_files

RESERVED = "LicenseRef-All-Rights-Reserved"
MIT = (Path(__file__).parents[2] / "LICENSE").read_text()
BSD = distribution("django").read_text("licenses/LICENSE")
APACHE = distribution("packaging").read_text("licenses/LICENSE.APACHE")
LGPL = distribution("psycopg").read_text("licenses/LICENSE.txt")
GPL = "GNU GENERAL PUBLIC LICENSE\n   Version 3, 29 June 2007\n"
RIDER = '"Commons Clause" License Condition v1.0\n\nYou get no right to sell it.\n\n'
OWN = "Do as you like with it, on Tuesdays."


def npm(licence, **fields):
    return {"package.json": json.dumps({"license": licence, **fields})}


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def drafted(folder, *options):
    write_folder(folder, files_of('await sc.run({ ...base, name: "writer" });'))
    write(folder, {"app.ts": ""})
    CliRunner().invoke(init.app, [str(folder), *options], catch_exceptions=False)
    package = check_folder(folder)
    shipped = {path: file.content.decode() for path, file in package.files.items()}
    own = ("workflow.json", ".sandcastle/main.ts", ".sandcastle/README.md")
    return package.license, {Path(p).name: text for p, text in shipped.items() if p not in own}


@pytest.mark.parametrize(
    ("licences", "metadata", "expected"),
    [
        ({}, {}, RESERVED),
        ({}, npm("UNLICENSED"), RESERVED),
        ({}, npm("ISC", author=""), RESERVED),
        ({}, npm("ISC"), "ISC"),
        ({}, npm("(MIT OR CC0-1.0)"), "MIT OR CC0-1.0"),
        ({}, {"Cargo.toml": '[package]\nlicense = "MIT/Apache-2.0"'}, "MIT OR Apache-2.0"),
        ({}, {"pyproject.toml": '[project]\nlicense = {text = "0BSD"}'}, "0BSD"),
        ({}, {"package.json": "{"}, RESERVED),
        ({"licence.md": "\ufeff" + MIT.replace("\n", "\r\n")}, {}, "MIT"),
        ({"License.rst": BSD}, npm("ISC"), "BSD-3-Clause"),
        ({"COPYING": GPL}, npm("MIT"), "GPL-3.0-only"),
        ({"COPYING": GPL}, npm("GPL-3.0-or-later"), "GPL-3.0-or-later"),
        ({"COPYING": GPL.replace("GNU", "GNU AFFERO")}, {}, "AGPL-3.0-only"),
        ({"COPYING": GPL, "COPYING.LESSER": LGPL}, {}, "LGPL-3.0-only"),
        ({"LICENSE-APACHE": APACHE, "LICENSE-MIT": MIT}, {}, "MIT OR Apache-2.0"),
        ({"LICENSE": f"{MIT}\nThe parser:\n\n{APACHE}"}, {}, "MIT AND Apache-2.0"),
        ({"LICENSE": RIDER + APACHE}, npm("Apache-2.0"), RESERVED),
        ({"LICENSE": MIT.replace("Permission", "No commercial use.\n\nPermission")}, {}, RESERVED),
        ({"LICENSE": MIT.replace("and/or sell", "but never sell")}, npm("MIT"), RESERVED),
        ({"LICENSE": MIT + "\nYou must send me a postcard."}, {}, RESERVED),
        ({"LICENSE": OWN}, npm("SEE LICENSE IN LICENSE"), RESERVED),
        ({"LICENSE": OWN}, npm("LicenseRef-Tuesday"), "LicenseRef-Tuesday"),
    ],
)
def test_init_drafts_the_projects_licence_and_ships_it(licences, metadata, expected, tmp_path):
    write(tmp_path, licences | metadata)

    assert drafted(tmp_path, "--yes") == (expected, licences)


def test_the_licence_at_the_top_of_the_repository_counts_and_none_above_it(tmp_path):
    write(tmp_path, {"LICENSE": GPL, "a/.git/HEAD": "", "a/LICENSE": MIT, "b/.git/HEAD": ""})

    assert drafted(tmp_path / "a/flow", "--yes") == ("MIT", {"LICENSE": MIT})
    assert drafted(tmp_path / "b", "--yes") == (RESERVED, {})


def test_in_a_terminal_it_asks_until_the_answer_is_a_licence(tmp_path, monkeypatch):
    monkeypatch.setattr("marketplace.cli.licence.has_terminal", lambda: True)
    monkeypatch.chdir(tmp_path)

    result = CliRunner().invoke(deck.app, ["init", "@acme/tool"], input="Beerish\nISC\n")

    assert "is not an SPDX licence identifier" in result.output
    assert 'license = "ISC"' in Path("deck.toml").read_text()


@pytest.mark.parametrize("suffix", ["", ".md"])
def test_the_page_explains_all_rights_reserved(suffix, publish, visit):
    publish(slug="closed", license=RESERVED)
    publish(slug="open", license="MIT")

    assert "ask the author" in visit(f"/w/acme/closed{suffix}").text
    assert "ask the author" not in visit(f"/w/acme/open{suffix}").text


def test_a_licence_that_is_given_wins_and_ships_no_other_text(tmp_path):
    write(tmp_path, {"LICENSE": GPL})

    assert drafted(tmp_path, "--yes", "--license", "MIT") == ("MIT", {})
    assert drafted(tmp_path, "--yes") == ("MIT", {})
    assert [w.code for w in check_folder(tmp_path).warnings] == ["license-not-published"]
    assert CliRunner().invoke(init.app, [str(tmp_path), "--license", "Beerish"]).exit_code == 2


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [({}, [], RESERVED), ({"LICENSE": BSD}, [], "BSD-3-Clause"), ({}, ["--license", "ISC"], "ISC")],
)
def test_deck_init_drafts_the_licence_too(texts, options, expected, tmp_path, monkeypatch):
    write(tmp_path, texts | {".git/HEAD": "", "tool/.keep": ""})
    monkeypatch.chdir(tmp_path / "tool")

    CliRunner().invoke(deck.app, ["init", "@acme/tool", *options], catch_exceptions=False)

    assert tomllib.loads(Path("deck.toml").read_text())["package"]["license"] == expected
    assert {path.name: path.read_text() for path in Path().glob("LIC*")} == texts


@pytest.mark.parametrize("kind", ["workflow", "deck"])
@pytest.mark.parametrize(
    ("licence", "text", "is_refused"),
    [
        ("MIT", GPL, True),
        ("GPL-3.0-only", LGPL, True),
        ("GPL-2.0-only", GPL, True),
        (RESERVED, MIT, True),
        ("Apache-2.0", RIDER + APACHE, True),
        ("MIT", "Copyright Acme. All rights reserved.", True),
        ("GPL-3.0-or-later", "SPDX-License-Identifier: GPL-3.0-only", True),
        ("GPL-3.0-or-later", GPL, False),
        ("mit OR Apache-2.0", MIT, False),
        ("BSD-3-Clause", BSD, False),
        ("LicenseRef-Acme", RIDER + APACHE, False),
        ("MIT", MIT + "\nYou may not use the Acme logo.", False),
        ("MIT", OWN, False),
        ("MIT", "", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_manifest_may_not_contradict_its_licence_file(kind, licence, text, is_refused):
    if kind == "deck":
        files = deck_files(package={"license": licence}, files={"LICENSE": text})
    else:
        files = workflow_files({".sandcastle/LICENSE": text}, license=licence)

    if is_refused:
        with pytest.raises(InvalidPackage) as raised:
            check_upload(files)
        assert [f.code for f in raised.value.findings if f.severity == "error"] == [
            "license-mismatch"
        ]
    else:
        assert check_upload(files).license == licence
