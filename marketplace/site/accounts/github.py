"""Sign-in with the GitHub at `GITHUB_URL`. Accounts are matched by its numeric id alone."""

from datetime import timedelta

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount, SocialToken
from allauth.socialaccount.providers.github.provider import GitHubProvider
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView, OAuth2LoginView
from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

_EXPIRY_MARGIN = timedelta(minutes=1)


def api_url() -> str:
    site = settings.GITHUB_URL
    return "https://api.github.com" if site == "https://github.com" else f"{site}/api/v3"


def describe(account: SocialAccount) -> str:
    return f"GitHub {account.extra_data.get('login', '')} (id {account.uid})"


def _token_url() -> str:
    return f"{settings.GITHUB_URL}/login/oauth/access_token"


def current_token(linked: SocialToken) -> str:
    """A GitHub App's user tokens last eight hours, so this renews one that has run out.

    Raises `OSError`, `ValueError` or `LookupError` where GitHub does not answer.
    """
    if linked.expires_at and linked.expires_at <= timezone.now() + _EXPIRY_MARGIN:
        form = {
            "client_id": settings.GITHUB_CLIENT_ID,
            "client_secret": settings.GITHUB_CLIENT_SECRET,
            "grant_type": "refresh_token",
            "refresh_token": linked.token_secret,
        }
        with get_adapter().get_requests_session() as session:
            reply = session.post(_token_url(), form, headers={"Accept": "application/json"}).json()
        if "access_token" in reply:
            linked.token, linked.token_secret = (
                reply["access_token"],
                reply.get("refresh_token", ""),
            )
            seconds = reply.get("expires_in")
            linked.expires_at = (
                timezone.now() + timedelta(seconds=int(seconds)) if seconds else None
            )
            linked.save()
        else:
            # A refresh token works once, and another request may have just used it.
            linked.token = SocialToken.objects.values_list("token", flat=True).filter(pk=linked.pk)[
                0
            ]
    return str(linked.token)


class Endpoints(GitHubOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.authorize_url = f"{settings.GITHUB_URL}/login/oauth/authorize"
        self.access_token_url = _token_url()
        self.profile_url = f"{api_url()}/user"
        self.emails_url = f"{api_url()}/user/emails"


class Provider(GitHubProvider):  # type: ignore[misc]
    oauth2_adapter_class = Endpoints


login = OAuth2LoginView.adapter_view(Endpoints)
callback = OAuth2CallbackView.adapter_view(Endpoints)
