import json
from pathlib import Path

import pytest

from marketplace.core.base.findings import Failure
from marketplace.install.decks import lockfile

# Every later release must open this file. Add new samples beside it, and never edit it.
SAMPLE = (Path(__file__).parent / "camcorder-1.lock").read_bytes().replace(b"\r\n", b"\n")


def changed(deck, **fields):
    document = json.loads(SAMPLE)
    document["decks"][deck] |= fields
    return json.dumps(document).encode()


def test_the_first_format_is_read_and_written_again_byte_for_byte():
    lock = lockfile.parse(SAMPLE)
    report, table = lock["@acme/report"], lock["@acme/table"]
    assert (report.version, report.registry) == ("1.4.0", "https://decks.example")
    assert (report.requires, report.capabilities) == ({"@acme/table": "^2.1"}, ("net",))
    assert (table.ref, table.pin[:8], table.is_from_sources) == ("v2.1.3", "9d2e4b6a", True)
    assert lockfile.serialise(lock) == SAMPLE


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + SAMPLE.replace(b"\n", b"\r\n"),
        SAMPLE.replace(b">", b"\\u003e").replace(b"<", b"\\u003c").rstrip(),
        SAMPLE.replace(b"@acme/table", b"@Acme/Table"),
        SAMPLE.replace(b'"kind": "tar.gz",', b'"added-later": [1],'),
        SAMPLE.replace(b'"lockfileVersion": 1,', b""),
    ],
)
def test_other_ways_of_saving_it_read_the_same(content):
    assert lockfile.parse(content) == lockfile.parse(SAMPLE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"{}", 'no "decks"'),
        (b"[" * 100_000, "not UTF-8 JSON"),
        (SAMPLE.replace(b'  "decks"', b'<<<<<<< HEAD\n  "decks"'), "merge conflict"),
        (SAMPLE.replace(b'Version": 1', b'Version": 2'), "Upgrade sandmarket"),
        (SAMPLE.replace(b'"@acme/report"', b'"@acme/../../x"'), "invalid deck name"),
        (SAMPLE.replace(b'"@acme/report"', b'"@acme/TABLE"'), "twice"),
        (SAMPLE.replace(b'"@acme/report"', b'"@acme/table"'), "twice"),
        (changed("@acme/report", checksum=""), "checksum"),
        (changed("@acme/report", version="1.4"), "not SemVer"),
        (changed("@acme/report", kind="zip"), "unknown kind"),
        (changed("@acme/report", url="file:///srv/report.tar.gz"), "not an http"),
        (changed("@acme/report", requires={"@a/b": 1}), "requires.* is not valid"),
        (changed("@acme/table", commit="v2.1.3"), "commit id"),
        (changed("@acme/table", url="ext::helper"), "helper program"),
        (changed("@acme/table", url="/srv/table", registry="https://a.example"), "ssh or git URL"),
        (changed("@acme/table", url="ssh://-x/y", registry="https://a.example"), "ssh or git URL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_lockfile_is_refused_with_its_cause(content, cause):
    with pytest.raises(Failure, match=cause):
        lockfile.parse(content)
