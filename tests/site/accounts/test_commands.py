from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from marketplace.site.accounts.models import Namespace, User

pytestmark = pytest.mark.django_db


def last_line(*arguments):
    printed = StringIO()
    call_command(*arguments, stdout=printed)
    return printed.getvalue().splitlines()[-1]


def test_create_token_may_use_a_reserved_and_imported_name(whoami):
    Namespace.objects.create(name="examples")
    for name in ("Examples", "examples"):
        assert whoami(last_line("create_token", name)).json()["namespaces"] == ["examples"]
    assert not User.objects.get().has_usable_password()


@pytest.mark.parametrize(("name", "reason"), [("acme", "belongs to owner"), ("a b", "A name has")])
def test_create_token_refuses_and_leaves_nothing(owner, name, reason):
    with pytest.raises(CommandError, match=reason):
        last_line("create_token", name)
    assert list(User.objects.all()) == [owner]


def test_create_admin_prints_a_password_that_opens_the_admin(client):
    password = last_line("create_admin", "root")
    assert password != last_line("create_admin", "second")
    client.post("/accounts/login/", {"login": "root", "password": password})
    assert client.get("/admin/").status_code == 200


def test_an_existing_account_is_promoted_only_on_purpose(stranger):
    with pytest.raises(CommandError, match="--promote"):
        last_line("create_admin", "stranger")
    assert not User.objects.get().is_staff
    last_line("create_admin", "stranger", "--promote")
    assert User.objects.get(is_superuser=True).password == stranger.password


def test_give_namespace_changes_the_primary_owner(acme, stranger):
    last_line("give_namespace", "acme", "stranger")
    acme.refresh_from_db()
    assert (acme.primary_owner, acme.owners.count()) == (stranger, 2)
