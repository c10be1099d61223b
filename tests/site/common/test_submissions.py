"""A form that is sent twice acts once, and both get the same answer."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models.signals import post_init, post_save
from django.test import Client
from django.utils import timezone

from marketplace.core.base.archives import pack
from marketplace.site.accounts import devices
from marketplace.site.accounts.models import Namespace, Token, User
from marketplace.site.catalog.models import Version
from marketplace.site.common.models import Submission
from marketplace.site.common.submissions import ALREADY_SENT
from marketplace.site.moderation.models import Report
from marketplace.site.publishing.models import Draft
from tests.builders import workflow_files
from tests.fixtures.accounts import PASSWORD

SETTINGS = "/w/acme/demo/settings"
TOKENS = "/dashboard/tokens/new"


def parsed(response):
    return BeautifulSoup(response.content, "html.parser")


def messages_in(response):
    return [message.text for message in parsed(response).select(".message")]


class Form:
    """A form as a browser holds it: loaded once, and sent any number of times."""

    def __init__(self, browser, page, address=None, **values):
        self.browser, self.address = browser, address or page
        loaded = parsed(browser.get(page))
        self.cookies = copy.deepcopy(browser.cookies)
        token = loaded.select_one("[name=csrfmiddlewaretoken]")["value"]
        self.values = {"csrfmiddlewaretoken": token, **values}

    def send(self, follow=True, **changes):
        return self.browser.post(self.address, self.values | changes, follow=follow)

    def send_with_first_cookies(self):
        """As the second click of two does, before the first answer has come."""
        self.browser.cookies = copy.deepcopy(self.cookies)
        return self.send()


@pytest.fixture
def anyone(db):
    return Client(enforce_csrf_checks=True)


@pytest.fixture
def mine(anyone, owner):
    anyone.force_login(owner)
    return anyone


def token_form(browser):
    page = parsed(browser.get(TOKENS))
    chosen = {
        field["name"]: (field.select_one("[selected]") or field.option)["value"]
        for field in page.select("main select")
    }
    chosen |= {field["name"]: field["value"] for field in page.select("main [checked][value]")}
    return Form(browser, TOKENS, name="CI", **chosen)


def secret_in(response):
    return parsed(response).select_one("[data-copy]")["data-copy"]


@pytest.mark.parametrize(
    ("page", "address", "values", "said"),
    [
        (SETTINGS, None, {"action": "yank", "version": "1.0.0", "reason": "Bad"}, "is yanked"),
        ("/dashboard/teams/new", None, {"name": "dunes"}, "The team dunes is yours"),
        ("/dashboard/owners/acme", "/dashboard/owners/acme/{}/remove", {}, "no longer an owner"),
        (
            "/accounts/password/change/",
            None,
            {"oldpassword": PASSWORD, "password1": "a new tide", "password2": "a new tide"},
            "password",
        ),
    ],
)
@pytest.mark.both_databases
def test_each_click_is_told_of_the_success(mine, co_owner, publish, page, address, values, said):
    publish()
    form = Form(mine, page, address and address.format(co_owner.pk), **values)

    form.send(follow=False)
    answers = [form.send_with_first_cookies(), form.send()]

    for answer in answers:
        assert answer.status_code == 200
        [message] = messages_in(answer)
        assert said in message


def test_signing_up_twice_signs_in_once(anyone):
    form = Form(anyone, "/accounts/signup/", username="sam", password1=PASSWORD)

    for answer in [form.send(), form.send_with_first_cookies(), form.send()]:
        assert parsed(answer).h1.text == "sam"


def test_signing_out_twice_is_no_error(mine):
    form = Form(mine, "/dashboard", "/accounts/logout/")

    for answer in [form.send(), form.send_with_first_cookies(), form.send()]:
        assert parsed(answer).select_one(".account-link").text == "Sign in"


def test_signing_in_elsewhere_starts_afresh(anyone, github):
    form = Form(anyone, "/accounts/login/", "/accounts/github/login/")
    assert form.send(follow=False).url != form.send(follow=False).url


def test_a_report_is_filed_once(anyone, publish):
    publish()
    form = Form(anyone, "/w/acme/demo/1.0.0/report", reason=Report.Reason.values[0], details="See")
    form.send()
    form.send()
    assert Report.objects.count() == 1


def test_the_admin_saves_once(mine, owner, stranger):
    User.objects.filter(pk=owner.pk).update(is_staff=True, is_superuser=True)
    form = Form(mine, f"/admin/accounts/user/{stranger.pk}/change/", is_active="on")

    assert form.send(follow=False).url == form.send(follow=False).url
    assert LogEntry.objects.count() == 1


def test_a_terminal_is_approved_twice_over(mine):
    _, code = devices.begin("Laptop")
    form = Form(mine, f"/device?code={code}", "/device", code=code, answer="approve")

    first, second = form.send(), form.send()
    assert (second.status_code, second.text) == (200, first.text)


def test_an_upload_is_previewed_once_and_published_once(mine):
    form = Form(mine, "/publish", author="acme")

    def upload(**manifest):
        archive = SimpleUploadedFile("demo.tar.gz", pack(workflow_files(**manifest)))
        return form.send(follow=False, archive=archive).url

    assert upload() == upload() != upload(version="2.0.0")
    assert Draft.objects.count() == 2

    confirm = Form(mine, upload())
    assert (
        messages_in(confirm.send()) == messages_in(confirm.send()) == ["Published acme/demo@1.0.0."]
    )


def test_reloading_shows_the_same_token_which_is_not_stored(mine, whoami):
    form = token_form(mine)
    secret = secret_in(form.send())

    assert secret_in(form.send()) == secret
    assert Token.objects.count() == 1
    assert whoami(secret).status_code == 200
    assert secret not in repr(list(Submission.objects.values()))
    assert secret not in repr(dict(mine.session))


def test_a_fresh_page_or_other_values_act_again(mine):
    form = token_form(mine)
    answers = [form.send(), form.send(name="Laptop"), token_form(mine).send()]
    assert len(set(map(secret_in, answers))) == 3


def test_a_refused_form_is_judged_again(mine, new_user):
    form = Form(mine, "/dashboard/owners/acme", username="late")
    assert parsed(form.send()).select(".errorlist")

    new_user("late")
    assert messages_in(form.send()) == ["late is an owner of acme."]


def test_an_old_form_does_not_claim_what_was_since_undone(mine, publish):
    publish()
    yank = Form(mine, SETTINGS, action="yank", version="1.0.0", reason="Bad")
    yank.send()
    Form(mine, SETTINGS, action="unyank", version="1.0.0").send()

    assert messages_in(yank.send()) == [ALREADY_SENT]
    assert not Version.objects.get().yanked


def test_only_the_browser_that_sent_it_gets_the_answer(anyone, owner):
    form = Form(anyone, "/accounts/login/", login="owner", password=PASSWORD)
    form.send()

    form.browser = Client(enforce_csrf_checks=True)
    form.browser.get("/accounts/login/")
    answer = form.send()
    assert (answer.status_code, list(answer.cookies)) == (409, [])


def test_a_token_is_not_shown_once_its_session_has_ended(mine):
    form = token_form(mine)
    secret = secret_in(form.send())
    mine.logout()

    answer = form.send_with_first_cookies()
    assert answer.status_code == 409
    assert secret not in answer.text


@pytest.mark.both_databases
def test_a_form_whose_process_died_can_be_sent_again(mine):
    form = Form(mine, "/dashboard/teams/new", name="dunes")
    form.send()
    Namespace.objects.get(name="dunes").delete()
    Submission.objects.update(answer="", expires_at=timezone.now() - timedelta(seconds=1))

    assert messages_in(form.send()) == ["The team dunes is yours."]


@pytest.mark.both_databases
def test_a_repeat_waits_for_the_first_to_finish(transactional_db, mine):
    form = token_form(mine)
    is_running, is_waiting = threading.Event(), threading.Event()

    def hold():
        is_running.set()
        assert is_waiting.wait(30)

    def hold_the_first(**_):
        transaction.on_commit(hold)  # sooner, it would hold SQLite's lock as well

    def note_the_second(instance, **_):
        if is_running.is_set() and not instance.answer:
            is_waiting.set()

    def send():
        browser = Client(enforce_csrf_checks=True)
        browser.cookies = copy.deepcopy(form.cookies)
        try:
            return secret_in(browser.post(TOKENS, form.values))
        finally:
            connection.close()

    post_save.connect(hold_the_first, Token)
    post_init.connect(note_the_second, Submission)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(send)
        assert is_running.wait(30)
        second = pool.submit(send)
        assert first.result() == second.result()
    post_save.disconnect(hold_the_first, Token)
    post_init.disconnect(note_the_second, Submission)
    assert Token.objects.count() == 1
