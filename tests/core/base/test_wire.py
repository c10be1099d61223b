import pytest

from marketplace.core.base import wire

FILE = '{"path": "a", "sha256": "0", "size": 1, "executable": false}'


def test_a_byte_order_mark_and_unknown_keys_are_passed_over():
    saved = ("\ufeff" + FILE.replace("{", '{"new": 1, ')).encode()
    assert wire.decode(saved, wire.FileInfo) == wire.FileInfo("a", "0", 1, False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>", "it is not JSON"),
        ("[" * 100_000, "it is not JSON"),
        (FILE, "it is not valid (expected array, got object)"),
        (f"[{FILE}, {{}}]", "[1].path is missing"),
        (f"[{FILE.replace('1', 'true')}]", "[0].size is not valid (expected int, got bool)"),
        ('[{"\\ud800": 1}]', "it is not valid (invalid Unicode)"),
    ],
    ids=["HTML", "deep", "object", "missing", "boolean", "surrogate"],
)
def test_a_schema_error_names_the_place_and_the_cause(content, message):
    with pytest.raises(wire.SchemaError) as raised:
        wire.decode(content, list[wire.FileInfo])
    assert str(raised.value) == message


def test_a_part_of_a_document_is_named_by_its_place():
    with pytest.raises(wire.SchemaError, match=r"^reply\.detail is missing$"):
        wire.convert({}, wire.Problem, at="reply")
