"""Makes every form safe to send twice: a repeat gets the first answer, and no view runs for it.

Django masks the CSRF token anew for each page that it renders. So the token, the address and the
values together identify a submission, much as an idempotency key does, and no form or view has
to do anything. A freshly loaded page, or other values, make a new submission.
"""

import base64
import hashlib
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import msgspec
from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.session import SessionStorage
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from marketplace.core.base import limits
from marketplace.site.common.audit import AuditRecord
from marketplace.site.common.http import View, body_size, is_api
from marketplace.site.common.models import RateWindow, Submission
from marketplace.site.common.rates import digest

# Longer than the slowest form, which fetches and checks a package. After it, the process has died.
LEASE = timedelta(minutes=3)
# For a redirect that stored nothing. It may have sent mail, which is soon wanted again.
KEPT_BRIEFLY = timedelta(seconds=30)
POLL_SECONDS = 0.05
# A repeat that waits holds a thread, so only a few in each process may wait for long.
_long_waits = threading.BoundedSemaphore(2)
SHORT_WAIT_SECONDS = 3

ALREADY_SENT = "You had already sent that form, so nothing was done this time."
# A refused form may write to these too.
_BOOKKEEPING_TABLES = [
    model._meta.db_table for model in (AuditRecord, RateWindow, SessionStore.get_model_class())
]


class Answer(msgspec.Struct):
    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes
    messages: str | None  # those for the next page, as the session holds them
    # The sender's cookies before and after, since signing in or out changes them.
    senders: tuple[dict[str, str], dict[str, str]]


def once_per_form(get_response: View) -> View:
    """Goes before the session's and CSRF's middleware, whose cookies are part of the answer."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not _is_rendered_form(request):
            return get_response(request)
        identity = _identity(request)
        # Only the request holds what this key is made from, so the database cannot give away an
        # answer, such as the page that shows a new token.
        secret = salted_hmac("answer", identity, algorithm="sha256").digest()
        cipher = Fernet(base64.urlsafe_b64encode(secret))
        submission, is_first = _claim(request, digest("submission", identity))
        if is_first:
            return _run(get_response, request, submission, cipher)
        if not submission.answer:
            return render(request, "already_sent.html", {"is_running": True}, status=409)
        answer = msgspec.json.decode(cipher.decrypt(submission.answer), type=Answer)
        return _replay(request, submission, answer)

    return middleware


def _is_rendered_form(request: HttpRequest) -> bool:
    return (
        request.method == "POST"
        and not is_api(request)
        and settings.CSRF_COOKIE_NAME in request.COOKIES
        and body_size(request) <= limits.REQUEST_BYTES
        and len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH  # masked
    )


def _identity(request: HttpRequest) -> str:
    """Not the raw body: a browser picks a new multipart boundary each time."""
    uploads = []
    for name, files in request.FILES.lists():
        for file in files:
            checksum = hashlib.sha256()
            for chunk in file.chunks():
                checksum.update(chunk)
            file.seek(0)
            uploads.append((name, file.name, checksum.hexdigest()))
    return ascii((request.get_full_path(), sorted(request.POST.lists()), uploads))


def _claim(request: HttpRequest, key: str) -> tuple[Submission, bool]:
    """The submission, and whether this request is to run it. Waits while another one does."""
    browser = digest("browser", request.COOKIES[settings.CSRF_COOKIE_NAME])
    Submission.objects.filter(expires_at__lte=timezone.now()).delete()
    may_wait_long = False
    deadline = time.monotonic() + SHORT_WAIT_SECONDS
    try:
        while True:
            now = timezone.now()
            fresh = {"browser": browser, "sent_at": now, "expires_at": now + LEASE}
            submission, is_first = Submission.objects.get_or_create(digest=key, defaults=fresh)
            if is_first or submission.answer or submission.expires_at <= now:
                return submission, is_first
            if time.monotonic() > deadline and not may_wait_long:
                may_wait_long = _long_waits.acquire(blocking=False)
                if not may_wait_long:
                    return submission, False
            time.sleep(POLL_SECONDS)
    finally:
        if may_wait_long:
            _long_waits.release()


def _run(
    get_response: View, request: HttpRequest, submission: Submission, cipher: Fernet
) -> HttpResponseBase:
    writes = _Writes()
    with connection.execute_wrapper(writes):
        response = get_response(request)
    row = Submission.objects.filter(pk=submission.pk)
    # A redirect to another site starts a sign-in there, with a state that works only once.
    leads_on = response.get("Location", "").startswith("/")
    is_accepted = response.status_code < 400 and (writes.seen or leads_on)
    if not is_accepted or not isinstance(response, HttpResponse):
        row.delete()  # a refused form is judged again, since the cause may have gone
        return response
    kept_for = timedelta(seconds=settings.SESSION_COOKIE_AGE) if writes.seen else KEPT_BRIEFLY
    answer = cipher.encrypt(msgspec.json.encode(_answer_of(request, response))).decode()
    row.update(answer=answer, expires_at=timezone.now() + kept_for)
    return response


class _Writes:
    """Notes whether a view stores anything: a page that shows a form's errors is a 200 too."""

    seen = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        result = execute(sql, *arguments)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            self.seen |= not any(table in sql for table in _BOOKKEEPING_TABLES)
        return result


def _answer_of(request: HttpRequest, response: HttpResponse) -> Answer:
    before = _sender(request.COOKIES)
    after = _sender(before | {name: cookie.value for name, cookie in response.cookies.items()})
    return Answer(
        response.status_code,
        dict(response.items()),
        [cookie.OutputString() for cookie in response.cookies.values()],
        response.content,
        request.session.get(SessionStorage.session_key),
        (before, after),
    )


def _sender(cookies: dict[str, str]) -> dict[str, str]:
    names = (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)
    return {name: cookies.get(name, "") for name in names}


def _replay(request: HttpRequest, submission: Submission, answer: Answer) -> HttpResponse:
    """For the browser that sent it alone. Another site could otherwise hand out a session."""
    session_key = answer.senders[-1][settings.SESSION_COOKIE_NAME]
    request.session = SessionStore(session_key)
    has_ended = bool(session_key) and not request.session.exists(session_key)
    if has_ended or _sender(request.COOKIES) not in answer.senders:
        return render(request, "already_sent.html", status=409)
    if location := answer.headers.get("Location"):
        response: HttpResponse = HttpResponseRedirect(location, status=answer.status)
        _repeat_messages(request, submission, answer)
    else:
        response = HttpResponse(answer.content, status=answer.status)
    for name, value in answer.headers.items():
        response[name] = value
    for cookie in answer.cookies:
        response.cookies.load(cookie)
    return response


def _repeat_messages(request: HttpRequest, submission: Submission, answer: Answer) -> None:
    """The page that showed them may be one that the browser left for the second click."""
    said = answer.messages
    if _is_late(submission):
        said = SessionStorage(request).serialize_messages([Message(messages.INFO, ALREADY_SENT)])
    if said and request.session.session_key:
        request.session[SessionStorage.session_key] = said
        request.session.save()


def _is_late(submission: Submission) -> bool:
    """Whether what the first answer said may no longer be true."""
    later = Submission.objects.filter(browser=submission.browser, sent_at__gt=submission.sent_at)
    return submission.sent_at + LEASE < timezone.now() or later.exists()
