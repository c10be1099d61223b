import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marketplace.core.base.findings import Failure
from marketplace.core.decks.editing import set_entry, table_of
from marketplace.core.decks.reading import parse_manifest

# Each with a place for a new line, and that line.
SAMPLES = {
    "deck.toml": (
        '# Mine\nunknown = 1\n\n[decks]\n"@Z/z"   = "^1"  # why\n"@a/a" = "^2"\nNEW\n'
        '# Tools\n[dev-decks]\n"@t/t" = "*"\n',
        '"@n/n" = "^3"\n',
    ),
    "deck.yaml": (
        '# Mine\nunknown: [1,   2]\n\ndecks:\n    "@Z/z":   "^1"  # why\n    "@a/a": ^2\nNEW\n'
        '# Tools\ndev-decks:\n    "@t/t": "*"\n',
        '    "@n/n": "^3"\n',
    ),
    "deck.json": (
        '{\n\t"unknown": [1.50,   "\\u00e9"],\n\t"decks": {\n\t\t"@Z/z":   "^1",\n'
        '\t\t"@a/a": "^2"NEW\n\t},\n\t"dev-decks": {"@t/t": "*"}\n}',
        ',\n\t\t"@n/n": "^3"',
    ),
}
LAYOUTS = [
    *((file, text.replace("NEW", "")) for file, (text, _) in SAMPLES.items()),
    *((file, "") for file in SAMPLES),
    ("deck.toml", 'decks = { "@a/a" = "^1" } # kept\n[package]\nname = "x"'),
    ("deck.toml", 'decks."@a/a" = "^1"\n# kept\nname = "x"\n[conflicts] # kept\n'),
    ("deck.yaml", "# kept\n"),
    ("deck.yaml", "---\ndecks: # kept\nconflicts: ~\ndescription: |\n  text\n\n# kept\n...\n"),
    ("deck.yaml", "  decks: {'@a/a': '^1', } # kept\n  dev-decks: {}\n  authors:\n  - A"),
    ("deck.yaml", 'decks: {\n  # kept\n  "@a/a": "^1",\n  # kept\n  "@b/b": "^1"\n}\n'),
    ("deck.json", '{"decks":{"@a/a":"^1","@b/b":"^1"},"conflicts":null}'),
    ("deck.json", "{}"),
]


def saved(text, windows):
    return ("\ufeff" + text.replace("\n", "\r\n") if windows else text).encode()


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("file", SAMPLES)
def test_an_edit_changes_its_own_line_and_nothing_else(file, windows):
    text, new = SAMPLES[file]
    before, after = (saved(text.replace("NEW", line), windows) for line in ("", new))
    assert set_entry(file, before, "decks", "@N/n", "^3") == after
    assert set_entry(file, after, "decks", "@n/N", None) == before
    assert set_entry(file, before, "decks", "@z/z", "^9") == before.replace(b"^1", b"^9")


def test_mixed_line_endings_stay_as_they_are():
    before = b'# a\r\n[decks]\n"@a/a" = "*"\r\n\n[engines]\n'
    after = b'# a\r\n[decks]\n"@a/a" = "*"\r\n"@b/b" = "*"\r\n\n[engines]\n'
    assert set_entry("deck.toml", before, "decks", "@b/b", "*") == after


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("deck.toml", 'name = "x"', 'name = "x"\n\n[decks]\n"@a/a" = "*"\n'),
        ("deck.yaml", "name: x", 'name: x\ndecks:\n  "@a/a": "*"\n'),
        ("deck.json", "{}\n", '{\n  "decks": {\n    "@a/a": "*"\n  }\n}\n'),
    ],
)
def test_a_missing_table_is_added(file, before, after):
    assert set_entry(file, before.encode(), "decks", "@a/a", "*") == after.encode()


def test_an_edit_that_an_alias_would_spread_is_refused():
    shared = b'decks: &both\n  "@a/a": "*"\ndev-decks: *both\n'
    for table in ("decks", "dev-decks"):
        with pytest.raises(Failure, match="by hand"):
            set_entry("deck.yaml", shared, table, "@b/b", "*")


@pytest.mark.parametrize(("file", "text"), LAYOUTS)
@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["decks", "dev-decks", "conflicts"]),
            st.sampled_from(["@a/a", "@B/b", "@z/z"]),
            st.sampled_from([None, None, "*", ">=1.0.0"]),
        ),
        max_size=5,
    )
)
def test_any_run_of_edits_reads_back_and_keeps_the_comments(file, text, edits):
    content = text.encode()
    for table, key, value in edits:
        expected = table_of(parse_manifest(file, content), table) | {key.lower(): value}
        content = set_entry(file, content, table, key, value)
        read = table_of(parse_manifest(file, content), table)
        assert list(read.items()) == [pair for pair in expected.items() if pair[1]]
    assert content.count(b"# kept") == text.count("# kept")


def test_a_new_dotted_key_goes_below_the_last():
    before = b'decks."@a/a" = "*"\nname = "x"\ndecks."@b/b" = "*"\n'
    after = before + b'decks."@z/z" = "*"\n'
    assert set_entry("deck.toml", before, "decks", "@z/z", "*") == after
