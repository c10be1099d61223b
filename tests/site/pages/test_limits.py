"""No package makes an anonymous page costly, and no page waits for drawing."""

import os
import random
import tracemalloc

import pytest

from marketplace.core.base.limits import MIB
from marketplace.site.artwork.models import Artwork
from marketplace.site.common.offloading import SMALL_BYTES, offloaded

COMPARE = "/w/acme/demo/compare/1.0.0...2.0.0"


def short_lines(rng, size, ending="\n"):
    return ending.join(rng.choices("abcd", k=size // 2))


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: {"big.txt": short_lines(rng, MIB - 2)},
        lambda rng: {f"{n}.txt": short_lines(rng, 12_000) for n in range(12)},
        lambda rng: {f"{rng.random()}.txt": short_lines(rng, 200_000, "\r")},
        lambda rng: {f"{n}.txt": f"{rng.random()}" + '"' * 300_000 for n in range(2)},
    ],
    ids=["short lines", "many files", "renamed, with carriage returns", "long lines"],
)
def test_a_huge_comparison_is_cut_off_with_its_reason(publish, client, make):
    rng = random.Random(1)
    for version in ("1.0.0", "2.0.0"):
        files = make(rng) | {"small.txt": f"small in {version}\n"}
        publish(files={f".sandcastle/{name}": it for name, it in files.items()}, version=version)
    client.get("/w/acme/demo")  # which imports the views
    tracemalloc.start()
    try:
        page = client.get(COMPARE).text
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 25 * MIB
    assert len(page) < MIB
    assert "+ small in 2.0.0" in page
    assert "Too much to show here. A page compares up to 60,000 lines" in page


def test_release_notes_past_a_page_s_allowance_are_shown_as_written(publish, visit):
    log = "".join(f"## 1.{n}.0\n\n**Bold** <i>{'word ' * 1_900}\n\n" for n in range(1, 13))
    publish(version="1.0.0")
    publish(version="2.0.0", files={".sandcastle/CHANGELOG.md": log})

    page = visit(COMPARE)

    assert len(page.select("#Notes strong")) == 10
    assert [pre.text[:12] for pre in page.select("#Notes pre")] == ["**Bold** <i>"] * 2


def test_only_large_text_is_formatted_in_another_process():
    assert offloaded(SMALL_BYTES, os.getpid) == os.getpid()
    assert offloaded(SMALL_BYTES + 1, os.getpid) != os.getpid()


@pytest.mark.parametrize("content", ["a\n" * 20_001, "a" * (MIB + 1)], ids=["lines", "bytes"])
def test_a_huge_file_is_offered_as_a_download(publish, visit, content):
    publish(files={".sandcastle/big.txt": content})
    note = visit("/w/acme/demo/1.0.0/files/.sandcastle/big.txt").select_one(".file-note")
    assert note.text == "This file is too large to show: over 1 MiB or 20,000 lines. Download it."


def test_no_page_waits_for_artwork(publish, visit, client):
    publish()
    placeholder = visit("/browse").select_one(".thumbnail [hx-get]")
    assert visit("/w/acme/demo").select(".diagram-scroll svg")
    assert not Artwork.objects.exists()

    assert client.get(placeholder["hx-get"]).text in client.get("/browse").text
    assert visit("/browse").select(".thumbnail svg")
