import pytest

from marketplace.core.base import changelog
from marketplace.core.base.changelog import Entry, entries_between, entry_for


@pytest.mark.parametrize(
    "heading",
    [
        "## {}",
        "# v{}",
        "## [{}] - 2026-03-01",
        "## {} (2026-03-01)",
        "## {}-2026-03-01",
        "### [{}](https://example.com/compare/v0.9.0...v3.0.0) (2026-03-01)",
        "## Version {}:",
        "## **{}**",
        "## 2026-03-01, release {}.",
        "## @acme/demo@{}",
        '## <a name="9.9.9"></a> {} ##',
        "{} / 2026-03-01\n==========",
        "v{}\n------",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_common_style_of_heading_starts_an_entry(heading, newline):
    text = f"# Changes\n\n{heading.format('1.1.0')}\n\n- New\n\n{heading.format('1.0.0')}\n- Old\n"

    found = entries_between(text.replace("\n", newline), "0.0.0", "9.9.9")

    assert found == [Entry("1.1.0", "- New"), Entry("1.0.0", "- Old")]


def test_an_update_brings_the_entries_above_the_old_version_up_to_the_new():
    numbers = ["1.0.0", "1.2", "1.10.0-rc.1", "1.10.0", "2.0.0"]
    text = "".join(f"## {number}\nAbout {number}\n" for number in numbers) + "## 1.3.0\n\n"

    found = entries_between(text, "1.0.0", "1.10.0+build")

    assert [entry.version for entry in found] == ["1.10.0", "1.10.0-rc.1", "1.2.0"]
    assert entries_between(text, "2.0.0", "1.0.0") == []
    assert entry_for(text, "1.3.0") is None


@pytest.mark.parametrize(
    "body",
    [
        "### Upgrading from 1.0.0\n\nRebuild.",
        "## Bug fixes\n\n- One",
        "```sh\n# 1.0.0\n[a]: b\n```\n\nAfter.",
        "````\n```\n## 1.0.0\n````",
        "- Needs 1.0.0\n---\nMore.",
        "Fixed\n-----\n- One",
    ],
)
def test_an_entry_keeps_what_only_looks_like_its_end(body):
    text = f"## 2.0.0\n\n{body}\n\n## Unreleased\n\nSoon.\n\n## 1.0.0\nFirst.\n# Credits\nAll."

    assert entries_between(text, "0.1.0", "2.0.0") == [
        Entry("2.0.0", body),
        Entry("1.0.0", "First."),
    ]


def test_an_entry_takes_the_link_definitions_that_it_uses():
    text = "## [2.0.0]\nSee [Docs].\n## [1.0.0]\nFirst.\n\n[docs]: /a\n[2.0.0]: /b\n"

    assert entry_for(text, "2.0.0").text == "See [Docs].\n\n[docs]: /a"
    assert entry_for(text, "1.0.0").text == "First."


def test_entries_are_bounded_and_hold_no_terminal_escapes():
    text = "".join(f"## 1.{n}.0\n\x1b[2J\n" for n in range(500)) + "## 2.0.0\n" + "[" * 900_000

    newest, second, *rest = entries_between(text, "0.0.0", "2.0.0")

    assert newest.text == "[" * changelog.ENTRY_CHARACTERS + "…"
    assert second.version == "1.499.0" and "\x1b" not in second.text
    assert len(rest) == changelog.ENTRIES_SHOWN - 2


def test_the_changelog_beside_the_code_comes_before_the_root_s():
    paths = ["CHANGELOG.md", ".sandcastle/docs/CHANGELOG.md", ".sandcastle/Changelog.md"]

    assert changelog.path_among(paths) == ".sandcastle/Changelog.md"
    assert changelog.path_among(paths[:2]) == "CHANGELOG.md"
    assert changelog.path_among(paths[1:2]) is None
