import pytest

from marketplace.site.publishing.pipeline import Origin

VERSION = "/w/acme/demo/1.0.0"
COMMIT = "a" * 40


@pytest.fixture
def readme(publish, visit):
    def readme(text, files=None, **options):
        publish(files={".sandcastle/README.md": text, **(files or {})}, **options)
        return visit("/w/acme/demo").select_one("#Readme")

    return readme


def test_relative_links_reach_this_version_or_its_commit(readme, client):
    shown = readme(
        "[a](plan%20b.md#L2) [b](../docs/x.md) [c](/LICENSE) [d](../../../../out) ![e](./e.png)",
        {".sandcastle/plan b.md": "Plan.", ".sandcastle/e.png": b"\x89PNG\0"},
        origin=Origin("https://github.com/acme/tools.git", COMMIT, "flows/demo"),
    )
    source = f"https://github.com/acme/tools/blob/{COMMIT}"
    assert [link.get("href") for link in shown.select("a")] == [
        f"{VERSION}/files/.sandcastle/plan%20b.md#L2",
        f"{source}/flows/demo/docs/x.md",
        f"{source}/LICENSE",
        None,
    ]
    assert client.get(shown.img["src"])["Content-Type"] == "image/png"


def test_anchors_are_githubs_and_never_the_pages_own(readme):
    shown = readme(
        "[go](#Quick-Start)\n# Quick start\n## Use\n## Use\n## 🚀 Launch\n## Files\n"
        '<p id="Main">x</p>'
    )
    ids = [element["id"] for element in shown.select("[id]")]
    assert ids == ["quick-start", "use", "use-1", "-launch", "files", "main"]
    assert shown.a["href"] == "#quick-start"

    page = shown.find_parent("html")
    shown.clear()
    assert all(element["id"][0].isupper() for element in page.select("[id]"))
    assert len(page.select("h1")) == 1


def test_safe_html_survives(readme):
    shown = readme(
        "<details open><summary>More</summary>\n\nText\n\n</details>\n\n"
        '<a href="https://example.com"><img src="e.png" height="20" alt="e"></a>\n\n'
        "| a | b |\n|--:|---|\n| 1 | 2 |\n\n- item\n\n  ```ts\n  const a = 1;\n  ```\n- [x] done",
        {".sandcastle/e.png": b"\x89PNG\0"},
    )
    assert shown.select_one("details[open] summary").text == "More"
    assert shown.select_one('a[href="https://example.com"] img[src]')["height"] == "20"
    assert shown.td["align"] == "right"
    assert shown.select_one("li pre span").text == "const"
    assert shown.select_one("input[checked][disabled]")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[x](javascript:alert(1))",
        '<a href=" JaVa\tScript:alert(1)">x</a>',
        '<img src="javascript:alert(1)" onerror="alert(1)">',
        '<img src="\\\\tracker.example/p.gif"><img src="/dashboard"><img src="/\\t.example">',
        "<div><![x]><![ y><svg><style><img src=x onerror=alert(1)>",
        '<code class="notice">x</code><span class="k">x</span>',
        '<form action="/x"><button data-copy="rm -rf" hx-get="/x">Copy</button></form>',
        '<span class="pill caution" style="position:fixed">x</span><iframe src="/"></iframe>',
        '<a href="http://[bad">x</a>',
    ],
)
def test_nothing_runs_loads_or_poses_as_the_site(readme, text):
    forbidden = "script, iframe, form, button, [href], [src], [onerror], [style]"
    assert not readme(text).select(f"{forbidden}, [class]:not(.image-link)")


def test_a_readme_is_found_in_any_case_and_saved_any_way(publish, visit):
    publish(files={".sandcastle/Readme.md": "\ufeff# Title\r\n\r\nSee plan.md\0\r\n"})
    shown = visit("/w/acme/demo").select_one("#Readme")
    assert shown.select_one("#title").text == "Title"
    assert not shown.a


def test_an_image_from_elsewhere_becomes_a_link(readme):
    shown = readme(
        "![Loop](../docs/loop.png) ![](//img.example/a.png) "
        "[![CI](https://img.example/ci.svg)](https://ci.example)",
        origin=Origin("https://github.com/acme/tools", COMMIT, ""),
    )
    assert not shown.img
    assert len(shown.select(".image-link")) == 3
    assert [(link.text, link["href"]) for link in shown.select("a")] == [
        ("Loop", f"https://github.com/acme/tools/blob/{COMMIT}/docs/loop.png"),
        ("Image", "//img.example/a.png"),
        ("CI", "https://ci.example"),
    ]


@pytest.mark.parametrize(
    "text",
    ["<div>" * 65, ">" * 65 + " a", "<b><!--</b>-->" * 65, "<br>" * 50_001, f"<p>&#{'9' * 5000};"],
    ids=["html", "quotes", "never-closed", "plentiful", "huge-entity"],
)
def test_too_much_markup_is_shown_as_written(readme, text):
    assert readme(text).pre.text == text


def test_unclosed_markup_stays_inside_the_readme(readme):
    shown = readme("</section></main><table><tr><td><ul>" + "<li>item" * 100)
    assert len(shown.select("li")) == 100
    assert shown.parent.find_next_sibling("section")["id"] == "Files"


def test_githubs_alerts_and_bare_addresses(readme):
    shown = readme("> [!WARNING]\n> See https://example.com/a.")
    assert shown.select_one("blockquote strong").text == "Warning"
    assert shown.a["href"] == "https://example.com/a"


def test_anchors_keep_the_marks_of_every_script(readme):
    anchors = {
        "स्थापना करें": "स्थापना-करें",
        "การติดตั้ง": "การติดตั้ง",
        "⚙️ Settings": "\ufe0f-settings",
        "👩‍💻 Work, m²": "\u200d-work-m",
        ":rocket: Start": "rocket-start",
        "Use-1": "use-1",
        "Use": "use",
        "Use!": "use-2",
    }
    shown = readme("".join(f"## {heading}\n" for heading in anchors) + "[a](#%EF%B8%8F-settings)")
    assert [heading["id"] for heading in shown.select("h3")] == list(anchors.values())
    assert shown.a["href"] == "#\ufe0f-settings"


def test_shortcodes_become_emoji_but_in_code(readme):
    shown = readme(":white_check_mark::+1: :warning: :no_such: 1:100:2 `:tada:`\n```\n:x:\n```")
    assert shown.p.text == "✅👍 ⚠️ :no_such: 1:100:2 :tada:"
    assert shown.pre.text.strip() == ":x:"


def test_front_matter_is_a_table(readme):
    shown = readme("\ufeff---\r\ntitle: <b>A</b>\r\ntags: [a, 1.10]\r\n---\r\n# Use\r\n")
    rows = [(row.th.text, row.td.text) for row in shown.select("tr")]
    assert rows == [("title", "<b>A</b>"), ("tags", "a, 1.10")]
    assert [heading["id"] for heading in shown.select("h2, h3")] == ["use"]


def test_text_between_two_rules_is_no_front_matter(readme):
    shown = readme("---\n\nJust words.\n\n---\n")
    assert (len(shown.select("hr")), shown.p.text) == (2, "Just words.")
