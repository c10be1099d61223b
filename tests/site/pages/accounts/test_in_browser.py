from playwright.sync_api import expect

from tests.services import issuer
from tests.services.github import CLIENT_ID, CLIENT_SECRET, GitHub


def test_the_content_security_policy_lets_the_github_button_through(site, new_page):
    with GitHub() as github:
        github.add_user(7, "alice")
        keys = {"GITHUB_CLIENT_ID": CLIENT_ID, "GITHUB_CLIENT_SECRET": CLIENT_SECRET}
        page = new_page(java_script_enabled=False)
        page.goto(site(GITHUB_URL=github.url, **keys).url + "/accounts/login/")
        page.get_by_role("button", name="Continue with GitHub").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("alice")


def test_company_sign_in_returns_to_the_page_that_asked(site, new_page):
    with issuer.Issuer() as provider:
        provider.signed_in = {"sub": "1", "preferred_username": "Alice.Liddell"}
        running = site(
            OIDC_ISSUER=provider.url,
            OIDC_CLIENT_ID=issuer.CLIENT_ID,
            OIDC_CLIENT_SECRET=issuer.CLIENT_SECRET,
            PASSWORDS="off",
            ACCESS="private",
        )
        page = new_page(java_script_enabled=False)
        page.goto(running.url + "/dashboard/tokens/new")
        expect(page.get_by_label("Password")).to_have_count(0)
        page.get_by_role("button", name="Continue with company sign-in").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("New token")
