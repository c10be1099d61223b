"""No sequence of publishing, adding, editing, updating and removing loses an edit."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from marketplace.core.base.files import File
from marketplace.install.workflows.merge import merge
from tests.install.workflows.folder import Folder
from tests.install.workflows.stand_in import StandIn

NAMES = ["a.md", "A.md", "b.md", "sub/c.md", "logo.png"]
MOVES = ["edit"] * 4 + ["release"] * 4 + ["add", "overwrite", "rival", "block", "remove", "install"]


class History:
    def __init__(self, project, registry, chance):
        self.project, self.registry, self.chance = project, registry, chance
        self.files = {"a.md": b"1\n2\n3\n4\n5\n6\n", "logo.png": b"\0\n"}
        self.versions, self.edits, self.may_be_in_backups = ["1.0.0"], set(), set()
        registry.publish("1.0.0", self.files)
        registry.publish("1.0.0", {"a.md": "rival\n"}, "acme/rival")
        project.add(registry)

    def insert(self, content, line):
        lines = content.splitlines(keepends=True)
        lines.insert(self.chance.randint(0, len(lines)), line)
        return b"".join(lines)

    def edit(self):
        present = [name for name in NAMES if self.project.path(name).is_file()]
        name = self.chance.choice(present * 3 + NAMES)
        before = self.project.path(name).read_bytes() if name in present else b""
        edit = f"edit {len(self.edits)};".encode()
        after = self.insert(before, edit + b"\n")
        self.project.write(name, after.replace(b"\n", self.chance.choice([b"\n", b"\r\n"])))
        self.edits.add(edit)

    def release(self):
        name = self.chance.choice(sorted(self.files))
        content = self.files.pop(name)
        taken = {name.lower() for name in self.files}
        target = self.chance.choice([name, name, *(n for n in NAMES if n.lower() not in taken)])
        version = f"1.{len(self.versions)}.0"
        changed = self.insert(content, version.encode() + b"\n")
        self.files[target] = self.chance.choice([content, changed, changed, b"rewritten\n"])
        self.versions.append(version)
        self.registry.publish(version, self.files)
        self.project.run("update", "--yes", expect=None)

    def block(self):
        blocked = self.versions[-1]
        self.versions.append(f"1.{len(self.versions)}.0")
        self.registry.publish(self.versions[-1], {n: c + b"fix\n" for n, c in self.files.items()})
        self.registry.block(blocked)
        self.project.run("update", "--yes", expect=None)

    def add(self):
        self.project.add(self.registry, expect=None)

    def overwrite(self, name="acme/demo"):
        self.project.add(self.registry, "--overwrite", name=name)
        self.may_be_in_backups |= self.edits

    def rival(self):
        self.overwrite("acme/rival")

    def remove(self):
        self.project.run("remove", "acme/demo", "--yes", expect=None)

    def install(self):
        self.project.run("install", expect=None)

    def lost(self):
        files = {path: content for path, (content, _) in self.project.snapshot().items()}
        anywhere = b"".join(files.values())
        in_use = b"".join(content for path, content in files.items() if "/backups/" not in path)
        return {
            e for e in self.edits if e not in (anywhere if e in self.may_be_in_backups else in_use)
        }


@settings(max_examples=30)
@given(st.lists(st.sampled_from(MOVES), min_size=6, max_size=14), st.integers(0, 2**32))
def test_no_sequence_loses_an_edit(tmp_path_factory, moves, seed):
    with StandIn() as registry:
        history = History(Folder(tmp_path_factory.mktemp("p")), registry, random.Random(seed))
        for move in moves:
            getattr(history, move)()
            assert not history.lost(), move


texts = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "d\n", "\n"]), max_size=12)


def file(lines):
    return File("".join(lines).encode())


@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_merges_to_itself(base, changed):
    for ours, theirs in ((base, changed), (changed, base), (changed, changed)):
        assert merge(file(base), file(ours), file(theirs), "v") == (file(changed).content, 0)


@given(texts, texts, texts, st.integers(0, 12), st.booleans())
def test_a_merge_keeps_what_each_side_wrote(base, ours, theirs, at, has_base):
    ours.insert(at, "mine\n")
    theirs.insert(at, "not mine\n")
    merged, _ = merge(file(base) if has_base else None, file(ours), file(theirs), "v")
    assert merged.splitlines().count(b"mine") == merged.splitlines().count(b"not mine") == 1


def test_markers_start_their_own_lines():
    merged = merge(File(b"a"), File(b"b"), File(b"c"), "v")
    assert merged == (b"<<<<<<< yours\nb\n=======\nc\n>>>>>>> v\n", 1)
