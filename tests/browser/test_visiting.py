"""Browse, search by tag, copy a handle and share a card, in Chromium."""

import re
from io import StringIO

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from playwright.sync_api import expect

from marketplace import resources

CLIPBOARD = ["clipboard-read", "clipboard-write"]


@pytest.fixture
def url(live_server, publish):
    publish(slug="review-loop", name="Review loop", tags=["review", "quality"])
    publish(slug="quick-review", name="Quick review", tags=["review"])
    publish(slug="translate", name="Translate", tags=["docs"])
    return live_server.url


def results(page):
    return page.locator(".package-card h3")


def test_search_add_a_tag_open_a_result_and_go_back(url, page):
    page.goto(f"{url}/browse")
    page.keyboard.press("/")
    page.keyboard.type("rev")
    expect(page).to_have_url(re.compile(r"q=rev$"))
    page.keyboard.type("ew")
    expect(page).to_have_url(re.compile(r"q=revew$"))
    expect(results(page)).to_have_count(2)

    page.locator("#Filters a", has_text="quality").click()
    expect(results(page)).to_have_text(["Review loop"])
    results(page).click()
    expect(page.locator("h1")).to_have_text("Review loop")

    page.evaluate("sessionStorage.clear(); localStorage.clear()")
    page.go_back()
    expect(results(page)).to_have_text(["Review loop"])
    page.go_back()
    expect(results(page)).to_have_count(2)
    expect(page.get_by_role("searchbox")).to_have_value("revew")
    expect(page.get_by_role("banner")).to_be_visible()
    page.go_back()
    expect(results(page)).to_have_count(3)
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_a_phone_without_javascript_can_search_and_filter(url, new_page):
    page = new_page(phone=True, java_script_enabled=False)
    page.goto(url)
    page.get_by_role("searchbox").fill("review")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Filters").click()
    page.locator("#Filters a", has_text="quality").click()
    expect(results(page)).to_have_text(["Review loop"])


@pytest.mark.parametrize("host", ["localhost", "market.test"])
def test_copying_works_with_or_without_a_secure_context(url, new_page, host):
    page = new_page(permissions=CLIPBOARD)
    address = f"{url.replace('localhost', host)}/w/acme/review-loop"
    for what, text in [("handle", "acme/review-loop"), ("install", f"sandmarket add {address}")]:
        page.goto(address)
        page.get_by_role("button", name=f"Copy the {what}").click()
        expect(page.get_by_role("status")).to_have_text("Copied")
        page.goto(f"{url}/docs")
        assert page.evaluate("navigator.clipboard.readText()") == text


def test_a_failed_copy_says_so(url, page):
    page.add_init_script("document.execCommand = () => false")
    page.goto(f"{url.replace('localhost', 'market.test')}/browse")
    page.locator("[data-copy]").first.click()
    expect(page.get_by_role("status")).to_have_text("Could not copy")


def test_sharing_previews_the_card(url, page):
    page.goto(f"{url}/w/acme/review-loop")
    page.get_by_role("button", name="Share").click()
    expect(page.locator(".share-card")).to_be_visible()
    expect(page.locator(".share-card")).to_have_js_property("naturalWidth", 1200)


def test_no_text_overflows_a_phone(live_server, publish, new_page):
    words = {"slug": "w" * 64, "name": "代码审查 ✨ 한국어 مرحبا" + "W" * 64, "tags": ["w" * 50]}
    version = publish("w" * 64, description="w" * 280, **words)
    page = new_page(phone=True)
    for path in ("/", "/tags", version.get_absolute_url(), version.file_url("workflow.json")):
        page.goto(live_server.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path


@pytest.mark.parametrize(("phone", "scheme"), [(False, "light"), (True, "dark")])
def test_axe_and_the_console_have_no_complaint(live_server, new_page, phone, scheme):
    example = min(resources.EXAMPLES.glob("workflows/*"))
    call_command("import_packages", example, author="examples", stdout=StringIO())
    package = f"/w/examples/{example.name}"
    page = new_page(phone=phone, color_scheme=scheme)
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    listings = ["/", "/browse?kind=workflow", "/browse?q=zzzzzz", "/tags"]
    for path in [*listings, "/docs", package, f"{package}/1.1.0/files", "/w/examples/nothing"]:
        assert not errors
        page.goto(live_server.url + path)
        report = Axe().run(page)
        assert not report.violations_count, f"{path}\n{report.generate_report()}"
