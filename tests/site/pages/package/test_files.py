import pytest

VERSION = "/w/acme/demo/1.0.0"


def test_every_file_opens_from_the_package_page(publish, visit):
    odd = {".sandcastle/a b#1%.md": "x", ".sandcastle/é/empty": "", ".sandcastle/bin": b"\0\xff"}
    version = publish(files=odd)
    links = visit("/w/acme/demo").select("#Files a")
    assert {visit(link["href"]).h1.text for link in links} == set(version.file_set())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_are_highlighted_and_keep_their_numbers(publish, visit, newline):
    lines = ["", "/* two", "lines */", "const a = '<b>\x1b';"]
    publish(files={".sandcastle/lib.mts": newline.join(lines) + newline})
    page = visit(f"{VERSION}/files/.sandcastle/lib.mts")

    shown = [line.text.rstrip("\n") for line in page.select(".line > span")]
    assert shown == [*lines[:3], "const a = '<b>\\x1b';"]
    assert page.select_one("#L4 .kd").text == "const"


@pytest.mark.parametrize(
    ("name", "content", "content_type"),
    [
        ("page.html", b"<script>alert(1)</script>", "text/plain; charset=utf-8"),
        ("logo.svg", b"<svg><script>alert(1)</script></svg>", "image/svg+xml"),
        ("data", b"\0\xff\r\n", "application/octet-stream"),
    ],
)
def test_raw_bytes_are_exact_and_cannot_run(publish, client, name, content, content_type):
    publish(files={f".sandcastle/{name}": content})
    response = client.get(f"{VERSION}/raw/.sandcastle/{name}")

    assert response.content == content
    assert response["Content-Type"] == content_type
    assert response["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in response["Content-Security-Policy"].split("; ")
