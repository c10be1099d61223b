"""Whether a publisher controls the repository that they publish from."""

from urllib.parse import urlsplit

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialToken
from django.conf import settings

from marketplace.site.accounts.github import api_url
from marketplace.site.accounts.models import User


def can_push(user: User, repository: str) -> bool:
    """Asks GitHub, as the user's linked account. Any failure counts as no."""
    site, address = urlsplit(settings.GITHUB_URL), urlsplit(repository)
    name = address.path.strip("/").removesuffix(".git")
    if address.hostname != site.hostname or name.count("/") != 1:
        return False
    tokens = SocialToken.objects.filter(account__user=user, account__provider="github")
    return any(_may_push(f"{api_url()}/repos/{name}", linked.token) for linked in tokens)


def _may_push(url: str, token: str) -> bool:
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
    try:
        with get_adapter().get_requests_session() as session:
            reply = session.get(url, headers=headers)
        return reply.ok and reply.json()["permissions"]["push"] is True
    except (OSError, ValueError, LookupError, TypeError):
        return False
