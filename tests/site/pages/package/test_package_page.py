import pytest

AGENTS = [{"role": "planner", "provider": "codex", "model": "gpt-5"}]


def copies(page):
    return [button["data-copy"] for button in page.select("[data-copy]")]


def test_it_shows_what_a_visitor_decides_by(publish, visit):
    publish(
        agents=AGENTS,
        env=[{"name": "GH_TOKEN", "required": True, "description": "Reads issues"}],
        disclosures={"hostHooks": ["git fetch"], "sandboxHooks": ["npm ci"]},
        postInstallNotes="Build the image first.",
    )
    page = visit("/w/acme/demo")

    assert {"acme/demo", "sandmarket add http://testserver/w/acme/demo"} <= set(copies(page))
    assert "planner" in page.select_one("figure svg").text
    assert "Inferred" in page.figcaption.text
    assert "git fetch" in page.select_one("#Runs").text
    for fact in ("npm ci", "gpt-5", "GH_TOKEN", "Reads issues", ">=0.12.0", "Build the image"):
        assert fact in page.aside.text


def test_terms_outside_the_spdx_list_are_named_in_words(publish, visit):
    publish(license="LicenseRef-All-Rights-Reserved")
    assert visit("/w/acme/demo").select_one('[title="Licence"]').text == "All Rights Reserved"


def test_latest_is_the_same_on_every_surface(publish, visit, client):
    for version in ("1.9.0", "1.10.0", "2.0.0-rc.1", "1.9.1"):
        publish(version=version)

    page = visit("/w/acme/demo")
    assert page.find(property="og:image")["content"].endswith("/1.10.0/card.png")
    listed = [link.text for link in page.select("#Versions li > a.handle")]
    assert listed == ["2.0.0-rc.1", "1.10.0", "1.9.1", "1.9.0"]
    assert client.get("/api/v1/workflows/acme/demo").json()["version"] == "1.10.0"
    assert client.get("/api/v1/search").json()["results"][0]["version"] == "1.10.0"
    assert b"1.10.0" in client.get("/w/acme/demo/badge.svg").content


def test_a_package_with_only_a_beta_has_a_pinned_command(publish, visit):
    publish(version="0.1.0-beta.1")
    command = "sandmarket add http://testserver/w/acme/demo/0.1.0-beta.1"
    assert command in copies(visit("/w/acme/demo"))
    assert command in copies(visit("/browse"))


def test_an_older_version_is_pinned_and_points_to_the_latest(publish, visit):
    publish(name="Before")
    publish(name="After", version="2.0.0")
    page = visit("/w/acme/demo/1.0.0")
    assert page.h1.text == "Before"
    assert "sandmarket add http://testserver/w/acme/demo/1.0.0" in copies(page)
    assert page.select_one(".notice a")["href"] == "/w/acme/demo"


@pytest.mark.parametrize("number", ["1.1.0+b1", "1.1.0%2Bb1", "1.1.0"])
def test_build_metadata_works_in_every_url(publish, client, number):
    publish(version="1.1.0+b1")
    for tail in ("", "/card.png", "/diagram.svg", "/files/workflow.json", "/raw/workflow.json"):
        assert client.get(f"/w/acme/demo/{number}{tail}").status_code == 200
    assert client.get(f"/api/v1/workflows/acme/demo/{number}").json()["version"] == "1.1.0+b1"


def test_a_long_history_has_a_page_of_its_own(publish, visit):
    for patch in range(10):
        publish(version=f"1.0.{patch}")
    link = visit("/w/acme/demo").select_one("#Versions p .more-link")["href"]
    assert len(visit(link).select(".version-list li")) == 10


def test_an_address_forgives_case_and_a_final_slash(publish, visit):
    publish()
    page = visit("/w/Acme/DEMO/", follow=True)
    assert page.find(rel="canonical")["href"] == "http://testserver/w/acme/demo"


def test_a_mistyped_address_offers_near_names(publish, visit):
    publish(slug="review-loop")
    page = visit("/w/acme/reveiw-loop", 404)
    assert page.select_one(".near-misses a")["href"] == "/w/acme/review-loop"


def test_users_text_stays_text(publish, visit):
    markup = "<img src=x onerror=alert(1)>\"'"
    publish(name=markup, description=markup, tags=["<b>"], postInstallNotes=f"\x1b[2J{markup}")
    for path in ("/", "/tags", "/tags/%3Cb%3E", "/w/acme/demo"):
        assert not visit(path).select("img[onerror], b")
    page = visit("/w/acme/demo")
    assert page.find(property="og:title")["content"] == markup
    assert page.select_one(".notes").text == f"\\x1b[2J{markup}"
