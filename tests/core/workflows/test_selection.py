"""What is, and is not, taken from a working folder, an upload and a commit."""

import os
import subprocess
from dataclasses import replace

import pytest

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.core.base.source import Commit
from marketplace.core.check import check_folder, check_source, check_upload
from tests.builders import workflow_files, write_folder
from tests.core.workflows.manifests import errors_of
from tests.services.programs import require

BARE = {"workflow.json", ".sandcastle/main.ts"}
PRIVATE = [f".sandcastle/{path}" for path in (".env", "logs/a", "worktrees/a/b", "patches/a")]


def check_commit(files):
    return check_source(Commit(files))


def package(unlisted, listed=None):
    extra = {path: File(text.encode()) for path, text in unlisted.items()}
    return workflow_files(listed) | extra


def taken(checked):
    """What is published beyond the bare package, which must check again as the same upload."""
    assert replace(check_upload(checked.files), warnings=()) == replace(checked, warnings=())
    return set(checked.files) - BARE


def refused(source, check=check_upload):
    return [(error.code, error.file) for error in errors_of(source, check)]


@pytest.fixture(params=["folder", "upload", "commit"])
def check(request, tmp_path):
    return {
        "folder": lambda files: check_folder(write_folder(tmp_path, files)),
        "upload": check_upload,
        "commit": check_commit,
    }[request.param]


@pytest.mark.parametrize("readme", ["README.md", "Readme.md", ".sandcastle/readme.markdown"])
def test_a_readme_and_licence_are_published_but_not_installed(check, readme):
    checked = check(package({readme: "# Hi", "LICENSE": "MIT", ".editorconfig": ""}))
    assert taken(checked) == {readme, "LICENSE"}
    assert (checked.readme_path, checked.installed_paths) == (readme, {".sandcastle/main.ts"})


def test_the_packages_own_documents_win_and_are_installed_if_listed(check):
    unlisted = {"README.md": "App", "LICENSE": "App", ".sandcastle/LICENCE.txt": "Own"}
    checked = check(package(unlisted, {".sandcastle/README.md": "Own"}))
    assert taken(checked) == {".sandcastle/README.md", ".sandcastle/LICENCE.txt"}
    assert checked.installed_paths == {".sandcastle/main.ts", ".sandcastle/README.md"}


def test_images_that_the_readme_shows_come_along(check):
    readme = '![](art/a%20b.png?raw=1) <img src="./c.svg"> ![](gone.png) ![](../../out.png)'
    files = {
        ".sandcastle/README.md": readme,
        ".sandcastle/art/a b.png": "",
        ".sandcastle/c.svg": "",
    }
    assert taken(check(package(files))) == set(files)


@pytest.mark.parametrize(
    "readme", ["`![](a.png)`", "<!-- <img src=a.png> -->", "[a](a.png)", "![](//x.test/a.png)"]
)
def test_an_image_that_is_not_shown_stays_behind(readme):
    assert taken(check_commit(package({"README.md": readme, "a.png": ""}))) == {"README.md"}


def test_only_an_image_can_be_taken_as_one():
    files = package({"README.md": "![](config.json) ![](.env)", "config.json": "", ".env": ""})
    assert taken(check_commit(files)) == {"README.md"}


@pytest.mark.parametrize("name", ["notes.md", "deep/er/a.ts", "license-review.md", ".env.local"])
def test_an_unlisted_file_is_named(check, name):
    path = f".sandcastle/{name}"
    assert refused(package({path: ""}), check) == [("unlisted-file", path)]


def test_an_applications_readme_and_licence_count_only_in_a_public_commit(tmp_path):
    files = package({"README.md": "![](a.png)", "a.png": "", "LICENSE": "", "src/app.ts": ""})
    checked = check_folder(write_folder(tmp_path, files))
    assert taken(checked) == set()
    assert "readme-not-published" in [warning.code for warning in checked.warnings]
    assert taken(check_commit(files)) == {"README.md", "a.png", "LICENSE"}


def test_no_image_is_taken_from_an_application(tmp_path):
    files = package({".sandcastle/README.md": "![](../a.png)", "a.png": "", "app.ts": ""})
    assert taken(check_folder(write_folder(tmp_path, files))) == {".sandcastle/README.md"}


def test_a_stray_file_in_an_upload_is_left_out_with_a_warning():
    checked = check_upload(package({"app.ts": ""}))
    assert taken(checked) == set()
    assert ("file-not-published", "app.ts") in [(w.code, w.file) for w in checked.warnings]


@pytest.mark.parametrize("path", [*PRIVATE, ".env"])
def test_private_files_are_passed_over_but_refused_in_an_upload(tmp_path, path):
    files = package({path: "KEY=1"})
    assert taken(check_folder(write_folder(tmp_path, files))) == set()
    assert taken(check_commit(files)) == set()
    assert [code for code, _ in refused(files)] == ["private-file"]


