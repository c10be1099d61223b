"""No package makes an anonymous page costly, and no page waits for drawing."""

import random
import tracemalloc

import pytest

from marketplace.core.base.limits import MIB
from marketplace.site.artwork.models import Artwork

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
