import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marketplace.core.base.paths import check_paths, collision_key, path_problem


def test_ordinary_names_are_safe_together():
    paths = ["a b/[id].ts", ".gitignore", "auxiliary.md", "com10", "a..b", "翻訳.md", "a" * 240]
    assert check_paths([*paths, "a b/c", "cafe.md", "café.md"]) == []


@pytest.mark.parametrize(
    ("cause", "paths"),
    [
        ("absolute", ["/a", "C:a", "c:/a"]),
        ('".."', ["..", "a/../b"]),
        ("empty", ["", "a//b", "a/", "./a"]),
        ("backslash", ["a\\b"]),
        ("control", ["a\0", "a\n", "a\t", "a\x1b", "a\u202e", "\udc80"]),
        ("git's own", [".git/config", "a/.GIT/b", ".g\u200cit/a", "GIT~1/a"]),
        ("Windows forbids", ["ab:c", "a?", "a*", "a|b", "<a>", 'a"']),
        ("Windows drops", ["a.", "a /b"]),
        ("reserves", ["aux.md", "a/NUL", "con/a", "Com1.tar.gz", "lpt¹", "prn .txt", "CONIN$"]),
        ("240 characters", ["a" * 241]),
        ("255 bytes", ["翻" * 86]),
    ],
)
def test_an_unsafe_path_is_told_why(cause, paths):
    for path in paths:
        assert cause in path_problem(path), path


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["Plan.md", "plan.md"], "letter case"),
        (["Docs/a", "docs/b"], "letter case"),
        (["caf\xe9", "cafe\u0301"], "Unicode form"),
        (["ab", "a\u200db"], "Unicode form"),
        (["a", "a/b"], "a file and a folder"),
        (["A/b", "a"], "a file and a folder"),
    ],
)
def test_collisions(paths, cause):
    [finding] = check_paths(paths)
    assert finding.code == "path-collision"
    assert cause in finding.message


@given(st.text())
def test_case_and_unicode_form_never_tell_two_names_apart(name):
    spellings = [
        name.upper(),
        name.lower(),
        *(unicodedata.normalize(f, name) for f in ("NFC", "NFD")),
    ]
    assert set(map(collision_key, spellings)) == {collision_key(name)}