def test_private_files_cannot_be_listed(check):
    errors = refused(package({}, dict.fromkeys(PRIVATE, "")), check)
    assert errors.count(("forbidden-path", "workflow.json")) == len(PRIVATE)


@pytest.mark.parametrize("repository", ["none", "here", "above"])
def test_ignored_files_are_passed_over_unless_listed(tmp_path, repository):
    git, root = require("git"), tmp_path / "app"
    ignored = {".sandcastle/node_modules/a/b.js": "", ".sandcastle/a.tmp": "", "README.md": ""}
    rules = {".gitignore": "node_modules/\n*.tmp\nREADME.md\n"}
    write_folder(root, package(ignored | rules, {".sandcastle/kept.tmp": ""}))
    if repository != "none":
        subprocess.run([git, "init", "-q", root if repository == "here" else tmp_path], check=True)
    assert taken(check_folder(root)) == {".sandcastle/kept.tmp"}


def test_a_repository_that_ignores_the_whole_folder_has_no_say(tmp_path):
    subprocess.run([require("git"), "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("app/\n")
    root = write_folder(tmp_path / "app", package({".sandcastle/notes.md": ""}))
    assert refused(root, check_folder) == [("unlisted-file", ".sandcastle/notes.md")]


@pytest.mark.parametrize("path", ["workflow.json", ".sandcastle", ".sandcastle/main.ts"])
def test_no_symbolic_link_is_followed(tmp_path, path):
    root = write_folder(tmp_path / "app", package({}))
    (root / path).symlink_to((root / path).rename(tmp_path / "outside"))
    assert refused(root, check_folder) == [("not-a-regular-file", path)]


def test_a_linked_readme_or_image_is_not_taken(tmp_path):
    (tmp_path / "secret").write_text("secret")
    root = write_folder(tmp_path / "app", package({"README.txt": "![](.a.png)"}))
    for name in (".a.png", "README.md"):
        (root / name).symlink_to(tmp_path / "secret")
    assert all(file.content != b"secret" for file in check_folder(root).files.values())


def test_a_pipe_is_not_opened(tmp_path):
    write_folder(tmp_path, package({}, {".sandcastle/a.md": ""}))
    (tmp_path / ".sandcastle/a.md").unlink()
    os.mkfifo(tmp_path / ".sandcastle/a.md")
    assert refused(tmp_path, check_folder) == [("not-a-regular-file", ".sandcastle/a.md")]


def test_bytes_and_the_executable_bit_are_kept(check):
    script = {".sandcastle/run.sh": File(b"\xff\r\n", executable=True)}
    checked = check(package({}, dict.fromkeys(script, "")) | script)
    assert script.items() <= checked.files.items()


@pytest.mark.parametrize("names", [("Plan.md", "plan.md"), ("caf\xe9.md", "cafe\u0301.md")])
def test_colliding_files_are_refused_by_name(check, names):
    [error] = errors_of(package({}, {f".sandcastle/{name}": "" for name in names}), check)
    assert error.code == "path-collision"
    assert all(name in error.message for name in names)


def test_two_readmes_that_differ_in_case_are_refused(check):
    files = package({"README.md": "a", "readme.md": "b"})
    assert refused(files, check) == [("path-collision", "readme.md")]


def test_a_listed_file_in_another_case_is_named(check):
    files = package({".sandcastle/plan.md": ""}, {".sandcastle/Plan.md": ""})
    del files[".sandcastle/Plan.md"]
    [error] = [e for e in errors_of(files, check) if e.code == "missing-file"]
    assert 'spelled ".sandcastle/plan.md"' in error.message


@pytest.mark.parametrize(
    "path",
    ["../a", "/a", "a//b", "", "a\0", "\udc80", "a/" * 5000 + "a"],
    ids=lambda path: ascii(path[:8]),
)
def test_an_upload_with_an_unsafe_path_is_refused(path):
    assert [code for code, _ in refused(package({path: ""}))] == ["unsafe-path"]


def test_the_size_of_a_readme_is_limited(check):
    files = package({"README.md": "a" * (limits.README_BYTES + 1)})
    assert refused(files, check) == [("file-too-large", "README.md")]


def test_the_manifest_counts_towards_the_number_of_files():
    files = package({}, {f".sandcastle/{n}": "" for n in range(limits.FILES - 2)})
    assert len(check_upload(files).files) == limits.FILES
    for check in (check_upload, check_commit):
        assert refused(files | {"LICENSE": File(b"")}, check) == [("too-many-files", None)]


def test_a_huge_file_is_refused_unread(tmp_path):
    write_folder(tmp_path, package({}, {".sandcastle/big": ""}))
    os.truncate(tmp_path / ".sandcastle/big", 2**30)  # sparse: it takes no room on disk
    assert refused(tmp_path, check_folder) == [("package-too-large", None)]
