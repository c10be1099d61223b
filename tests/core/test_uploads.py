"""Folders and archives as people have them, made with the tools that they use."""

import io
import random
import subprocess
import zipfile

import pytest

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.ignoring import ignore_test
from marketplace.core.base.git.remote import Remote, RemoteFolder
from marketplace.core.base.gitignore import match_rules
from marketplace.core.base.source import Commit
from marketplace.core.check import check_folder, check_source, check_upload
from marketplace.core.uploads import open_upload
from marketplace.core.workflows.check import derived_again
from tests.builders import PROMPT, workflow_files, write_folder
from tests.deck_builders import deck_files
from tests.services.programs import require

LITTER = (
    *(".DS_Store", "._main.ts", "__MACOSX/a", "Icon\r", "Thumbs.db", "Desktop.ini"),
    *("a.md:Zone.Identifier", ".main.ts.swp", ".main.ts.swo", "main.ts~", ".main.ts.un~"),
    *("#main.ts#", ".#main.ts", ".idea/workspace.xml", "main.ts___jb_tmp___"),
)
KINDS = {".sandcastle": workflow_files, "src": deck_files}  # by the folder of their code
PACKERS = {
    "tar": ["tar", "czf", "{}", "."],
    "zip": ["zip", "-qry", "{}", "."],
    "git tar": ["git", "archive", "--format=tgz", "--prefix=demo/", "-o", "{}", "HEAD"],
    "git zip": ["git", "archive", "--format=zip", "-o", "{}", "HEAD"],
}


def texts(files):
    return {path: File(text.encode()) for path, text in files.items()}


