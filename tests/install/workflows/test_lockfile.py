from pathlib import Path

import pytest

from marketplace.core.base.files import File
from marketplace.install.workflows import lockfile

# Never edit this file: every release must open the lockfiles that the first one wrote.
SAMPLE = Path(__file__).with_name("samples").joinpath("v1.lock").read_text().encode()


@pytest.mark.parametrize(
    "saved",
    [SAMPLE, b"\xef\xbb\xbf" + SAMPLE.replace(b"\n", b"\r\n"), SAMPLE.decode().encode("utf-16")],
    ids=["as written", "BOM and CRLF", "UTF-16"],
)
def test_a_version_1_lockfile_opens(saved):
    lock = lockfile.loads(File(saved))
    demo = lock["acme/demo"]
    assert (demo.registry, demo.range, demo.version) == ("https://market.example", "^1.2", "1.2.0")
    assert demo.files[".sandcastle/run.sh"].executable
    assert demo.files[".sandcastle/dos.md"].matches(File(b"a\n"))
    assert lock["acme/other"].range is None
    assert lockfile.dumps(dict(reversed(lock.items()))).content == SAMPLE


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"lockfileVersion": 1', '"lockfileVersion": 4', "Upgrade sandmarket"),
        ('"lockfileVersion": 1', '"lockfileVersion": "1"', "lockfileVersion is missing or"),
        ('  "workflows"', '<<<<<<< HEAD\r\n  "workflows"', "merge-conflict markers"),
        ('"^1.2",', '"^1.2",,', "line 6"),
        ('"acme/other"', '"acme/demo"', "twice"),
        ('"acme/other"', '"../../x"', "no handle"),
        (".sandcastle/run.sh", "../run.sh", "leads out"),
        (".sandcastle/run.sh", ".sandcastle/.env", "may hold secrets"),
        ("https://market.example", "file:///etc", "not a registry's address"),
    ],
)
def test_a_lockfile_that_cannot_be_used_says_why(project, old, new, cause):
    (project.root / "sandmarket.lock").write_text(SAMPLE.decode().replace(old, new))
    outcome = project.run("list", "--offline", expect=1)
    assert cause in outcome.err and outcome.err.count("\n") == 1


def test_a_linked_lockfile_is_not_followed(project, registry, tmp_path):
    registry.publish("1.0.0", {"a.md": "a"})
    (project.root / "sandmarket.lock").symlink_to(tmp_path / "outside")
    assert "symbolic link" in project.add(registry, expect=1).err
    assert not (tmp_path / "outside").exists()
