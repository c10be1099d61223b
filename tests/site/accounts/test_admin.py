import pytest

from marketplace.site.accounts.models import User

RIGHTS = ["is_active", "is_superuser"]


def test_an_administrator_deactivates_an_account_but_cannot_rename_it(
    admin_client, stranger, signed_in, token_for, whoami
):
    token, browser = token_for(stranger), signed_in(stranger)
    page = f"/admin/accounts/user/{stranger.pk}/change/"
    assert admin_client.get(page).status_code == 200
    admin_client.post(page, {"username": "renamed"})
    stranger.refresh_from_db()
    assert (stranger.username, stranger.is_active) == ("stranger", False)
    assert whoami(token).status_code == 401
    assert browser.get("/dashboard").status_code == 302
    assert admin_client.get("/admin/socialaccount/socialtoken/", follow=True).status_code == 404


@pytest.mark.parametrize("dropped", RIGHTS)
def test_the_only_administrator_stays_one(admin_client, admin_user, stranger, dropped):
    page = f"/admin/accounts/user/{admin_user.pk}/change/"
    rights = {right: "on" for right in RIGHTS if right != dropped}
    assert "only administrator" in admin_client.post(page, rights).text
    User.objects.update(is_staff=True, is_superuser=True)
    assert admin_client.post(page, rights).status_code == 302
