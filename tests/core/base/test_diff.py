import random

from hypothesis import given
from hypothesis import strategies as st

from marketplace.core.base import limits
from marketplace.core.base.diff import diff_files, split_lines
from marketplace.core.base.files import File

TEXT = b"".join(b"line %d\n" % number for number in range(1, 31))


def patched(old, diff):
    """Apply hunks to the old text, checking every line number on the way."""
    before, after, at = split_lines(old), [], 0
    for hunk in diff.hunks:
        start = next((line.old_number - 1 for line in hunk.lines if line.old_number), 0)
        after += before[at:start]
        at = start
        for line in hunk.lines:
            raw = (line.text + line.ending).encode()
            if line.kind != "added":
                assert (line.old_number, raw) == (at + 1, before[at])
                at += 1
            if line.kind != "removed":
                after.append(raw)
                assert line.new_number == len(after)
    return b"".join(after + before[at:])


def test_each_kind_of_difference():
    old = {"same": File(b"s"), "gone": File(b"g"), "mode": File(b"m"), "png": File(b"\0a")}
    new = {"same": File(b"s"), "new": File(b"n"), "mode": File(b"m", True), "png": File(b"\0b")}
    old |= {"from": File(b"\0moved"), "draft": File(TEXT)}
    new |= {"to": File(b"\0moved"), "final": File(TEXT + b"more\n")}
    assert [
        (d.status, d.old_path, d.path, d.mode_changed, d.binary, d.additions, d.deletions)
        for d in diff_files(old, new)
    ] == [
        ("renamed", "draft", "final", False, False, 1, 0),
        ("removed", "gone", "gone", False, False, 0, 1),
        ("changed", "mode", "mode", True, False, 0, 0),
        ("added", "new", "new", False, False, 1, 0),
        ("changed", "png", "png", False, True, 0, 0),
        ("renamed", "from", "to", False, True, 0, 0),
    ]


def test_distant_edits_get_a_hunk_each():
    new = TEXT.replace(b"line 2\n", b"").replace(b"line 20\n", b"a\nb\n")
    [diff] = diff_files({"a": File(TEXT)}, {"a": File(new)})
    assert [hunk.header for hunk in diff.hunks] == ["@@ -1,5 +1,4 @@", "@@ -17,7 +16,8 @@"]


texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"d", TEXT])).map(b"".join)


@given(texts, texts)
def test_the_hunks_turn_the_old_text_into_the_new(old, new):
    diffs = diff_files({"a": File(old)}, {"a": File(new)})
    assert (patched(old, diffs[0]) if diffs else old) == new


def test_large_files_of_repeated_lines_are_still_right():
    chance = random.Random(1)
    old, new = (b"".join(chance.choices([b"0\n", b"1\n"], k=20_000)) for _ in range(2))
    assert patched(old, diff_files({"a": File(old)}, {"a": File(new)})[0]) == new


def test_a_file_past_the_limit_has_no_hunks():
    [diff] = diff_files({}, {"a": File(b"\n" * (limits.DIFFED_BYTES + 1))})
    assert diff.too_large and not diff.hunks
