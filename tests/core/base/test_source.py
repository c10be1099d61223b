from marketplace.core.base.source import Folder


def test_a_walk_enters_no_link_and_no_ignored_skipped_or_refused_folder(tmp_path):
    for path in ("top/a/b/file", "top/built/file", "top/skipped/file", "top/shut/file", "other"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    (tmp_path / "top/link").symlink_to("a")
    (tmp_path / ".gitignore").write_text("built/\n")

    def walk(**options):
        found = Folder(tmp_path).walk("top", skip=lambda path: "skipped" in path, **options)
        return [(path, entry.kind, is_ignored) for path, entry, is_ignored in found]

    assert walk(enter=lambda path: path != "top/shut") == [
        ("top/built", "folder", True),
        ("top/link", "special", False),
        ("top/shut", "folder", False),
        ("top/a/b/file", "file", False),
    ]
    assert ("top/built/file", "file", False) in walk(use_gitignore=False)
