import os
import stat
import sys
import threading

import pytest

from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.tree import Link
from marketplace.core.base.writing import writing


def opened(root, notify=print):
    return writing(root, ".work", lambda path: path != "foreign", notify)


def names(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))


def test_files_links_and_folders_take_each_others_places(tmp_path):
    with opened(tmp_path) as writer:
        writer.apply({"a/b": File(b"b", True), "c": File(b"c"), "d": Link("a")})
        assert (writer.read("a/b"), writer.read("d")) == (File(b"b", True), Link("a"))
        writer.apply({"a/b": None, "a": Link("c"), "c": None, "c/e": File(b"e")})
        writer.apply({"d": None, "d/f": File(b"f")})
    assert names(tmp_path) == ["a", "c", "c/e", "d", "d/f"]


def test_a_replaced_file_keeps_who_may_read_it(tmp_path):
    (tmp_path / "a").touch(0o600)
    with opened(tmp_path) as writer:
        writer.apply({"a": File(b"a", executable=True)})
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("path", ["folder", "file/x", "link/x", "../x", "foreign", ".work/x"])
def test_one_impossible_path_changes_nothing(tmp_path, path):
    with opened(tmp_path) as writer:
        writer.apply({"a": File(b"old"), "file": File(b""), "link": Link("folder")})
        writer.apply({"folder/x": File(b"old")})
        before = names(tmp_path)
        with pytest.raises(Failure):
            writer.apply({"a": File(b"new"), "b/c": File(b"new"), path: File(b"new")})
    assert names(tmp_path) == before
    assert (tmp_path / "a").read_bytes() == (tmp_path / "folder/x").read_bytes() == b"old"


def test_a_file_edited_since_it_was_read_is_not_replaced(tmp_path):
    with opened(tmp_path) as writer:
        assert writer.read("a") is None
        (tmp_path / "a").write_text("typed while the question was waiting")
        with pytest.raises(Failure, match="changed meanwhile"):
            writer.apply({"a": File(b"new")})
    assert (tmp_path / "a").read_text().startswith("typed")


def test_a_read_only_file_is_replaced_where_such_files_cannot_be_deleted(tmp_path, monkeypatch):
    real_unlink = os.unlink

    def unlink_as_on_windows(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & stat.S_IWUSR:
            raise PermissionError(path)
        real_unlink(path, dir_fd=dir_fd)

    monkeypatch.setattr(os, "unlink", unlink_as_on_windows)
    (tmp_path / "a").touch(0o444)
    with opened(tmp_path) as writer:
        writer.apply({"a": File(b"new")})
    assert names(tmp_path) == ["a"]
    assert (tmp_path / "a").read_bytes() == b"new"


@pytest.mark.parametrize("has_fcntl", [True, False])
def test_a_second_writer_waits_for_the_first(tmp_path, monkeypatch, has_fcntl):
    if not has_fcntl:
        monkeypatch.setitem(sys.modules, "fcntl", None)
    waiting, seen = threading.Event(), []

    def second():
        with opened(tmp_path, lambda message: waiting.set()) as writer:
            seen.append(writer.read("a"))

    with opened(tmp_path) as writer:
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(30)
        writer.apply({"a": File(b"first")})
    thread.join()
    assert seen == [File(b"first")]
