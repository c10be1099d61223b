"""Typing, clicking and going back in search, on a slow or broken network too."""

import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def url(live_server, publish):
    publish(slug="review-loop", name="Review loop", tags=["quality"])
    publish(slug="quick-review", name="Quick review", tags=["speed"])
    publish(slug="translate", name="Translate", tags=["quality"])
    return live_server.url


def results(page):
    return page.locator(".package-card h3")


TYPE = "Search.q.value = 'review'; Search.q.dispatchEvent(new Event('input', {bubbles: true}));"
CLICK = "document.querySelector('#Filters a[href*=quality]').click();"


@pytest.mark.parametrize("steps", [TYPE + CLICK, CLICK + TYPE], ids=["type first", "click first"])
def test_a_filter_and_text_given_at_once_both_count(url, page, steps):
    page.goto(f"{url}/browse")
    page.evaluate(steps)
    expect(page).to_have_url(re.compile(r"(?=.*q=review)(?=.*tag=quality)"))
    expect(results(page)).to_have_text(["Review loop"])


def test_a_tag_keeps_the_text(url, page):
    page.goto(url)
    page.get_by_role("searchbox").fill("review")
    page.locator(".hero .tag", has_text="quality").click()
    expect(results(page)).to_have_text(["Review loop"])


def test_back_visits_each_search(url, page):
    page.goto(f"{url}/browse")
    for text in ("review", "translate"):
        page.get_by_role("searchbox").fill(text)
        expect(page).to_have_url(re.compile(f"q={text}$"))
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("review")


def test_typing_while_offline_keeps_the_page(url, page):
    page.goto(f"{url}/browse")
    page.context.set_offline(True)
    page.get_by_role("searchbox").fill("review")
    expect(page.get_by_role("alert")).to_contain_text("could not be updated")
    expect(results(page)).to_have_count(3)

    page.context.set_offline(False)
    page.keyboard.press("Enter")
    expect(results(page)).to_have_count(2)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_focus_stays_with_the_results(url, page):
    page.goto(f"{url}/browse")
    quality = page.locator("#Filters a", has_text="quality")
    quality.press("Enter")
    expect(results(page)).to_have_count(2)
    expect(quality).to_be_focused()
    page.locator(".chip").press("Enter")
    expect(page.locator("#Total")).to_be_focused()


def test_a_small_phone_shows_results_under_the_box(url, new_page):
    page = new_page(phone=True, viewport={"width": 360, "height": 640})
    page.goto(url)
    page.get_by_role("searchbox").fill("translate")
    expect(results(page)).to_have_count(1)
    expect(results(page)).to_be_in_viewport()

    page.get_by_role("button", name="Filters").click()
    page.locator("#Filters a", has_text="quality").press("Enter")
    expect(page.locator("#Total")).to_be_focused()
