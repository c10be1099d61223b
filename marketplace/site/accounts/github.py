"""Sign-in with the GitHub at `GITHUB_URL`. Accounts are matched by its numeric id alone."""

from allauth.socialaccount.providers.github.provider import GitHubProvider
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView, OAuth2LoginView
from django.conf import settings
from django.http import HttpRequest


def api_url() -> str:
    site = settings.GITHUB_URL
    return "https://api.github.com" if site == "https://github.com" else f"{site}/api/v3"


class Endpoints(GitHubOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.authorize_url = f"{settings.GITHUB_URL}/login/oauth/authorize"
        self.access_token_url = f"{settings.GITHUB_URL}/login/oauth/access_token"
        self.profile_url = f"{api_url()}/user"
        self.emails_url = f"{api_url()}/user/emails"


class Provider(GitHubProvider):  # type: ignore[misc]
    oauth2_adapter_class = Endpoints


login = OAuth2LoginView.adapter_view(Endpoints)
callback = OAuth2CallbackView.adapter_view(Endpoints)