def run(folder, program, *arguments):
    command = [require(program), *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def commit(folder, *forced):
    run(folder, "git", "init")
    run(folder, "git", "add", ".")
    run(folder, "git", "add", "--force", "--", *forced)
    run(folder, "git", "-c", "user.name=A", "-c", "user.email=a@a.test", "commit", "-m", "a")


def uploaded(folder, packer="tar"):
    archive = folder.with_suffix(".packed")
    archive.unlink(missing_ok=True)
    run(folder, *(word.format(archive) for word in PACKERS[packer]))
    return check_source(open_upload(archive.read_bytes(), is_zip="zip" in packer))


def from_git(folder):
    with Remote(str(folder), hosts=None) as remote:
        return check_source(RemoteFolder(remote, remote.resolve(), ""))


def errors(check, *arguments):
    with pytest.raises(InvalidPackage) as refusal:
        check(*arguments)
    return [(it.code, it.file) for it in refusal.value.findings if it.severity == "error"]


def left_out(checked):
    return {it.file for it in checked.warnings if it.code == "file-not-published"}


@pytest.mark.parametrize("code", KINDS)
def test_litter_changes_nothing(tmp_path, code):
    files = KINDS[code]()
    litter = {f"{folder}{name}": "x" for name in LITTER for folder in ("", f"{code}/")}
    write_folder(tmp_path, files | texts(litter))
    (tmp_path / code / ".#open.md").symlink_to("ana@laptop.42")  # Emacs's lock
    clean = check_upload(files)
    assert check_folder(tmp_path) == uploaded(tmp_path) == uploaded(tmp_path, "zip") == clean
    assert check_source(Commit(files | texts(litter))) == clean


def test_listed_litter_is_named_but_a_stored_version_keeps_it():
    files = workflow_files({".sandcastle/Thumbs.db": "x"})
    with pytest.raises(InvalidPackage, match="an editor or the system left it"):
        check_upload(files)
    assert derived_again(files).files == files


@pytest.mark.parametrize("code", KINDS)
def test_an_archive_of_a_checkout_gives_what_git_gives(tmp_path, code):
    own = {f"{code}/révision 计划.md": "Plan.", f"{code}/forced.tmp": "Kept."}
    files = KINDS[code](files=own) | texts({"README.md": "# App"})
    around = {
        ".gitignore": "node_modules/\n*.tmp\n.env.local\n",
        ".env": "TRACKED=1",
        f"{code}/.env": "TRACKED=1",
        f"{code}/.env.local": "IGNORED=1",
        f"{code}/scratch.tmp": "",
        f"{code}/.DS_Store": "",
        "app/a:b.ts": "",
        **{f"node_modules/a/{n}.js": "" for n in range(limits.FILES + 1)},
    }
    write_folder(tmp_path, files | texts(around))
    (tmp_path / "CLAUDE.md").symlink_to("README.md")
    commit(tmp_path, f"{code}/forced.tmp")
    (tmp_path / code / "mine.md").write_text("Excluded on this machine alone.")
    (tmp_path / ".git/info").mkdir(exist_ok=True)
    (tmp_path / ".git/info/exclude").write_text("mine.md\n")

    expected = from_git(tmp_path)
    assert expected.files == files
    assert {name: uploaded(tmp_path, name) for name in PACKERS} == dict.fromkeys(PACKERS, expected)


@pytest.mark.parametrize("code", KINDS)
def test_a_tracked_key_or_link_in_the_package_stops_an_archive_too(tmp_path, code):
    key = "ghp_" + "Zq8vK3mN7pL2xR9tW4yB6cD1fG5hJ0sAeUiO"
    write_folder(tmp_path, KINDS[code](files={f"{code}/a.md": key}) | texts({".gitignore": "*.md"}))
    commit(tmp_path, f"{code}/a.md")
    assert errors(uploaded, tmp_path) == [("secret", f"{code}/a.md")]
    (tmp_path / code / "a.md").unlink()
    (tmp_path / code / "a.md").symlink_to("/etc/hostname")
    assert errors(uploaded, tmp_path) == [("not-a-regular-file", f"{code}/a.md")]


def test_an_archive_of_a_repository_finds_the_packages_directory(tmp_path):
    files = workflow_files(repositoryDirectory="flows/demo")
    write_folder(tmp_path / "flows/demo", files)
    write_folder(tmp_path, texts({".gitignore": "*.tmp", "flows/demo/.sandcastle/a.tmp": ""}))
    assert uploaded(tmp_path).files == files


def test_having_git_ignore_a_file_works_in_an_upload(tmp_path):
    files = workflow_files({".sandcastle/.gitignore": "\ufeff.env\r\nnotes/\r\n"})
    write_folder(tmp_path, files | texts({".sandcastle/.env": "A=1", ".sandcastle/notes/a": ""}))
    assert uploaded(tmp_path) == check_upload(files)


def test_a_frame_keeps_the_files_that_its_own_gitignore_names(tmp_path):
    files = deck_files(files={"template/.gitignore": "*.toml", "template/local.toml": ""})
    assert uploaded(write_folder(tmp_path, files)).files == files


def test_rules_in_memory_say_what_git_says():
    require("git")
    chance = random.Random(1)
    rules = [
        "a",
        "b/",
        "/a",
        "*.x",
        "!*.x",
        "!a",
        "!b/",
        "a/*",
        "a/**",
        "**/b",
        "a/b",
        "/*",
        "!/a/",
        "[ab].x",
        "\\!a",
        "b/*.x",
        "[",
        "*",
    ]
    paths = [
        f"{folder}{name}" for folder in ("", "a/", "b/", "a/b/") for name in ("a.x", "!a", "c")
    ]
    for _ in range(15):
        files = texts({f"{f}.gitignore": "\n".join(chance.sample(rules, 3)) for f in ("", "a/")})
        said = match_rules(files, paths)
        assert list(filter(ignore_test(files), paths)) == list(filter(said.get, paths)), files


@pytest.mark.parametrize("written", ["é".encode("cp437"), "e\u0301".encode()])
def test_names_from_windows_and_macos_are_read(written):
    files = workflow_files({".sandcastle/é.md": "Plan."})
    files["workflow.json"] = File(files["workflow.json"].text.replace("\\u00e9", "é").encode())
    packed, stand_in = io.BytesIO(), "%" * len(written)
    with zipfile.ZipFile(packed, "w") as archive:
        for path, file in files.items():
            archive.writestr(path.replace("é", stand_in), file.content)
    patched = packed.getvalue().replace(f"/{stand_in}.md".encode(), b"/" + written + b".md")
    assert check_source(open_upload(patched, is_zip=True)).files == files


def test_a_workflows_file_that_is_left_out_is_named(tmp_path):
    listed = {
        ".sandcastle/README.md": "![](shot.png) ![](../docs/a.png)",
        ".sandcastle/.gitignore": "state.json",
        PROMPT: "Run .sandcastle/build/test.sh, and keep notes in .sandcastle/state.json.",
    }
    files = workflow_files(listed)
    main = files[".sandcastle/main.ts"].text + f'const prompt = "{PROMPT}";\n'
    expected = [".sandcastle/" + n for n in (".env.example", "build/test.sh", "shot.png")]
    others = dict.fromkeys([".sandcastle/state.json", ".sandcastle/build/x", "app.ts"], "")
    others |= {".gitignore": ".env*\nbuild/\n*.png\n!a.png", ".sandcastle/main.ts": main}
    expected.append("docs/a.png")
    write_folder(tmp_path, files | texts(others | dict.fromkeys(expected, "")))
    assert left_out(check_folder(tmp_path)) == set(expected)


def test_a_decks_file_that_is_left_out_is_named(tmp_path):
    expected = ["src/lib/a.j", "src/words.csv", "template/lib/main.j", "CHANGELOG.md"]
    files = deck_files(
        files={"src/b.j": 'def f as string init "words.csv";', "src/.env.example": "A="}
    )
    rules = {".gitignore": "lib/\n*.csv\n.env*\nCHANGELOG.md", "src/other.csv": ""}
    write_folder(tmp_path, files | texts(rules | dict.fromkeys(expected, "")))
    (tmp_path / "LICENSE").symlink_to("../LICENSE")
    checked = check_folder(tmp_path)
    assert checked.files == files
    assert left_out(checked) == {*expected, "LICENSE"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_text_that_is_not_utf8_is_refused_for_that_alone(encoding):
    uses = {
        "env": [{"name": "TOKEN", "required": True}],
        "disclosures": {"usesShellExpansion": True},
    }
    uses["agents"] = [{"role": "coder", "provider": "pi", "model": "m"}]
    workflow = workflow_files({"README.md": "# Café"}, **uses)
    deck = deck_files(files={"README.md": "# Café", "CHANGELOG.md": "# 1.0.0"})
    for files in (workflow, deck):
        check_upload(files)
        for path, file in files.items():
            saved = File(f"{file.text}\né".encode(encoding))
            assert errors(check_upload, files | {path: saved}) == [("invalid-encoding", path)]


@pytest.mark.parametrize("name", ["Dockerfile", ".env.example", "setup.sh", "tool.j"])
def test_lines_that_end_in_cr_alone_are_named_where_a_tool_would_misread_them(name):
    def saved(text):
        if name.endswith(".j"):
            return deck_files() | {"src/more.j": File(text)}
        return workflow_files({f".sandcastle/{name}": text.decode()})

    for fine in (b"# one\r\n# two\r\n", b"# a stray\r one\n# two\n# three\n", b"# one\r"):
        check_upload(saved(fine))
    assert [code for code, _ in errors(check_upload, saved(b"# one\r# two\r"))] == [
        "invalid-line-endings"
    ]
