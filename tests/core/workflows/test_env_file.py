import random

import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows import env_file
from marketplace.core.workflows.analysis.host.environment import EXAMPLE, example_entries


@pytest.mark.parametrize(
    ("line", "seen", "meant"),
    [
        ("K=v\r", {"K": "v"}, {"K": "v"}),
        (' K = "a\\nb" ', {"K": "a\nb"}, {"K": "a\nb"}),
        ("K='a # b'", {"K": "a # b"}, {"K": "a # b"}),
        ("K=a#b", {"K": "a#b"}, {"K": "a#b"}),
        ("export K=v", {"export K": "v"}, {"K": "v"}),
        ("K= # note", {"K": "# note"}, {"K": ""}),
        ('K="v" # note', {"K": '"v" # note'}, {"K": "v"}),
        ("# K=v\nwords", {}, {}),
        ("K=1\nK=2", {"K": "2"}, {"K": "2"}),
    ],
)
def test_what_sandcastle_reads_and_what_was_meant(line, seen, meant):
    assert (env_file.parse(line), env_file.intended(line)) == (seen, meant)


@pytest.mark.parametrize(
    ("line", "has_value", "misread"),
    [
        ("K=your-key-here", False, False),
        ("K=sk-ant-...", False, False),
        ("K=<token>", False, False),
        ("K=changeme", False, False),
        ("K= # note", False, True),
        ("export K=", False, True),
        ("K=3 # rounds", True, True),
        ("K=main", True, False),
        ("K=http://host.docker.internal:11434", True, False),
    ],
)
def test_a_placeholder_in_the_example_is_no_value(line, has_value, misread):
    entry = example_entries({EXAMPLE: File(line.encode())})["K"]
    assert (entry.has_value, entry.misread) == (has_value, misread)


def test_any_value_that_is_set_reads_back_and_other_lines_stay():
    chance = random.Random(1)
    for _ in range(500):
        value = "".join(chance.choices("ab \"'#=\\n\n\t$", k=chance.randrange(8)))
        text = env_file.with_values("# keys\r\nexport K= # old\r\nJ=1", {"K": value, "L": value})
        assert env_file.parse(text) == {"K": value, "J": "1", "L": value}
        assert not env_file.is_misread(text)
        assert text.startswith("# keys\r\n")
