import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.json_document import read_json

TEXTS = st.text(st.characters(min_codepoint=1, codec="utf-8") | st.sampled_from('"\\,:[]{}\n'))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(-1e15, 1e15) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=10,
)
TOKENS = [*'[]{},:"\\\n 1-.e', '"a"', "null", "[1]", '{"a":1}']


def read(text):
    return read_json("a.json", text if isinstance(text, bytes) else text.encode())


def refusal(text):
    with pytest.raises(InvalidPackage) as caught:
        read(text)
    [finding] = caught.value.findings
    return finding


@given(VALUES, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_it_reads_what_the_standard_library_writes(value, indent, ensure_ascii):
    document = read(json.dumps(value, indent=indent, ensure_ascii=ensure_ascii))
    assert (document.value, document.findings) == (value, [])


@settings(max_examples=300)
@given(st.lists(st.sampled_from(TOKENS), max_size=6).map("".join))
def test_it_refuses_what_the_standard_library_does(text):
    try:
        expected = json.loads(text)
    except ValueError:
        assert refusal(text).code in ("invalid-json", "trailing-comma")
    else:
        assert read(text).value == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_value_knows_its_line(ending):
    lines = ["\ufeff", '{"a": "],\\n\u2028\\"",', '"b": [{}, [],', "1,", "{", '"\\u0063": 2}]}']
    document = read(ending.join(lines))
    expected = {(): 2, ("a",): 2, ("b", 1): 3, ("b", 2): 4, ("b", 3, "c"): 6, ("b", 3, "gone"): 5}
    assert {location: document.line(location) for location in expected} == expected


def test_a_place_that_is_not_there_holds_nothing():
    document = read('{"a": ["xy"]}')
    assert document.get("a", 0) == "xy"
    for location in [("b",), (0,), ("a", 1), ("a", "b"), ("a", 0, 0)]:
        assert document.get(*location) is None


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\n"a": [1,\n\n]}', 2, "trailing comma"),
        ('{\n"a": 1,\n}', 2, "trailing comma"),
        (" ", 1, "empty"),
        ("{\n// note\n}", 2, "comments"),
        ("```json\n{}\n```", 1, "code fence"),
        ("{\n'a': 1}", 2, "double quotes"),
        ("{“a”: 1}", 1, "double quotes"),
        ('{"a": "b\n"}', 1, "line break"),
        ('\n["C:\\dir"]', 2, "backslash"),
        ('{"a": 1\n"b": 2}', 2, "comma"),
        ("{}\n{}", 2, "extra data"),
        ("{}".encode("utf-16"), 1, "UTF-8"),
        ("{}".encode("utf-16-le"), 1, "UTF-16"),
        (b'\xef\xbb\xbf[\n"caf\xe9"]', 2, "UTF-8"),
    ],
)
def test_a_syntax_error_has_its_file_line_and_cause(text, line, cause):
    finding = refusal(text)
    assert (finding.file, finding.line) == ("a.json", line)
    assert cause in finding.message


def test_a_key_twice_names_both_lines_however_it_is_spelled():
    [finding] = read('{"a": {"a": 1},\n"b": {"a": 1},\n"\\u0061": 2}').findings
    assert (finding.code, finding.line) == ("duplicate-key", 3)
    assert "line 1" in finding.message


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("invalid-number", ["NaN", "Infinity", "-Infinity", "1e999", "9" * 5000, str(2**53 + 1)]),
        ("invalid-character", ['"\\u0000"', '"\\ud800"', '"\\udc00\\ud800"', '{"\\u0000": 1}']),
    ],
)
def test_values_that_cannot_be_stored(code, values):
    for value in values:
        assert [(f.code, f.line) for f in read(f"[\n{value}]").findings] == [(code, 2)]


def test_nesting_is_limited_to_32_levels():
    assert read("[" * 32 + "]" * 32).findings == []
    assert read(json.dumps("[" * 100)).findings == []
    for depth in (33, 100_000):
        assert "32 levels" in refusal("[" * depth + "]" * depth).message


def test_size_is_limited():
    assert "256 KiB" in refusal("{}".ljust(256 * 1024 + 1)).message
